package trp_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/trp"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestTheWinnerOfARoundIsThatOfBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		time := rapid.Int64Range(0, rapid.SampledFrom([]int64{1, 5, 100, 1e6}).Draw(t, "longest"))
		contenders := make([]trp.Contender, rapid.IntRange(1, 9).Draw(t, "n"))
		free := rapid.SliceOfN(time, 4, 4).Draw(t, "free")
		for i := range contenders {
			second := rapid.Int32Range(0, 3).Draw(t, "second")
			contenders[i] = trp.Contender{Ready: time.Draw(t, "ready"), Hold: 1 + time.Draw(t, "hold"), After: time.Draw(t, "after"), SecondFree: free[second], Second: second}
		}
		score := trp.Score(rapid.IntRange(0, 1).Draw(t, "score"))
		want := reference.BestOrder(contenders, score)
		for i, tuning := range testkit.Tunings() {
			got, _, err := trp.Best(t.Context(), contenders, trp.Options{Score: score, Unpruned: i == 1, Search: search.Options{Tuning: tuning}})
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%+v: got %v and %v, want %v", tuning, got, err, want)
			}
		}
	})
}

// Ten contenders are the fewest that have the longest suffix.
func TestALargeRoundMatchesBruteForce(t *testing.T) {
	contenders := workload.BusyRound(10)
	want := reference.BestOrder(contenders, trp.Product)
	for _, unpruned := range []bool{false, true} {
		if got, _, err := trp.Best(t.Context(), contenders, trp.Options{Unpruned: unpruned}); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
	}
}

func TestACancelledEnumerationStillAnswers(t *testing.T) {
	p := testkit.Must(workload.Shop{Jobs: 30, Machines: 20, Longest: 99}.Generate())(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result := testkit.Must(trp.Solve(ctx, p, trp.Options{}))(t)
	shoptest.CheckAnswer(t, p, shop.Makespan, result.Answer)
	if result.Stopped != search.Cancelled || result.Optimal() {
		t.Errorf("stopped for %q at %d, with bound %d", result.Stopped, result.Value, result.Bound)
	}
}

func TestWhatIsNotModelledIsNamed(t *testing.T) {
	p := testkit.Must(workload.Plant{Jobs: 25, Stages: 2, Machines: 4, Everything: true}.Generate())(t)
	_, err := trp.Solve(t.Context(), p, trp.Options{})
	if !strings.Contains(fmt.Sprint(err), "trp does not model precedence, setups, calendars, second resources, fixed starts, hard deadlines") {
		t.Error(err)
	}
}

func TestEveryPublicShopIsSolvedWithinItsKnownBounds(t *testing.T) {
	for _, i := range shoptest.Instances(t, "") {
		p := shoptest.Read(t, i.Path, "")
		i.CheckMakespan(t, p, testkit.Must(trp.Solve(t.Context(), p, trp.Options{Contenders: 6}))(t).Answer)
	}
}
