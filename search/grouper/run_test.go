package grouper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gridsched/gridsched/kernel/cpu"
	"github.com/gridsched/gridsched/schedule/groups"
)

type steps = []func(context.Context, int) error

// Half of the cache holds three tasks, and task 4 alone overflows it.
func TestEachStepCoversAGroupBeforeTheNext(t *testing.T) {
	var trace []int
	step := func(sign int) func(context.Context, int) error {
		return func(_ context.Context, task int) error {
			trace = append(trace, sign*(task+1))
			return nil
		}
	}
	bytes := func(task int) int {
		if task == 4 {
			return 900
		}
		return 100
	}
	err := Run(t.Context(), Tasks{Count: 100, Bytes: bytes, Steps: steps{step(1), step(-1)}}, cpu.Tuning{Workers: 1, L2: 600})
	if want := []int{1, 2, 3, -1, -2, -3, 4, -4, 5, -5, 6, 7, 8, -6}; err != nil || len(trace) != 200 || !slices.Equal(trace[:len(want)], want) {
		t.Errorf("got %v and %v", trace, err)
	}
}

func TestAnErrorOrCancellationStopsTheRun(t *testing.T) {
	for _, want := range []error{io.EOF, context.Canceled} {
		ctx, cancel := context.WithCancel(t.Context())
		var begun atomic.Int64
		step := func(ctx context.Context, _ int) error {
			switch n := begun.Add(1); {
			case n > 10:
				<-ctx.Done()
			case n == 10 && errors.Is(want, io.EOF):
				return io.EOF
			case n == 10:
				cancel()
			}
			return nil
		}
		err := Run(ctx, Tasks{Count: 10_000, Bytes: func(int) int { return 1 }, Steps: steps{step}}, cpu.Tuning{Workers: 4})
		cancel()
		if !errors.Is(err, want) || begun.Load() > 13 {
			t.Errorf("got %v after %d steps, want %v", err, begun.Load(), want)
		}
	}
}

func ExampleRun() {
	squares := make([]int, 1000)
	err := Run(context.Background(), Tasks{
		Count: len(squares),
		Bytes: func(int) int { return 8 },
		Steps: []func(context.Context, int) error{func(_ context.Context, task int) error {
			squares[task] = task * task
			return nil
		}},
	}, cpu.Tuning{})
	fmt.Println(squares[999], err)
	// Output: 998001 <nil>
}

func ExampleSolve() {
	problem := &groups.Problem{
		JobName:     []string{"a", "b", "c"},
		Need:        []groups.Amounts{{groups.Instructions: 400}, {groups.Instructions: 500}, {groups.Instructions: 300}},
		Resources:   []groups.Resource{{Name: "slow", MIPS: 50, Memory: 1, Bandwidth: 1, L2: 1}, {Name: "fast", MIPS: 100, Memory: 1, Bandwidth: 1, L2: 1}},
		Granularity: 10, Transfer: 1,
	}
	plan, err := Solve(context.Background(), problem, Options{})
	fmt.Println(plan.Of, plan.Groups, err)
	// Output: [0 0 1] [{1 instructions false} {0 end false}] <nil>
}
