package mmc

import (
	"fmt"

	"github.com/gridsched/gridsched/asm"
)

// Batch evaluates many queues in vector lanes, with the results that each gives alone. The zero value is ready.
// It serves one goroutine at a time, and allocates only to grow.
type Batch struct {
	SIMD                   asm.Mode
	sums, servers, perLoad []float64
}

// ErlangB returns that of each queue, which must be valid. The slice is valid until the next call.
func (b *Batch) ErlangB(queues []Queue) []float64 {
	b.sums, b.servers, b.perLoad = b.sums[:0], b.servers[:0], b.perLoad[:0]
	for _, q := range queues {
		load, _ := q.loads()
		if q.Servers > mostByRecurrence {
			q.Servers = 0
		}
		b.sums, b.servers, b.perLoad = append(b.sums, 0), append(b.servers, float64(q.Servers)), append(b.perLoad, 1/load)
	}
	b.SIMD.ErlangSums(b.sums, b.servers, b.perLoad)
	for i, q := range queues {
		if q.Servers > mostByRecurrence {
			b.sums[i] = q.inverseB()
		}
		b.sums[i] = 1 / b.sums[i]
	}
	return b.sums
}

// Solve appends the metrics of each queue. It fails on the first that Queue.Solve would refuse.
func (b *Batch) Solve(metrics []Metrics, queues []Queue) ([]Metrics, error) {
	for i, q := range queues {
		if err := q.checkStable(); err != nil {
			return metrics, fmt.Errorf("queue %d: %w", i, err)
		}
	}
	for i, blocked := range b.ErlangB(queues) {
		metrics = append(metrics, queues[i].Metrics(blocked))
	}
	return metrics, nil
}
