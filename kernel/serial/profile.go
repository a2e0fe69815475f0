package serial

import "slices"

// resourceProfile is what a second resource has free over time.
type resourceProfile struct {
	steps  []resourceStep // each lasts until the next
	latest int64          // the latest start that has been booked, fixed ones aside
}

type resourceStep struct {
	from  int64
	free  int32
	ender int32 // an operation that ends as it begins, or None
}

// find returns the step that holds an instant. Most are near the end.
func (p *resourceProfile) find(time int64) int {
	const growth = 4 // of the span; a faster one gets far back in fewer steps, and leaves more to halve
	hi, span := len(p.steps), 2
	lo := max(0, hi-span)
	for ; p.steps[lo].from > time; span *= growth {
		hi, lo = lo, max(0, lo-span)
	}
	for hi-lo > 1 {
		if middle := (lo + hi) / 2; p.steps[middle].from <= time {
			lo = middle
		} else {
			hi = middle
		}
	}
	return lo
}

// obstacle returns the step that follows the last one with too little free between two times, or nil if there is none.
func (p *resourceProfile) obstacle(start, end int64, amount int32) *resourceStep {
	for i := p.find(end - 1); i >= 0; i-- {
		if p.steps[i].free < amount {
			return &p.steps[i+1]
		}
		if p.steps[i].from <= start {
			break
		}
	}
	return nil
}

// split makes a step begin at a time, and returns it.
func (p *resourceProfile) split(time int64) int {
	i := p.find(time)
	if p.steps[i].from == time {
		return i
	}
	p.steps = slices.Insert(p.steps, i+1, resourceStep{time, p.steps[i].free, None})
	return i + 1
}

func (p *resourceProfile) book(op int32, start, end int64, amount int32) {
	first := p.split(start)
	last := p.split(end)
	for i := first; i < last; i++ {
		p.steps[i].free -= amount
	}
	p.steps[last].ender = op
}
