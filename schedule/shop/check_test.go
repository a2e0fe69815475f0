package shop_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/sequencer"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A valid schedule is shifted a little, or put on another instance, so that it may break any rule.
func TestCheckAgreesWithAPlainOneOnEveryFeature(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.DrawFeatures(t, 6)
		result, err := sequencer.Solve(t.Context(), p, sequencer.Options{Search: testkit.Iterations(100), Objective: objective})
		if err != nil {
			return
		}
		s := result.Schedule
		for op := range s.Start {
			for _, shift := range [][2]int64{{-1, -1}, {-3, -3}, {1, 1}, {2, 2}, {0, 1}, {-1, 0}} {
				start, end := s.Start[op], s.End[op]
				s.Start[op], s.End[op] = start+shift[0], end+shift[1]
				instant := start == end && shift[0] != shift[1]
				if err := shop.Check(p, s); !instant && s.Start[op] >= 0 && (err == nil) != reference.IsValid(p, s) {
					t.Fatalf("Check says %v of %+v", err, s)
				}
				s.Start[op], s.End[op] = start, end
			}
		}
	})
}
