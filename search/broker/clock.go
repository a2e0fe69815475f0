package broker

import "github.com/gridsched/gridsched/kernel/heap"

// second is that many of the clock's units.
const second = 1000

// clock runs what is to happen in order of time. The simulator's instants are whole seconds, and messages are quicker.
type clock struct {
	now     int64
	events  heap.Heap // of positions in actions
	actions slots[func()]
}

// after runs an action at once if there is no delay, so that one job is placed before the next is looked at.
func (c *clock) after(delay int64, action func()) {
	if delay == 0 {
		action()
		return
	}
	c.at(c.now+delay, action)
}

func (c *clock) at(time int64, action func()) {
	c.events.Push(time, c.actions.put(action))
}

func (c *clock) runUntil(time int64) {
	for len(c.events) > 0 && c.events[0].Key <= time {
		e := c.events.Pop()
		c.now = e.Key
		c.actions.take(e.Item)()
	}
	c.now = max(c.now, time)
}

// mailbox delays messages of one kind. Unlike a closure for each, it allocates only while their number grows.
type mailbox[T any] struct {
	clock   *clock
	receive func(T)
	spare   []*envelope[T]
}

type envelope[T any] struct {
	message T
	open    func()
}

func newMailbox[T any](c *clock, receive func(T)) *mailbox[T] {
	return &mailbox[T]{clock: c, receive: receive}
}

func (m *mailbox[T]) post(delay int64, message T) {
	if delay == 0 {
		m.receive(message)
		return
	}
	if len(m.spare) == 0 {
		e := new(envelope[T])
		e.open = func() {
			m.spare = append(m.spare, e)
			m.receive(e.message)
		}
		m.spare = append(m.spare, e)
	}
	e := m.spare[len(m.spare)-1]
	m.spare, e.message = m.spare[:len(m.spare)-1], message
	m.clock.at(m.clock.now+delay, e.open)
}

// slots keeps values at numbered positions, for a heap to refer to.
type slots[T any] struct {
	values []T
	vacant []int32
}

func (s *slots[T]) put(value T) (position int32) {
	if len(s.vacant) == 0 {
		s.values = append(s.values, value)
		return int32(len(s.values) - 1)
	}
	position = s.vacant[len(s.vacant)-1]
	s.vacant, s.values[position] = s.vacant[:len(s.vacant)-1], value
	return position
}

func (s *slots[T]) take(position int32) T {
	s.vacant = append(s.vacant, position)
	return s.values[position]
}
