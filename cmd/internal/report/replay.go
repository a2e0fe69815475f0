package report

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/result"
)

// replay is the schedules of several policies for one problem.
type replay struct {
	*batch.Problem
	runs          []result.Run
	waits         [][]int64 // of each run; -1 for a rejected job
	began, length int64
}

// Replay compares schedules that have passed batch.Check, and any waits that the problem has on record.
func Replay(p *batch.Problem, runs []result.Run) []Figure {
	r := replay{Problem: p, runs: runs, began: p.Jobs.Submit[0]}
	if p.RecordedWait != nil {
		r.runs = append(slices.Clip(runs), result.Run{Policy: "recorded", Schedule: batch.RecordedSchedule(p)})
	}
	for _, run := range r.runs {
		waits, _ := batch.Waits(p, run.Schedule)
		for _, job := range run.Schedule.Rejected {
			waits[job] = -1
		}
		r.waits, r.length = append(r.waits, waits), max(r.length, r.lengthOf(run.Schedule))
	}
	return slices.Concat([]Figure{r.distribution(), r.bySize(), r.byUser()}, r.winners(), []Figure{r.byCluster(runs), r.byDay()}, r.overTime(), r.calibration())
}

// lengthOf reaches past the last submission, since the last jobs, or all, may be rejected.
func (r *replay) lengthOf(s *batch.Schedule) int64 {
	last := r.Jobs.Submit[r.Jobs.Len()-1] + 1
	for _, end := range s.End {
		last = max(last, end)
	}
	return last - r.began
}

func (r *replay) distribution() Figure {
	const stepsPerDecade, decades = 24, 12
	c := newChart("wait", "jobs that wait at least as long (%)")
	for i, waits := range r.waits {
		var counts [stepsPerDecade * decades]int
		for _, wait := range waits {
			if wait > 0 {
				counts[min(len(counts)-2, int(stepsPerDecade*math.Log10(float64(wait))))]++
			}
		}
		var points plotter.XYs
		for step, longer := len(counts)-2, 0; step >= -1; step-- {
			if step < 0 || longer > 0 || counts[step] > 0 {
				points = append(points, plotter.XY{X: float64(step+1) / stepsPerDecade, Y: 100 * float64(longer) / float64(max(1, len(waits)-len(r.runs[i].Schedule.Rejected)))})
			}
			longer += counts[max(0, step)]
		}
		c.line(r.runs[i].Policy, ink(i), points)
	}
	c.plot.X.Tick.Marker, c.plot.Y.Min, c.plot.Y.Max = durationTicks(), 0, 100
	return Figure{"Distribution of waits", "Lower is better. Jobs that start at once are the gap to 100%.", c}
}

// meanWaits returns each policy's mean wait in each group of jobs, and the name of their unit. Group -1 is left out.
func (r *replay) meanWaits(groups int, group []int32) (all []series, unit string) {
	var longest float64
	for i, waits := range r.waits {
		means, sizes := make([]float64, groups+1), make([]float64, groups+1)
		for job, g := range group {
			if waits[job] >= 0 {
				sizes[g+1]++
				means[g+1] += (float64(waits[job]) - means[g+1]) / sizes[g+1]
			}
		}
		all, longest = append(all, series{r.runs[i].Policy, means[1:], i}), max(longest, slices.Max(means[1:]))
	}
	seconds, unit := timeUnit(longest)
	for _, s := range all {
		for g := range s.values {
			s.values[g] /= seconds
		}
	}
	return all, "mean wait (" + unit + ")"
}

func (r *replay) bySize() Figure {
	const classes, mostTicks = 32, 13
	group, present := make([]int32, r.Jobs.Len()), make([]bool, classes)
	for job, procs := range r.Jobs.Procs {
		group[job] = int32(bits.Len32(uint32(procs - 1)))
		present[group[job]] = true
	}
	all, unit := r.meanWaits(classes, group)
	c := newChart("processors, rounded up to a power of two", unit)
	for i, s := range all {
		var points plotter.XYs
		for class, mean := range s.values {
			if present[class] {
				points = append(points, plotter.XY{X: float64(class), Y: mean})
			}
		}
		c.line(s.name, ink(i), points)
		c.dots(ink(i), points)
	}
	var ticks plot.ConstantTicks
	for class := int(c.plot.X.Min); class <= int(c.plot.X.Max); class += 1 + 2*(int(c.plot.X.Max)/mostTicks) {
		ticks = append(ticks, plot.Tick{Value: float64(class), Label: strconv.Itoa(1 << class)})
	}
	c.plot.X.Tick.Marker, c.plot.Y.Min = ticks, 0
	return Figure{"Waits by job size", "What each policy costs narrow and wide jobs.", c}
}

func (r *replay) byUser() Figure {
	const mostUsers = 12
	var users []int32
	var jobs []float64
	places, group := map[int32]int{}, make([]int32, r.Jobs.Len())
	for job, user := range r.Jobs.User {
		place, seen := places[user]
		if !seen {
			place, places[user], users, jobs = len(users), len(users), append(users, user), append(jobs, 0)
		}
		jobs[place]++
		group[job] = int32(place)
	}
	var names []string
	var counts []float64
	rows := slices.Repeat([]int32{-1}, len(users))
	for row, place := range largest(jobs, mostUsers) {
		rows[place] = int32(row)
		names, counts = append(names, r.userName(users[place])), append(counts, jobs[place])
	}
	for job, place := range group {
		group[job] = rows[place]
	}
	all, unit := r.meanWaits(len(names), group)
	return Figure{"Waits by user", fmt.Sprintf("The %d of %d users with most jobs, whose number is in brackets.", len(names), len(users)), barChart(unit, countedLabels(names, counts), all...)}
}

