package heap

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEntriesLeaveByKeyAndThenByItem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var h Heap
	var want []Entry
	for range 5000 {
		e := Entry{random.Int64N(40) - 20, random.Int32N(10)}
		switch action := random.IntN(4); {
		case action < 2 || len(h) == 0:
			h.Push(e.Key, e.Item)
			want = append(want, e)
		case action == 2:
			h.Replace(e.Key, e.Item)
			want[0] = e
		default:
			if got := h.Pop(); got != want[0] {
				t.Fatalf("got %v, want %v", got, want[0])
			}
			want = want[1:]
		}
		slices.SortFunc(want, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Item, b.Item)) })
	}
}
