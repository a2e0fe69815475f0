package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/cmd/internal/slurmcmd"
	"github.com/gridsched/gridsched/schedule/format/slurm"
)

// family is what one update reaches: a job, an array or a heterogeneous job.
type family struct {
	number     int64
	partitions []string // of its waiting jobs
	waits      bool
	// listed says that some of its jobs may start. The priority is the highest of those.
	listed bool
	slurmcmd.Priority
	factors []int64

	steered bool // it is in the chosen partitions, and its factor is ours or unset
	rival   bool // it is not steered, and shares nodes with jobs that are

	comment     string // ours, on any of its jobs
	usersRemark bool   // one of them has another
}

func (f *family) base() int64 { return f.Total - f.Site }

// slurmQueue is one reading of Slurm.
type slurmQueue struct {
	slurm.Cluster
	families map[string]*family
	numbers  []*family // in order
	overlaps map[string][]string
}

// read takes one look at Slurm, and brings the marks up to date with it. After an error nothing has changed.
func (s *steerer) read(ctx context.Context) (*slurmQueue, error) {
	q := &slurmQueue{Zone: s.Zone, TrustFit: true, families: map[string]*family{}}
	var priorities map[int64]slurmcmd.Priority
	err := s.Client.Present(ctx, &q.Cluster, func() (err error) {
		priorities, err = s.Client.Priorities(ctx)
		return err
	})
	if err == nil {
		err = cmp.Or(s.checkCluster(&q.Cluster), q.checkWhole(priorities))
	}
	if err != nil {
		return nil, err
	}
	for i := range q.Jobs {
		q.add(&q.Jobs[i], priorities)
	}
	q.findOverlaps()
	marks := make(map[int64]*mark, len(s.state.Marks))
	for _, f := range q.numbers {
		m := s.state.Marks[f.number]
		f.steered = m.observe(f.factors) && !f.Direct && !slices.ContainsFunc(f.partitions, func(p string) bool { return !s.steers(p) })
		f.rival = !f.steered && slices.ContainsFunc(f.partitions, func(p string) bool { return slices.ContainsFunc(q.overlaps[p], s.steers) })
		if m != nil {
			marks[f.number] = m
		}
	}
	s.state.Marks = marks
	return q, nil
}

func (s *steerer) steers(partition string) bool {
	return len(s.Partitions) == 0 || slices.Contains(s.Partitions, partition)
}

var errHalf = errors.New("squeue and sprio list different jobs, so one answer may be cut short")

// checkWhole holds two answers against each other. sprio was asked first, and lists jobs by number; squeue keeps ended ones for a while.
func (q *slurmQueue) checkWhole(priorities map[int64]slurmcmd.Priority) error {
	var last int64
	for number := range priorities {
		last = max(last, number)
	}
	found := make(map[int64]bool, len(priorities))
	for i := range q.Jobs {
		j := &q.Jobs[i]
		if _, listed := priorities[j.Number]; listed {
			found[j.Number] = true
		} else if j.Number > last && j.State == "PENDING" && j.Priority > 0 && (j.Reason == "Priority" || j.Reason == "Resources") &&
			j.Eligible > 0 && j.Eligible < q.Snapshot.Now && j.Family == strconv.FormatInt(j.Number, 10) {
			return fmt.Errorf("%w: sprio lacks job %d", errHalf, j.Number)
		}
	}
	// Where ended jobs are soon forgotten, some may have come and gone between the two.
	const shortMemory = 60   // seconds
	const missableOneIn = 10 // to forgive more would skip fewer cycles, but take more half answers for whole ones
	var missable int
	if age, err := strconv.Atoi(strings.TrimSuffix(q.Setting("MinJobAge"), " sec")); err == nil && 0 < age && age < shortMemory {
		missable = len(priorities) / missableOneIn
	}
	if len(found)+missable < len(priorities) {
		return fmt.Errorf("%w: squeue lacks %d jobs", errHalf, len(priorities)-len(found))
	}
	return nil
}

func (q *slurmQueue) add(j *slurm.Job, priorities map[int64]slurmcmd.Priority) {
	number, err := strconv.ParseInt(j.Family, 10, 64)
	if j.Phase == slurm.Ended || err != nil {
		return
	}
	f := q.families[j.Family]
	if f == nil {
		f = &family{number: number}
		q.families[j.Family], q.numbers = f, append(q.numbers, f)
	}
	if strings.HasPrefix(j.Comment, commentPrefix) {
		f.comment = j.Comment
	} else if j.Comment != "" {
		f.usersRemark = true
	}
	if j.Phase != slurm.Waiting {
		return
	}
	f.waits, f.partitions = true, append(f.partitions, j.Partitions()...)
	if p, listed := priorities[j.Number]; listed {
		direct := f.Direct || p.Direct
		f.factors = append(f.factors, p.Site)
		if p.Total > f.Total {
			f.Priority = p
		}
		f.listed, f.Direct = true, direct
	}
}

// findOverlaps lists, for each partition, those of its tier that share a node with it. Between tiers, priorities do not count.
func (q *slurmQueue) findOverlaps() {
	q.overlaps = map[string][]string{}
	var before []string
	for _, node := range q.Snapshot.Nodes {
		for i := 0; i < len(node.Partitions) && !slices.Equal(node.Partitions, before); i++ {
			p := node.Partitions[i]
			for _, other := range node.Partitions {
				if q.Partitions[p].Tier == q.Partitions[other].Tier && !slices.Contains(q.overlaps[p], other) {
					q.overlaps[p] = append(q.overlaps[p], other)
				}
			}
		}
		before = node.Partitions
	}
}
