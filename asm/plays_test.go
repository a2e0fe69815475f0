package asm

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestPlaysAgreeWithTheirTwins(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, most := Lanes*rapid.IntRange(1, 4).Draw(t, "vectors"), rapid.SampledFrom([]int32{3, 100, 1 << 26}).Draw(t, "most")
		var guards []func() bool
		row := func() []int32 {
			values, intact := guarded(t, ints(t, n, 0, most), 0)
			guards = append(guards, intact)
			return values
		}
		e := Ending{Shared: [3]int32(ints(t, 3, -1, 0)), Busy: 3, Bias: 0.25, Literal: rapid.Bool().Draw(t, "literal")}
		for i := range e.Hops {
			times := ints(t, 3, 1, most)
			e.Hops[i] = Hop{Ready: times[0], Hold: times[1], After: times[2]}
		}
		plays, a, b, c := Plays{row(), row(), row()}, row(), row(), row()
		if got, want := drawVectors(t).Finish(&plays, a, b, c, &e), Plain.Finish(&plays, a, b, c, &e); got != want {
			t.Fatalf("Finish gives %v, and its twin %v", got, want)
		}
		advance := func(m Mode) []int32 {
			next, second := Plays{row(), row(), row()}, row()
			m.Advance(&next, &plays, second, a, &e.Hops[0])
			return slices.Concat(next.Clock, next.Span, next.Total, second)
		}
		if got, want := advance(drawVectors(t)), advance(Plain); !slices.Equal(got, want) {
			t.Fatalf("Advance gives %v, and its twin %v", got, want)
		}
		if slices.ContainsFunc(guards, func(intact func() bool) bool { return !intact() }) {
			t.Fatal("a routine wrote outside its rows")
		}
	})
}
