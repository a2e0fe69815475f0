package planner

import (
	"math"
	"math/bits"

	"github.com/gridsched/gridsched/schedule/batch"
)

// A job's forecast is a weighted mean over its user's latest jobs, and over all jobs with a like estimate.
// The weights were tuned with the default objective. Products are converted explicitly, which forbids a fused
// multiply-add and so keeps plans the same on every processor.
const (
	remembered    = 8    // jobs for each user
	recency       = 0.66 // for each job that has ended since
	otherEstimate = 0.27
	otherWidth    = 0.65
	closeSubmit   = 200   // seconds between two submissions, at which the weight is halved
	everyone      = 0.07  // the weight of all users' jobs with a like estimate
	classLearning = 0.01  // the share of a class's mean that each job replaces
	paceMemory    = 0.999 // the share of the pace's sums that survives each job
	trust         = 0.65  // in a planned delay, which later searches may yet shorten
)

// forecast is what is expected of a waiting job. Promises never rest on it.
type forecast struct {
	version         int // 1 + the length of the history that it was made from
	run, inverseRun float64
	weight          float32
}

type history struct {
	latest [remembered]outcome
	length int
}

type outcome struct {
	submit               int64
	run, estimate, procs int32
}

// estimateClass holds running means over the jobs whose estimates have the same number of bits.
type estimateClass struct{ inverseRun, accuracy float64 }

// predictor learns from jobs as they end.
type predictor struct {
	classes      [32]estimateClass
	used, booked float64 // processor-seconds of recent jobs
	pace         float32 // the share of a planned delay that is likely to come true, since most jobs end early
}

// newPredictor starts from the guess that jobs use half of their estimates.
func newPredictor() predictor {
	p := predictor{used: 1, booked: 2, pace: trust / 2}
	for i := range p.classes {
		p.classes[i] = estimateClass{2 / float64(max(int64(1)<<i, batch.SlowdownBound)), 0.5}
	}
	return p
}

func (p *predictor) observe(j *job, run int32) {
	h, c := &j.user.history, p.classOf(j)
	h.latest[h.length%remembered] = outcome{j.submit, run, j.estimate, j.procs}
	h.length++
	c.inverseRun += float64(classLearning * (inverse(run) - c.inverseRun))
	c.accuracy += float64(classLearning * (float64(run)/float64(j.estimate) - c.accuracy))
	p.used = float64(p.used*paceMemory) + float64(int64(run)*int64(j.procs))
	p.booked = float64(p.booked*paceMemory) + float64(int64(j.estimate)*int64(j.procs))
	p.pace = float32(trust * min(1, p.used/p.booked))
}

// update makes the job's forecast if it has none or another of its user's jobs has ended since, and reports whether it did.
func (p *predictor) update(j *job) bool {
	h := &j.user.history
	if j.version == h.length+1 {
		return false
	}
	c := p.classOf(j)
	total, inverseRun, accuracy := everyone, float64(everyone*c.inverseRun), float64(everyone*c.accuracy)
	for i, fresh := h.length-1, 1.0; i >= max(0, h.length-remembered); i, fresh = i-1, fresh*recency {
		o := &h.latest[i%remembered]
		weight := fresh / (1 + math.Sqrt(math.Abs(float64(o.submit-j.submit))/closeSubmit))
		if o.estimate != j.estimate {
			weight *= otherEstimate
		}
		if o.procs != j.procs {
			weight *= otherWidth
		}
		total += float64(weight)
		inverseRun += float64(weight * inverse(min(o.run, j.estimate)))
		accuracy += float64(weight*float64(o.run)) / float64(o.estimate)
	}
	j.version, j.inverseRun, j.run = h.length+1, inverseRun/total, max(1, accuracy/total*float64(j.estimate))
	return true
}

func (p *predictor) classOf(j *job) *estimateClass { return &p.classes[bits.Len32(uint32(j.estimate))] }

func inverse(run int32) float64 { return 1 / float64(max(run, batch.SlowdownBound)) }
