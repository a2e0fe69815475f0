package dispatch

import (
	"github.com/gridsched/gridsched/kernel/heap"
)

// crew is a second resource.
type crew struct {
	idle int32
	busy heap.Heap // amounts, by the time at which they come back
}

// has reports whether an amount is idle at a time, which is never earlier than the last.
func (c *crew) has(amount int32, now int64) bool {
	for len(c.busy) > 0 && c.busy[0].Key <= now {
		c.idle += c.busy.Pop().Item
	}
	return c.idle >= amount
}

// gather waits for an amount from some time on, and returns until when.
func (c *crew) gather(amount int32, from int64) int64 {
	for c.idle < amount {
		back := c.busy.Pop()
		c.idle, from = c.idle+back.Item, max(from, back.Key)
	}
	return from
}

// hold takes an amount that has been gathered.
func (c *crew) hold(amount int32, until int64) {
	c.idle -= amount
	c.busy.Push(until, amount)
}
