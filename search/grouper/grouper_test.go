package grouper_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/schedule/groups"
	"github.com/gridsched/gridsched/search/grouper"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestGroupsAreFullAndOnlyAJobThatFitsNowhereRunsAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := workload.FineGrained(rapid.IntRange(1, 300).Draw(t, "jobs"), rapid.IntRange(1, 6).Draw(t, "resources"), rapid.Uint64().Draw(t, "seed"))
		p.IgnoreL2 = rapid.Bool().Draw(t, "ignore")
		plan, err := grouper.Solve(t.Context(), p, grouper.Options{})
		if err != nil || groups.Check(p, plan) != nil {
			t.Fatal(err, groups.Check(p, plan))
		}
		open, sum := int32(-1), groups.Amounts{}
		for job, g := range plan.Of {
			fits := false
			for r := range p.Resources {
				limits := p.Limits(r)
				fits = fits || p.Need[job].Exceeds(&limits) == groups.End
			}
			if plan.Groups[g].Alone == fits {
				t.Fatalf("job %d: fits is %v, and so is Alone", job, fits)
			}
			if !fits {
				continue
			}
			sum = sum.Plus(p.Need[job])
			if g != open && open >= 0 {
				if limits := p.Limits(int(plan.Groups[open].Resource)); plan.Groups[open].ClosedBy != sum.Exceeds(&limits) || sum.Exceeds(&limits) == groups.End {
					t.Fatalf("group %d was closed by %v, but job %d breaks %v", open, plan.Groups[open].ClosedBy, job, sum.Exceeds(&limits))
				}
				sum = p.Need[job]
			}
			open = g
		}
	})
}
