package planner

import "math"

// surveyJobs is how many jobs one arrival or start pays for looking at. In a larger plan a survey serves several.
const surveyJobs = 48

// A survey has 128 classes of each kind, so finer steps cover a narrower range.
const (
	endSteps     = 4       // to each doubling of the time left, which covers 2³² seconds
	urgencySteps = 2       // to each doubling of urgency
	urgencyScale = 1 << 40 // the inverse of the urgency at which the classes begin
)

// survey sums up the jobs as they are predicted to run, not as they are booked. Sizes are parts of the machine.
type survey struct {
	at     int64
	credit int
	curve  curve
	idle   float64
	ends   [128]struct{ fraction, moment float64 } // of the running jobs, by the time that they have left; moment is fraction × that time
	ahead  [128]struct{ fraction, work float64 }   // of the waiting jobs, by urgency
}

// resurvey takes a new survey if one is paid for, or if the last is old.
func (p *Planner) resurvey() {
	const freshFor = 32 // of the workload's scale
	s := &p.survey
	if s.credit >= len(p.jobs) || s.at+int64(p.workload.scale())/freshFor < p.fleet.Now {
		p.takeSurvey()
	}
}

func (p *Planner) takeSurvey() {
	s, now := &p.survey, p.fleet.Now
	*s = survey{at: now, curve: p.curve(0), idle: 1}
	for i := range p.jobs {
		switch j := &p.jobs[i]; j.state {
		case waiting:
			s.addWaiting(j, p.urgency(j, &s.curve))
		case running:
			// A job that has outlasted its prediction is taken to go on for half as long again, within its booking.
			ran, booked := float64(now-j.start), float64(j.end-now)
			left := max(1, min(booked, max(j.run-ran, min(ran, booked)/2)))
			e := &s.ends[octave(float32(left), endSteps)]
			e.fraction, e.moment, s.idle = e.fraction+j.fraction, e.moment+float64(j.fraction*left), s.idle-j.fraction
		case blocked, finished:
		}
	}
}

func (s *survey) addWaiting(j *job, urgency float32) {
	a := &s.ahead[urgencyClass(urgency)]
	a.fraction, a.work = a.fraction+j.fraction, a.work+float64(j.fraction*j.run)
}

// octave numbers the values from 1 on in so many steps to each doubling, up to 127.
func octave(x float32, steps int32) int {
	const one, doubling = 127 << 23, 1 << 23 // in the bits of a float32
	return int(min(max((int32(math.Float32bits(x))-one)/(doubling/steps), 0), 127))
}

func urgencyClass(urgency float32) int { return octave(urgency*urgencyScale, urgencySteps) }

// before returns the size and the work of the waiting jobs that are at least as urgent.
func (s *survey) before(urgency float32) (fraction, work float64) {
	for _, a := range s.ahead[urgencyClass(urgency):] {
		fraction, work = fraction+a.fraction, work+a.work
	}
	return fraction, work
}

// freeing is the time until the running jobs leave a part of the machine idle.
func (s *survey) freeing(fraction float64) (seconds float64) {
	const rounding = 1e-9
	lack := fraction - s.idle
	for i := 0; i < len(s.ends) && lack > rounding; i++ {
		if e := &s.ends[i]; e.fraction > 0 {
			seconds, lack = e.moment/e.fraction, lack-e.fraction
		}
	}
	return seconds
}