func (r *replay) userName(user int32) string {
	switch {
	case user >= 0 && int(user) < len(r.UserNames) && r.UserNames[user] != "":
		return r.UserNames[user]
	case user == batch.UnknownUser || r.UserNames != nil:
		return "unknown"
	}
	return fmt.Sprint("user ", user)
}

// byCluster takes its own runs, since the record does not say where a job ran.
func (r *replay) byCluster(runs []result.Run) Figure {
	const mostClusters = 20
	sizes := make([]float64, len(r.Clusters))
	for i, c := range r.Clusters {
		sizes[i] = float64(c.Procs)
	}
	shown := largest(sizes, mostClusters)
	names, procs, all := make([]string, len(shown)), make([]float64, len(shown)), make([]series, len(runs))
	for row, c := range shown {
		names[row], procs[row] = r.Clusters[c].Name, sizes[c]
	}
	for i, run := range runs {
		s, used := run.Schedule, make([]float64, len(sizes))
		for slice, job := range s.Job {
			if s.IsKilled(slice) {
				continue
			}
			used[s.Cluster[slice]] += float64(s.End[slice]-s.Start[slice]) * float64(r.Jobs.Procs[job])
		}
		length := float64(r.lengthOf(s))
		all[i].name, all[i].ink = run.Policy, i
		for _, c := range shown {
			all[i].values = append(all[i].values, 100*used[c]/sizes[c]/length)
		}
	}
	c, caption := barChart("processors in use (%)", countedLabels(names, procs), all...), "Over each policy's makespan. Processors are in brackets."
	c.plot.X.Max = 100
	if len(shown) < len(sizes) {
		caption += fmt.Sprintf(" These are the %d largest of %d clusters.", len(shown), len(sizes))
	}
	return Figure{"Usage per cluster", caption, c}
}

// loads are what waits and what runs over time.
type loads struct{ presentJobs, presentProcs, runningJobs, runningProcs *profile }

func (r *replay) loads(s *batch.Schedule, span float64, spans int) loads {
	fresh := func() *profile { return newProfile(r.began, span, spans) }
	l, ends := loads{fresh(), fresh(), fresh(), fresh()}, slices.Clone(r.Jobs.Submit)
	for i, job := range s.Job {
		if s.IsKilled(i) { // lost time counts as waiting, as in the metrics
			continue
		}
		l.runningJobs.add(s.Start[i], s.End[i], 1)
		l.runningProcs.add(s.Start[i], s.End[i], float64(r.Jobs.Procs[job]))
		ends[job] = max(ends[job], s.End[i])
	}
	for job, end := range ends {
		l.presentJobs.add(r.Jobs.Submit[job], end, 1)
		l.presentProcs.add(r.Jobs.Submit[job], end, float64(r.Jobs.Procs[job]))
	}
	return l
}

// steps draws each value over its span of time, up to the end of the replay.
func (r *replay) steps(c *chart, run int, span float64, values []float64) {
	unit, name := timeUnit(float64(r.length))
	points := make(plotter.XYs, len(values)+1)
	for i := range points {
		points[i] = plotter.XY{X: min(float64(i)*span, float64(r.length)) / unit, Y: values[min(i, len(values)-1)]}
	}
	l := c.line(r.runs[run].Policy, ink(run), points)
	l.StepStyle, l.Width = plotter.PostStep, 0.8
	c.plot.X.Label.Text, c.plot.Y.Min = name+" from the first submission", 0
}

func (r *replay) byDay() Figure {
	const mostSpans = 750
	days := math.Ceil(float64(r.length) / day / mostSpans)
	span, caption := days*day, "The mean of each day."
	if days > 1 {
		caption = fmt.Sprintf("The mean of every %.0f days.", days)
	}
	c, spans := newChart("", "processors in use (%)"), int(math.Ceil(float64(r.length)/span))
	for i, run := range r.runs {
		used := r.loads(run.Schedule, span, spans).runningProcs.means()
		for at := range used {
			covered := min(1, float64(r.length)/span-float64(at)) // the last day may be a part of one
			used[at] *= 100 / float64(r.Clusters.Procs()) / covered
		}
		r.steps(c, i, span, used)
	}
	c.width, c.height, c.plot.Y.Max = wide, 170, max(100, c.plot.Y.Max)
	return Figure{"Usage per day", caption, c}
}

func (r *replay) overTime() []Figure {
	const spans = 120
	span := float64(r.length) / spans
	unit, name := timeUnit(span)
	means := fmt.Sprintf("Means over %.3g %s.", span/unit, name)
	waiting, running, requested, used := newChart("", "jobs"), newChart("", "jobs"), newChart("", "processors"), newChart("", "processors")
	for i, run := range r.runs {
		l := r.loads(run.Schedule, span, spans)
		queue, started := l.presentJobs.means(), l.runningJobs.means()
		for at := range queue {
			queue[at] = max(0, math.Round(1e6*(queue[at]-started[at]))/1e6) // without the rounding error of an empty queue
		}
		r.steps(waiting, i, span, queue)
		r.steps(running, i, span, started)
		r.steps(requested, i, span, l.presentProcs.means())
		r.steps(used, i, span, l.runningProcs.means())
	}
	for _, c := range []*chart{requested, used} {
		capacity := float64(r.Clusters.Procs())
		c.level("capacity", plotter.XY{Y: capacity}, plotter.XY{X: c.plot.X.Max, Y: capacity})
	}
	return []Figure{
		{"Waiting jobs", means, waiting}, {"Running jobs", means, running},
		{"Requested CPUs", "By waiting and running jobs together. " + means, requested}, {"Used CPUs", means, used},
	}
}
