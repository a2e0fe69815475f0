package serial_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/serial"
	"github.com/gridsched/gridsched/schedule/shop"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// inOrder returns a decoder for a shop with the machines m and n and one fitter, and the solution that takes its
// operations as they were added, each on its first machine.
func inOrder(t *testing.T, add func(*shop.Builder)) (*serial.Decoder, graph.Solution, error) {
	t.Helper()
	var b shop.Builder
	add(b.Resource("m", 1).Resource("n", 1).Resource("fitter", 1))
	s := testkit.Must(graph.NewShop(testkit.Must(b.Build())(t), shop.Makespan))(t)
	solution := graph.Solution{Order: graph.Identity(s.Len())}
	for _, op := range solution.Order {
		solution.Machine = append(solution.Machine, s.Choices(op)[0].From)
	}
	pins, err := serial.Pin(s)
	if err != nil {
		return nil, solution, err
	}
	return serial.NewDecoder(pins), solution, nil
}

func TestWorkedTimes(t *testing.T) {
	for why, c := range map[string]struct {
		add          func(*shop.Builder)
		starts, ends []int64
	}{
		"a setup is done before its job arrives": {
			func(b *shop.Builder) { b.Job("a").Stage("m", 4).Setup(1).Stage("n", 2).Setup(3) }, []int64{1, 5}, []int64{5, 7},
		},
		"a changeover counts in one direction": {
			func(b *shop.Builder) {
				b.Job("a").Stage("m", 1).Family("x").Job("b").Stage("m", 1).Family("y").Job("c").Stage("m", 1).Family("x").Changeover("", "x", "y", 5)
			}, []int64{0, 6, 7}, []int64{1, 7, 8},
		},
		"work pauses while its machine is closed": {
			func(b *shop.Builder) { b.Closed("m", 2, 10).Job("a").Stage("m", 5) }, []int64{0}, []int64{13},
		},
		"the fitter has a gap for b, but not for c": {
			func(b *shop.Builder) {
				b.Job("a").Release(4).Stage("m", 3).Needs("fitter", 1).Job("b").Stage("n", 2).Needs("fitter", 1).Job("c").Stage("n", 3).Needs("fitter", 1)
			}, []int64{4, 0, 7}, []int64{7, 2, 10},
		},
		"a fits before the fixed start, and b does not": {
			func(b *shop.Builder) {
				b.Job("a").Stage("m", 3).Job("b").Stage("m", 3).Job("c").Stage("m", 2).StartsAt(5)
			}, []int64{0, 7, 5}, []int64{3, 10, 7},
		},
	} {
		d, solution, err := inOrder(t, c.add)
		if err != nil {
			t.Fatal(why, err)
		}
		if cost := d.Decode(solution); cost != slices.Max(c.ends) || !slices.Equal(d.Start, c.starts) || !slices.Equal(d.End, c.ends) {
			t.Errorf("%s: got %v to %v, at a cost of %d", why, d.Start, d.End, cost)
		}
	}
}

func TestWhatIsMissedIsChargedAndExplained(t *testing.T) {
	for want, add := range map[string]func(*shop.Builder){
		`job "b" ends by its deadline of 5: in the best it ends at 7, after waiting for "a"`: func(b *shop.Builder) {
			b.Job("a").Stage("m", 4).Job("b").Deadline(5).Stage("m", 3)
		},
		`is ready for its fixed start at 5: in the best it is at 7, after waiting for "a"`: func(b *shop.Builder) {
			b.Job("a").Stage("m", 4).Job("b").Stage("m", 3).Stage("n", 1).StartsAt(5)
		},
	} {
		d, solution, err := inOrder(t, add)
		if err != nil {
			t.Fatal(err)
		}
		cost := d.Decode(solution)
		if got := d.Explain(solution).Error(); cost != serial.Infeasible+2 || !strings.Contains(got, want) {
			t.Errorf("got %s, at %d past Infeasible; want %s", got, cost-serial.Infeasible, want)
		}
	}
}

func TestFixedStartsThatCannotHoldAreNamed(t *testing.T) {
	for want, add := range map[string]func(*shop.Builder){
		`collides on "m"`: func(b *shop.Builder) { b.Job("a").Stage("m", 4).StartsAt(0).Job("b").Stage("m", 4).StartsAt(3) },
		`collides over "fitter"`: func(b *shop.Builder) {
			b.Job("a").Stage("m", 4).Needs("fitter", 1).StartsAt(0).Job("b").Stage("n", 4).Needs("fitter", 1).StartsAt(3)
		},
		"no time for its setup": func(b *shop.Builder) { b.Job("a").Stage("m", 4).Setup(3).StartsAt(2) },
	} {
		if _, _, err := inOrder(t, add); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// One decoder times all the orders of a shop, so that what one leaves behind would spoil the next.
func TestWhateverIsFeasibleIsValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, objective := shoptest.DrawFeatures(t, 6)
		s, err := graph.NewShop(p, objective)
		if err != nil || s.Features == nil {
			t.Skip("the shop is not one for a decoder: ", err)
		}
		pins, err := serial.Pin(s)
		if err != nil {
			t.Skip(err)
		}
		d := serial.NewDecoder(pins)
		for _, rule := range dispatch.Rules(s) {
			solution := rule.Solve(s)
			cost := d.Decode(solution)
			if fresh := serial.NewDecoder(pins).Decode(solution); cost != fresh {
				t.Fatalf("%s costs %d, and %d on a new decoder", rule.Name, cost, fresh)
			}
			if cost < serial.Infeasible {
				shoptest.CheckAnswer(t, p, objective, d.Answer(solution, s.Bound()))
			}
		}
	})
}
