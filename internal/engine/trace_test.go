package engine

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gridsched/gridsched/search"
)

// On the test's own clock, 2 s of serial work come before tasks of 4, 1, 1 and 2 s. Two workers end the round after 4 s,
// and so do four, since the longest task takes that long. A round within a task is a part of that task.
func TestATracePredictsFromTheSerialPartAndTheLongestTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, trace := NewTrace(t.Context(), 1, 2, 4)
		run, began := Begin(ctx, &search.Options{Workers: 1}, 1), time.Now()
		time.Sleep(2 * time.Second)
		seconds := []int{4, 1, 1, 2}
		run.Round(len(seconds), int64(time.Second), func(_, task int) {
			inner := Begin(ctx, &search.Options{Workers: 1}, 1)
			inner.Round(seconds[task], int64(time.Second), func(_, _ int) { time.Sleep(time.Second) })
		})
		took := time.Since(began)
		for i, want := range []float64{1, 10.0 / 6, 10.0 / 6} {
			if got := trace.SpeedUps(took)[i]; math.Abs(got-want) > 1e-5 {
				t.Errorf("prediction %d is %v, not %v", i, got, want)
			}
		}
		if serial := trace.Serial(took); math.Abs(serial-0.2) > 1e-9 {
			t.Errorf("the serial share is %v", serial)
		}
	})
}
