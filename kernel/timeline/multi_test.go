package timeline

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/asm"
)

func TestMultiEqualsSecondBySecond(t *testing.T) {
	capacity := []int32{8, 30}
	for seed := range uint64(4) {
		random, m := rand.New(rand.NewPCG(seed, 2)), NewMulti(capacity, asm.Mode(seed%2))
		model := []seconds{slices.Repeat(capacity[:1], 60_000), slices.Repeat(capacity[1:], 60_000)}
		var now, origin int32
		for step := range 3000 {
			if step%400 == 399 {
				now += random.Int32N(1500)
				m = m.Clone()
				if m.Advance(now - origin); step%800 == 399 {
					m.Shift(capacity)
					origin = now
				}
			}
			needs := []Need{{Row: 0, Amount: 1 + random.Int32N(8)}, {Row: 1, Amount: 1 + random.Int32N(30)}}
			duration, want := 1+random.Int32N(20), now+random.Int32N(200)
			got := origin + m.Gap(needs, duration, want-origin)
			for last := int32(-1); last != want; {
				last, want = want, model[1].gap(needs[1].Amount, duration, model[0].gap(needs[0].Amount, duration, want))
			}
			from, to := now+random.Int32N(9000), now+9000+random.Int32N(50)
			if least := m.Least(1, from-origin, to-origin); got != want || least != slices.Min(model[1][from:to]) {
				t.Fatalf("seed %d step %d: gap at %d, want %d; least %d, want %d", seed, step, got, want, least, slices.Min(model[1][from:to]))
			}
			if m.Add(got-origin, got-origin+duration, needs, -1); step%5 == 0 {
				m.Add(got-origin, got-origin+duration, needs, 1)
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
