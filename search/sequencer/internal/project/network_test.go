package project

import (
	"slices"
	"strconv"
	"testing"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/kernel/serial"
	"github.com/gridsched/gridsched/schedule/shop"
)

// The projects take from one word to three. Lists come from every operator, and the decoder is the booker's plain twin.
func TestABookerTimesAListAsTheDecoderDoesAndJustifyingNeverLengthensIt(t *testing.T) {
	random := engine.NewRandom(1, 0)
	for resources := 1; resources < 16; resources++ {
		var builder shop.Builder
		for r := range resources {
			builder.Resource(strconv.Itoa(r), 1023)
		}
		for a := range 30 {
			builder.Job(strconv.Itoa(a)).Release(int64(random.Below(3))).Task(int64(random.Below(6)))
			if a > 3 {
				builder.After(strconv.Itoa(random.Below(a)))
			}
			for r := random.Below(2); r < resources; r += 1 + random.Below(4) {
				builder.Needs(strconv.Itoa(r), 1+random.Below(1023))
			}
		}
		p, _ := builder.Build()
		s, err := graph.NewShop(p, shop.Makespan)
		if err != nil {
			t.Fatal(err)
		}
		pins, _ := serial.Pin(s)
		b, decoder := newNetwork(s).newBreeder(), serial.NewDecoder(pins)
		n := len(b.durations)
		b.random = &random
		own, mate, m := make([]int32, n), make([]int32, n), member{lists: [2][]int32{make([]int32, n), make([]int32, n)}, places: make([]int32, n)}
		for range 20 {
			b.draw(own, forward)
			b.draw(mate, forward)
			b.cross(m.lists[forward], own, mate)
			b.shift(m.lists[forward], forward)
			makespan := b.book(m.lists[forward], forward, own)
			order := slices.DeleteFunc(slices.Clone(m.lists[forward]), func(a int32) bool { return int(a) >= s.Len() })
			if want := decoder.Decode(graph.Solution{Order: order, Machine: graph.Identity(s.Len())}); makespan != want || !slices.Equal(b.ends[:s.Len()], decoder.End) {
				t.Fatalf("got %v, want %v", b.ends, decoder.End)
			}
			b.justify(&m, forward)
			if m.makespan > makespan || b.book(m.lists[forward], forward, own) > m.makespan {
				t.Fatalf("%d became %d", makespan, m.makespan)
			}
		}
	}
}
