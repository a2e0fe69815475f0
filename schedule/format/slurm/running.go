package slurm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/batch"
)

// nodeUse is what a running job has of one node.
type nodeUse struct {
	amounts batch.Resources
	end     int64
}

// free is what the running jobs leave of a node's resource at a time. It may be negative.
func (b *builder) free(number int, name string, at int64) int64 {
	left := b.nodes[number].Resources[name]
	for _, h := range b.holds[number] {
		if h.end > at {
			left -= h.amounts[name]
		}
	}
	return left
}

// addRunning takes jobs on few nodes first, since Slurm gives only a job's total, and theirs leaves less in doubt.
func (b *builder) addRunning() {
	var started []*Job
	for i := range b.Jobs {
		if j := &b.Jobs[i]; j.Phase == Started {
			started = append(started, j)
		} else if j.Phase == Ended && j.ID != j.Family {
			b.ends[j.ID], b.ends[j.Family] = b.now, b.now
		} else if j.Phase == Ended {
			b.ends[j.ID] = b.now
		}
	}
	slices.SortStableFunc(started, func(x, y *Job) int { return len(x.nodes) - len(y.nodes) })
	for _, j := range started {
		for _, id := range j.ids {
			b.remember(j, id)
			b.ends[id] = b.endOf(j)
		}
		var numbers []int
		for _, name := range j.nodes {
			if number, known := b.numbers[name]; known && !slices.Contains(numbers[max(0, len(numbers)-1):], number) {
				numbers = append(numbers, number)
			}
		}
		if len(numbers) < len(j.nodes) {
			b.warn("job "+j.ID, "it runs on nodes that sinfo does not list; export them with: "+SinfoCommand)
		}
		if len(numbers) > 0 {
			b.run(j, numbers)
		}
	}
}

// addBlocked closes the nodes that an exclusive job elsewhere in their topology keeps idle. Slurm does not say which job that is,
// so they are closed until the next one ends.
func (b *builder) addBlocked() {
	const unknown = 60 // seconds, if no job is listed with an end
	r := batch.Reservation{Start: b.now, End: batch.Never}
	for i := range b.nodes {
		if b.nodes[i].blocked {
			r.Nodes = append(r.Nodes, b.nodes[i].Name)
		}
	}
	for i := range b.Snapshot.Running {
		r.End = min(r.End, max(b.Snapshot.Running[i].End, b.now+1))
	}
	if r.End == batch.Never {
		r.End = b.now + unknown
	}
	if r.Nodes != nil {
		b.Snapshot.Reservations = append(b.Snapshot.Reservations, r)
	}
}

func (b *builder) endOf(j *Job) int64 {
	switch limit := b.limitOf(j); {
	case j.State == "COMPLETING":
		return b.now + 1
	case limit == 0 || j.fault != "":
		return batch.Never
	case j.State == "SUSPENDED": // as if it went on now
		return b.now + limit - j.elapsed
	default:
		return min(cmp.Or(j.End, j.Start+limit), b.now+batch.MaxDuration)
	}
}

// held is all that a started job holds on its nodes. A suspended one has given up only its CPUs.
func (b *builder) held(j *Job) batch.Resources {
	var p parser
	total := b.onNodes(j.total)
	raise(total, p.generic(j.perNode), int64(len(j.nodes)))
	raise(total, p.generic(j.perSocket), int64(len(j.nodes)))
	raise(total, p.generic(j.perTask), j.tasks)
	raise(total, p.generic(j.perJob), 1)
	if j.State == "SUSPENDED" {
		delete(total, batch.CPU)
	}
	return total
}

// onNodes returns a copy of a job's resources, less those that nodes do not hand out.
func (b *builder) onNodes(total batch.Resources) batch.Resources {
	kept := make(batch.Resources, len(total))
	for name, amount := range total {
		if !strings.HasPrefix(name, licence) && (b.hasMemory || name != batch.Memory) {
			kept[name] = min(amount, batch.MaxQuantity)
		}
	}
	return kept
}

// run adds a started job. One that is spread unevenly becomes one for each node, ID@NODE after the first.
// One whose row could not be read holds its nodes whole.
func (b *builder) run(j *Job, numbers []int) {
	r := batch.Running{ID: j.ids[0], User: j.User, Start: new(min(j.Start, b.now)), End: b.endOf(j), Reservation: j.reservation}
	parts := b.spread(j, numbers)
	even := !slices.ContainsFunc(parts, func(part batch.Resources) bool { return !maps.Equal(part, parts[0]) })
	for i, number := range numbers {
		b.holds[number] = append(b.holds[number], nodeUse{parts[i], max(r.End, b.now+1)})
		r.Nodes, r.PerNode = append(r.Nodes, b.nodes[number].Name), parts[i]
		if len(r.PerNode) == 0 {
			r.Nodes = nil
		} else if !even || i == len(numbers)-1 {
			b.Snapshot.Running = append(b.Snapshot.Running, r)
			r.ID, r.Nodes = j.ids[0]+"@"+b.nodes[numbers[min(i+1, len(numbers)-1)]].Name, nil
		}
	}
}

// spread shares a job's total out as evenly as the room on its nodes allows. What finds no room is held all the same,
// as where jobs take turns on a node.
func (b *builder) spread(j *Job, numbers []int) []batch.Resources {
	parts := make([]batch.Resources, len(numbers))
	for i, number := range numbers {
		parts[i] = batch.Resources{}
		if j.fault != "" || j.sharing == "USER" || j.sharing == "MCS" {
			parts[i][batch.CPU] = b.nodes[number].Resources[batch.CPU]
		}
	}
	order, room := make([]int, len(numbers)), make([]int64, len(numbers))
	for name, left := range b.held(j) {
		left = left * int64(len(numbers)) / int64(len(j.nodes))
		amounts := make([]int64, len(numbers))
		for _, overdraw := range []bool{false, true} {
			for i, number := range numbers {
				order[i], room[i] = i, max(0, b.free(number, name, b.now))
				if overdraw {
					room[i] = b.nodes[number].Resources[name] - amounts[i]
				}
			}
			slices.SortStableFunc(order, func(x, y int) int { return cmp.Compare(room[x], room[y]) })
			for k, i := range order {
				amount := min(room[i], ceil.Div(left, int64(len(order)-k)))
				amounts[i], left = amounts[i]+amount, left-amount
			}
			if left == 0 {
				break
			}
		}
		for i, amount := range amounts {
			if amount > parts[i][name] {
				parts[i][name] = amount
			}
		}
	}
	return parts
}
