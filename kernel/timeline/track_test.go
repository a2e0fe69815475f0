package timeline

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/asm"
)

func TestTrackEqualsSecondBySecond(t *testing.T) {
	capacity := []int32{8, 30}
	for seed := range uint64(4) {
		random, m := rand.New(rand.NewPCG(seed, 2)), new(Track)
		m.Reset(capacity, 0, asm.Mode(seed%2))
		model := []seconds{slices.Repeat(capacity[:1], 60_000), slices.Repeat(capacity[1:], 60_000)}
		var now int32
		for step := range 3000 {
			if step%400 == 399 {
				now += random.Int32N(1500)
				copied := new(Track)
				copied.Copy(m, Forever)
				m = copied
				m.Advance(now)
			}
			needs := []Need{{Row: 0, Amount: 1 + random.Int32N(8)}, {Row: 1, Amount: 1 + random.Int32N(30)}}
			duration, want := 1+random.Int32N(20), now+random.Int32N(200)
			got := m.Gap(needs, duration, want)
			for last := int32(-1); last != want; {
				last, want = want, model[1].gap(needs[1].Amount, duration, model[0].gap(needs[0].Amount, duration, want))
			}
			span, idle := Span{now + random.Int32N(9000), now + 9000 + random.Int32N(50)}, int32(0)
			for _, s := range m.Idle(nil, span) {
				idle += s.Until - s.From
			}
			busy := slices.DeleteFunc(slices.Clone(model[0][span.From:span.Until]), func(free int32) bool { return free == capacity[0] })
			least := m.Times([]Need{{Row: 1, Amount: 1}}, span)
			if got != want || least != slices.Min(model[1][span.From:span.Until]) || int(span.Until-span.From-idle) != len(busy) {
				t.Fatalf("seed %d step %d: gap at %d, want %d; in %v the least is %d and %d s are idle", seed, step, got, want, span, least, idle)
			}
			m.Add(got, got+duration, needs, -1)
			if step%5 == 0 {
				m.Add(got, got+duration, needs, 1)
				continue
			}
			model[0].add(got, got+duration, -needs[0].Amount)
			model[1].add(got, got+duration, -needs[1].Amount)
		}
		if len(m.tiles) < 4 {
			t.Errorf("seed %d: only %d tiles", seed, len(m.tiles))
		}
	}
}

// A long track is judged a tile at a time by the bounds of its rows, and Times still looks at each step.
func TestLackingAgreesWithTimesOnALongTrack(t *testing.T) {
	var track Track
	track.Reset([]int32{1000, 1000}, 0, asm.Plain)
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(most int32) ([]Need, Span) {
		from := random.Int32N(20_000)
		return []Need{{Row: 0, Amount: 1 + random.Int32N(most)}, {Row: 1, Amount: 1 + random.Int32N(most)}}, Span{from, from + 1 + random.Int32N(5000)}
	}
	for range 600 {
		needs, span := draw(16)
		track.Add(span.From, span.Until, needs, -1)
	}
	lacked := 0
	for range 2000 {
		needs, span := draw(500)
		lacking := track.Lacking(needs, span)
		if lacking.Empty() != (track.Times(needs, span) > 0) {
			t.Fatalf("%v in %v: lacking in %v", needs, span, lacking)
		}
		if lacking.Empty() {
			continue
		}
		lacked++
		if before := (Span{span.From, lacking.From}); track.Times(needs, lacking) > 0 || !before.Empty() && track.Times(needs, before) == 0 {
			t.Fatalf("%v in %v: %v is not the first step that lacks them", needs, span, lacking)
		}
	}
	if lacked < 200 || lacked > 1800 || track.Steps() < 2*tileSteps {
		t.Errorf("%d queries lacked room, on %d steps", lacked, track.Steps())
	}
}
