package timeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/asm"
)

// seconds is the obvious ledger: the free processors in each second. Its last second lasts for ever.
type seconds []int32

func (s seconds) add(start, stop, amount int32) {
	for i := start; i < stop; i++ {
		s[i] += amount
	}
}

func (s seconds) gap(procs, duration, from int32) int32 {
	for i := from; i < from+duration; i++ {
		if s[min(int(i), len(s)-1)] < procs {
			from = i + 1
		}
	}
	return from
}

// Bookings come and go in numbers that make the ledger split, merge and drop tiles.
func TestLedgerEqualsSecondBySecond(t *testing.T) {
	const procs = 40
	type booking struct{ start, stop, procs int32 }
	for seed := range uint64(6) {
		random, mode := rand.New(rand.NewPCG(seed, 1)), asm.Mode(seed%2)
		ledger, model := newLedger(procs, mode), seconds(slices.Repeat([]int32{procs}, 200_000))
		var booked []booking
		var now int32
		var mostTiles int
		for step := range 6000 {
			switch draining := step/1500%2 == 1; {
			case step%500 == 499:
				now += random.Int32N(2000)
				ledger.Advance(now)
			case len(booked) > 0 && (random.IntN(10) == 0) != draining:
				i := random.IntN(len(booked))
				b := booked[i]
				booked = slices.Delete(booked, i, i+1)
				ledger.Add(b.start, b.stop, b.procs)
				model.add(b.start, b.stop, b.procs)
			default:
				width, duration, from := 1+random.Int32N(procs), 1+random.Int32N(30), now+random.Int32N(300)
				if step%20 == 0 {
					width, duration = 1, 1+random.Int32N(3000)
				}
				start := ledger.Gap(width, duration, from)
				if want := model.gap(width, duration, from); start != want {
					t.Fatalf("seed %d step %d: gap at %d, want %d", seed, step, start, want)
				}
				ledger.Add(start, start+duration, -width)
				booked = append(booked, booking{start, start + duration, width})
				model.add(start, start+duration, -width)
			}
			mostTiles = max(mostTiles, len(ledger.tiles))
			if step%50 == 0 {
				checkQueries(t, ledger, model, now, 1+random.Int32N(procs))
			}
		}
		if mostTiles < 4 {
			t.Errorf("seed %d: the ledger never had more than %d tiles", seed, mostTiles)
		}
	}
}

func newLedger(amount int32, simd asm.Mode) *Ledger {
	l := new(Ledger)
	l.Reset(amount, 0, simd)
	return l
}

func checkQueries(t *testing.T, ledger *Ledger, model seconds, now, procs int32) {
	t.Helper()
	span := Span{now + procs, now + 100*procs}
	wantTime, wantFree := int32(Forever), int32(0)
	if i := slices.IndexFunc(model[span.From:span.Until], func(free int32) bool { return free < procs }); i >= 0 {
		wantTime, wantFree = span.From+int32(i), model[int(span.From)+i]
	}
	if step := ledger.NextBelow(procs, span); step.From != wantTime || step.Free != wantFree {
		t.Fatalf("the first step below %d is %+v, want %d free at %d", procs, step, wantFree, wantTime)
	}
	if least := ledger.Least(span); least != slices.Min(model[span.From:span.Until]) {
		t.Fatalf("the least in %v is %d, want %d", span, least, slices.Min(model[span.From:span.Until]))
	}
	var whole Ledger
	whole.Copy(ledger, Span{Until: Forever})
	if start := whole.Gap(procs, 20, now); start != model.gap(procs, 20, now) {
		t.Fatalf("the copy has a gap at %d, want %d", start, model.gap(procs, 20, now))
	}
}

func TestNothingEndsPastForever(t *testing.T) {
	ledger := newLedger(1, asm.Fastest)
	ledger.Add(0, Forever-10, -1)
	if start := ledger.Gap(1, 10, 0); start != Forever-10 {
		t.Errorf("the last gap is at %d", start)
	}
	if ledger.Gap(1, 11, 0) != asm.NoGap {
		t.Error("a gap runs past Forever")
	}
}

func TestFillDoesNotAllocate(t *testing.T) {
	base, scratch := newLedger(8, asm.Fastest), new(Ledger)
	procs, latest, starts := slices.Repeat([]int32{3, 5, 7}, 100), slices.Repeat([]int32{Forever}, 300), make([]int32, 300)
	if n := testing.AllocsPerRun(10, func() {
		scratch.Copy(base, Span{Until: Forever})
		scratch.Fill(procs, procs, latest, starts)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func ExampleLedger() {
	var ledger Ledger
	ledger.Reset(8, 0, asm.Fastest)
	ledger.Add(0, 100, -6)   // six processors are busy now
	ledger.Add(100, 200, -8) // and then all eight
	fmt.Println(ledger.Gap(2, 100, 0), ledger.Gap(2, 101, 0))
	// Output: 0 200
}
