// Package heap is a binary heap of numbered items in a flat array. Unlike container/heap, it does not allocate for
// each item or call through an interface.
package heap

import "math"

// FloatKey returns a key that sorts as the value does.
func FloatKey(value float64) int64 {
	size := int64(math.Float64bits(math.Abs(value)))
	if value < 0 {
		return -size
	}
	return size
}

// Entry is an item and its key.
type Entry struct {
	Key  int64
	Item int32
}

func (e Entry) less(other Entry) bool {
	return e.Key < other.Key || e.Key == other.Key && e.Item < other.Item
}

// Heap has the least key, and among equals the least item, at index 0. The zero value is empty.
type Heap []Entry

// Push adds an item.
func (h *Heap) Push(key int64, item int32) {
	e := Entry{key, item}
	*h = append(*h, e)
	entries, i := *h, len(*h)-1
	for ; i > 0 && e.less(entries[(i-1)/2]); i = (i - 1) / 2 {
		entries[i] = entries[(i-1)/2]
	}
	entries[i] = e
}

// Pop removes the least entry.
func (h *Heap) Pop() Entry {
	least, last := (*h)[0], (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	if len(*h) > 0 {
		h.Replace(last.Key, last.Item)
	}
	return least
}

// Replace removes the least entry and adds an item.
func (h Heap) Replace(key int64, item int32) {
	e, i := Entry{key, item}, 0
	for child := 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].less(h[child]) {
			child++
		}
		if !h[child].less(e) {
			break
		}
		h[i], i = h[child], child
	}
	h[i] = e
}
