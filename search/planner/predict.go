package planner

import (
	"math"
	"math/bits"

	"github.com/gridsched/gridsched/schedule/batch"
)

// A job's prediction is a weighted mean over its user's latest jobs, and over all jobs with a like estimate.
// The weights were tuned with the default objective. Products are converted explicitly, which forbids a fused
// multiply-add and so keeps plans the same on every processor.
const (
	remembered    = 8    // jobs for each user
	recency       = 0.66 // for each job that has ended since
	otherEstimate = 0.27
	otherWidth    = 0.65
	closeSubmit   = 200   // seconds between two submissions, at which the weight is halved
	classWeight   = 0.07  // the weight of all users' jobs with a like estimate
	classLearning = 0.01  // the fraction of a class's mean that each job replaces
	paceMemory    = 0.999 // the fraction of the pace's sums that survives each job
	delayTrust    = 0.65  // in a planned delay, which later searches may yet shorten
)

// prediction is what is expected of a job's run time. Promises never rest on it.
type prediction struct {
	version         int // 1 + the length of the history that it was made from
	run, inverseRun float64
}

type history struct {
	latest [remembered]pastJob
	length int
}

func (h *history) add(o pastJob) {
	h.latest[h.length%remembered] = o
	h.length++
}

type pastJob struct {
	submit            int64
	run, limit, procs int32
}

// estimateClass holds running means over the jobs whose limits have the same number of bits.
type estimateClass struct{ inverseRun, accuracy float64 }

// predictor learns from jobs as they end.
type predictor struct {
	classes      [32]estimateClass
	used, booked float64 // processor-seconds of recent jobs
	pace         float32 // the fraction of a planned delay that is likely to come true, since most jobs end early

	unlimited, unlimitedRun float64 // how many jobs without a limit have ended, and the mean run of the latest
}

// newPredictor starts from the guess that jobs use half of their limits, and an hour if they have none.
func newPredictor() predictor {
	p := predictor{used: 1, booked: 2, pace: delayTrust / 2, unlimitedRun: 3600}
	for i := range p.classes {
		p.classes[i] = estimateClass{2 / float64(max(int64(1)<<i, batch.SlowdownBound)), 0.5}
	}
	p.classes[0].inverseRun = 1 / p.unlimitedRun
	return p
}

// limit is the job's estimate, or 0 if that is only a guess.
func (j *job) limit() int32 {
	if j.unlimited {
		return 0
	}
	return j.estimate
}

func (p *predictor) observe(j *job, run int32) {
	h, c := &j.user.history, p.classOf(j)
	h.add(pastJob{j.submit, run, j.limit(), j.procs})
	c.inverseRun += float64(classLearning * (inverse(run) - c.inverseRun))
	if j.unlimited {
		p.unlimited++
		p.unlimitedRun += float64(max(classLearning, 1/(p.unlimited+1)) * (float64(run) - p.unlimitedRun))
		return
	}
	c.accuracy += float64(classLearning * (float64(run)/float64(j.estimate) - c.accuracy))
	p.used = float64(p.used*paceMemory) + float64(int64(run)*int64(j.procs))
	p.booked = float64(p.booked*paceMemory) + float64(int64(j.estimate)*int64(j.procs))
	p.setPace()
}

func (p *predictor) setPace() { p.pace = float32(delayTrust * min(1, p.used/p.booked)) }

// update makes the job's prediction if it has none or another of its user's jobs has ended since, and reports whether it did.
func (p *predictor) update(j *job) bool {
	h := &j.user.history
	if j.version == h.length+1 {
		return false
	}
	c, limit := p.classOf(j), j.limit()
	usual := c.accuracy * float64(limit)
	if j.unlimited {
		usual = p.unlimitedRun
	}
	total, inverseRun, run := classWeight, float64(classWeight*c.inverseRun), float64(classWeight*usual)
	for i, fresh := h.length-1, 1.0; i >= max(0, h.length-remembered); i, fresh = i-1, fresh*recency {
		o := &h.latest[i%remembered]
		weight := fresh / (1 + math.Sqrt(math.Abs(float64(o.submit-j.submit))/closeSubmit))
		if o.limit != limit {
			weight *= otherEstimate
		}
		if o.procs != j.procs {
			weight *= otherWidth
		}
		capped, scaled := o.under(limit)
		total += float64(weight)
		inverseRun += float64(weight * inverse(capped))
		run += float64(weight * scaled)
	}
	j.prediction = prediction{h.length + 1, max(1, run/total), inverseRun / total}
	return true
}

// under returns the run of an earlier job if it had had another limit: cut at that, and in proportion to that.
func (o *pastJob) under(limit int32) (capped int32, scaled float64) {
	switch {
	case limit == 0:
		return o.run, float64(o.run)
	case o.limit == 0:
		return min(o.run, limit), float64(min(o.run, limit))
	}
	return min(o.run, limit), float64(o.run) / float64(o.limit) * float64(limit)
}

func (p *predictor) classOf(j *job) *estimateClass { return &p.classes[bits.Len32(uint32(j.limit()))] }

func inverse(run int32) float64 { return 1 / float64(max(run, batch.SlowdownBound)) }
