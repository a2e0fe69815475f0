package planner

// The workload's memory, in typical runs of the whole machine. Neither matters much within a factor of three.
const workMemory, peakMemory = 30, 10

// workload measures the jobs that come, so that the objective needs no constant in seconds or processors.
// Work is counted in seconds of the whole machine, and older jobs count less as newer work arrives.
type workload struct {
	jobs, work, workTimesRun float64
	waiting                  queuedWork
	peak                     float64 // of the work that waits
}

// queuedWork is the work of one or more waiting jobs, as predicted and as booked.
type queuedWork struct{ predicted, booked float64 }

// add takes in a job that has a prediction.
func (w *workload) add(j *job) {
	work := j.fraction * j.run
	keep := 1 / (1 + work/(workMemory*w.typicalRun()))
	w.peak /= 1 + work/(peakMemory*w.typicalRun())
	w.jobs, w.work, w.workTimesRun = float64(w.jobs*keep)+1, float64(w.work*keep)+float64(work), float64(w.workTimesRun*keep)+float64(work*j.run)
	if j.state != running {
		j.queuedWork = queuedWork{work, j.fraction * float64(j.estimate)}
		w.waiting = queuedWork{w.waiting.predicted + j.queuedWork.predicted, w.waiting.booked + j.queuedWork.booked}
		w.peak = max(w.peak, w.waiting.predicted)
	}
}

// removeWaiting is for a job that no longer waits.
func (w *workload) removeWaiting(j *job) {
	w.waiting = queuedWork{max(0, w.waiting.predicted-j.queuedWork.predicted), max(0, w.waiting.booked-j.queuedWork.booked)}
}

// typicalRun is the run time of the job that a typical processor-second belongs to.
func (w *workload) typicalRun() float64 {
	if w.work == 0 {
		return 1
	}
	return w.workTimesRun / w.work
}

// scale is a time that the longest waits under first come, first served are some four times as long as.
// Those come of waiting for long jobs to end, and of backlogs.
func (w *workload) scale() float64 {
	const leastBacklog = 0.1 // in typical runs; a queue for a small part of the machine is little work
	return w.typicalRun() * fourthRoot(max(w.peak/w.typicalRun(), leastBacklog))
}

// crowd compares the number of jobs that the machine serves in a typical run with that on a small machine. The more there are,
// the more of them pay for idle processors, and the more small gains could be set against one job's long wait.
func (w *workload) crowd() float64 {
	const small, most = 50, 100 // KTH's 100 processors serve some 50, Curie's 80,000 some 500, and RICC's 8,000 some 3,000
	if w.work == 0 {
		return 1
	}
	return min(max(w.typicalRun()*w.jobs/w.work/small, 1), most)
}
