package sequencer_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/search/sequencer"
)

func TestEveryPublicShopIsSolvedWithinItsKnownBounds(t *testing.T) {
	for _, i := range shoptest.Instances(t, "") {
		p := shoptest.Read(t, i.Path, "")
		i.CheckMakespan(t, p, testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: testkit.Iterations(1000)}))(t).Answer)
	}
}

func prove(t testing.TB, i shoptest.Instance, options sequencer.Options) {
	if result := testkit.Must(sequencer.Solve(t.Context(), shoptest.Read(t, i.Path, ""), options))(t); float64(result.Value) != i.Best || !result.Optimal() {
		t.Errorf("%s: makespan %d and bound %d, want %v", filepath.Base(i.Path), result.Value, result.Bound, i.Best)
	}
}

func TestTheDefaultMethodProvesSmallPublicShops(t *testing.T) {
	all := shoptest.Instances(t, "")
	for _, name := range []string{
		"la01", "la02", "la03", "la04", "la05", "la16", "la17", "la18", "la20", "ft06", "ft10", "ft20", "abz5", "abz6",
		"orb01", "orb02", "orb03", "orb07", "mk01", "mk04", "kacem3", "mt10x",
	} {
		prove(t, all[name], sequencer.Options{})
	}
}

func TestPublicProjectsAndDueDateShopsStayWithinTheirKnownBounds(t *testing.T) {
	for _, dir := range []string{"rcpsp", "tardiness"} {
		for _, i := range shoptest.Instances(t, dir) {
			p, budget := shoptest.Read(t, i.Path, ""), int64(500)
			small := strings.HasPrefix(i.Name, "j30")
			if small {
				budget = 30_000
			}
			result := testkit.Must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: testkit.Iterations(budget), Objective: p.DefaultObjective()}))(t)
			shoptest.CheckAnswer(t, p, p.DefaultObjective(), result.Answer)
			if float64(result.Value) < i.Lower || float64(result.Bound) > i.Best || small && float64(result.Value) > i.Best {
				t.Errorf("%s: value %d and bound %d, but the optimum is from %v to %v", i.Name, result.Value, result.Bound, i.Lower, i.Best)
			}
		}
	}
}
