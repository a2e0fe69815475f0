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

// Bookings come and go in numbers that make the ledger split, merge and drop tiles, and shift its origin.
func TestLedgerEqualsSecondBySecond(t *testing.T) {
	const procs = 40
	type booking struct{ start, stop, procs int32 }
	for seed := range uint64(6) {
		random, mode := rand.New(rand.NewPCG(seed, 1)), asm.Mode(seed%2)
		ledger, model := NewLedger(procs, mode), seconds(slices.Repeat([]int32{procs}, 200_000))
		var booked []booking
		var now, origin int32
		var mostTiles int
		for step := range 6000 {
			switch draining := step/1500%2 == 1; {
			case step%500 == 499:
				now += random.Int32N(2000)
				if ledger.Advance(now - origin); random.IntN(2) == 0 {
					ledger.Shift()
					origin = now
				}
			case len(booked) > 0 && (random.IntN(10) == 0) != draining:
				i := random.IntN(len(booked))
				b := booked[i]
				booked = slices.Delete(booked, i, i+1)
				ledger.Add(b.start-origin, b.stop-origin, b.procs)
				model.add(b.start, b.stop, b.procs)
			default:
				width, duration, from := 1+random.Int32N(procs), 1+random.Int32N(30), now+random.Int32N(300)
				if step%20 == 0 {
					width, duration = 1, 1+random.Int32N(3000)
				}
				start, found := ledger.Gap(width, duration, from-origin)
				if want := model.gap(width, duration, from); !found || start+origin != want {
					t.Fatalf("seed %d step %d: gap at %d (%v), want %d", seed, step, start+origin, found, want)
				}
				ledger.Add(start, start+duration, -width)
				booked = append(booked, booking{start + origin, start + origin + duration, width})
				model.add(start+origin, start+origin+duration, -width)
			}
			mostTiles = max(mostTiles, len(ledger.tiles))
			if step%50 == 0 {
				checkQueries(t, ledger, model[origin:], now-origin, 1+random.Int32N(procs))
			}
		}
		if mostTiles < 4 {
			t.Errorf("seed %d: the ledger never had more than %d tiles", seed, mostTiles)
		}
	}
}

func checkQueries(t *testing.T, ledger *Ledger, model seconds, now, procs int32) {
	t.Helper()
	wantTime, wantFree := int32(Forever), int32(0)
	if i := slices.IndexFunc(model[now:], func(free int32) bool { return free < procs }); i >= 0 {
		wantTime, wantFree = now+int32(i), model[int(now)+i]
	}
	if time, free := ledger.Shortage(procs); time != wantTime || free != wantFree {
		t.Fatalf("shortage of %d at %d with %d free, want %d with %d", procs, time, free, wantTime, wantFree)
	}
	var whole Timeline
	ledger.CopyTo(&whole, Forever)
	if start, _ := whole.Gap(procs, 20, now); start != model.gap(procs, 20, now) {
		t.Fatalf("the copy has a gap at %d, want %d", start, model.gap(procs, 20, now))
	}
}

func TestNothingEndsPastForever(t *testing.T) {
	ledger := NewLedger(1, asm.Fastest)
	ledger.Add(0, Forever-10, -1)
	if start, found := ledger.Gap(1, 10, 0); !found || start != Forever-10 {
		t.Errorf("the last gap is at %d (%v)", start, found)
	}
	if _, found := ledger.Gap(1, 11, 0); found {
		t.Error("a gap runs past Forever")
	}
}

func TestFillDoesNotAllocate(t *testing.T) {
	var base, scratch Timeline
	NewLedger(8, asm.Fastest).CopyTo(&base, Forever)
	procs, latest, starts := slices.Repeat([]int32{3, 5, 7}, 100), slices.Repeat([]int32{Forever}, 300), make([]int32, 300)
	if n := testing.AllocsPerRun(10, func() {
		scratch.Copy(&base)
		scratch.Fill(procs, procs, latest, starts)
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func ExampleLedger() {
	ledger := NewLedger(8, asm.Fastest)
	ledger.Add(0, 100, -6)   // six processors are busy now
	ledger.Add(100, 200, -8) // and then all eight
	fmt.Println(ledger.Gap(2, 100, 0))
	fmt.Println(ledger.Gap(2, 101, 0))
	// Output:
	// 0 true
	// 200 true
}
