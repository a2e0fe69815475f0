package broker

import (
	"testing"
	"time"

	"github.com/gridsched/gridsched/internal/engine"
)

// Floyd and Warshall's loop is the twin. A hop weighs 1, and a millisecond more than any number of hops.
func TestPathsAreTheQuickestAndThenTheShortest(t *testing.T) {
	const sites, millisecond, unreached = 20, 100, 1 << 40
	for seed := range uint64(30) {
		random, links := engine.NewRandom(seed, 0), Sparse(sites, 0, seed)
		var want [sites][sites]int64
		for pair := range sites * sites {
			if from, to := pair/sites, pair%sites; from != to {
				want[from][to] = unreached
			}
		}
		for i, l := range links {
			delay := []int{0, 7, random.Below(10)}[seed%3]
			links[i].Delay = time.Duration(delay) * time.Millisecond
			weight := min(want[l.From][l.To], int64(delay*millisecond+1))
			want[l.From][l.To], want[l.To][l.From] = weight, weight
		}
		for via := range sites {
			for pair := range sites * sites {
				from, to := pair/sites, pair%sites
				want[from][to] = min(want[from][to], want[from][via]+want[via][to])
			}
		}
		o := newOverlay(sites, links)
		for pair := range sites * sites {
			from, to := pair/sites, pair%sites
			if p := o.between(from, to); p.delay*millisecond+int64(p.hops) != want[from][to] {
				t.Fatalf("seed %d: from %d to %d is %+v, want the weight %d", seed, from, to, p, want[from][to])
			}
		}
	}
}
