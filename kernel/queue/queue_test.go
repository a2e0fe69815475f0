package queue

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/asm"
)

// The queue grows to many blocks and drains to nothing, twice, beside a sorted slice.
func TestQueueEqualsASortedSlice(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 1))
		q := Queue{SIMD: asm.Mode(seed % 2)}
		var model []Entry
		for step := range 12_000 {
			if draining := step/3000%2 == 1; (random.IntN(5) > 0) != draining {
				e := Entry{Key: random.Int64N(1 + 50*int64(seed/2)), Job: int32(step), Procs: 1 + random.Int32N(999), Duration: 1 + random.Int32N(999)}
				q.Insert(e)
				at, _ := slices.BinarySearchFunc(model, e, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Key, b.Key), int(a.Job-b.Job)) })
				model = slices.Insert(model, at, e)
			} else if len(model) > 0 && step%8 != 0 {
				at := random.IntN(len(model)) * random.IntN(2)
				q.Remove(q.Find(model[at].Key, model[at].Job))
				model = slices.Delete(model, at, at+1)
			} else {
				h := Hole{random.Int32N(2), random.Int32N(50), random.Int32N(50)}
				model = slices.DeleteFunc(model, func(e Entry) bool { return e.Procs <= h.Narrow || e.Procs <= h.Wide && e.Duration <= h.Short })
				for at, found := q.FirstFit(Position{}, h); found; at, found = q.FirstFit(at, h) {
					at = q.Remove(at)
				}
			}
			if q.Len() != len(model) || step%100 == 0 && !slices.Equal(slices.Collect(q.All), model) {
				t.Fatalf("seed %d step %d: the queue has %d entries and differs from the slice of %d", seed, step, q.Len(), len(model))
			}
		}
	}
}
