package sweep

import (
	"testing"
	"time"
)

func TestOnlyAReasonThatLastsCounts(t *testing.T) {
	waiting := func(reasons ...string) (states []arrayState) {
		for _, reason := range reasons {
			states = append(states, arrayState{"7", reason})
		}
		return states
	}
	for _, c := range []struct {
		before, after []arrayState
		shown         int
		stuck         bool
	}{
		{waiting("QOSMaxCpuPerNode"), waiting("QOSMaxCpuPerNode"), 1, true},
		{waiting("QOSMinGRES"), waiting("QOSMinGRES"), 1, true},
		{waiting("QOSNotAllowed"), waiting("QOSNotAllowed"), 1, true},
		{waiting("user env retrieval failed requeued held"), waiting("user env retrieval failed requeued held"), 1, true},
		{waiting("job requeued in held state"), waiting("job requeued in held state"), 1, true},
		{waiting("InvalidAccount"), waiting("InvalidAccount"), 1, false},
		{waiting("AReasonOfTomorrow"), waiting("AReasonOfTomorrow"), 1, false},
		{waiting("Priority"), waiting("BadConstraints"), 0, false},
		{waiting("None", "launch failed requeued held"), waiting("None", "launch failed requeued held"), 0, false},
		{waiting("Priority", "launch failed requeued held"), waiting("Priority", "launch failed requeued held"), 2, false},
	} {
		var w watch
		atOnce, stuckAtOnce := w.see(c.before, time.Unix(0, 0))
		lasting, stuck := w.see(c.after, time.Unix(0, 0).Add(settling))
		if atOnce != nil || stuckAtOnce || len(lasting) != c.shown || stuck != c.stuck {
			t.Errorf("%v: got %v and %v, then %v and %v", c.after, atOnce, stuckAtOnce, lasting, stuck)
		}
	}
}
