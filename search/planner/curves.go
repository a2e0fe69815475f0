package planner

import (
	"slices"

	"github.com/gridsched/gridsched/asm"
)

// costTerms shape the cost of one job's start, as asm.Curves describes.
type costTerms struct{ age, weight, pace, tail float32 }

func (t costTerms) scaled(c *curve) costTerms {
	return costTerms{t.age, t.weight * c.scale, t.pace, t.tail * c.scaleRoot}
}

// curves holds the terms of a sequence's jobs.
type curves struct{ asm.Curves }

func (c *curves) reset(now int32) {
	c.Curves = asm.Curves{Now: now, Ages: c.Ages[:0], Weights: c.Weights[:0], Paces: c.Paces[:0], Tails: c.Tails[:0]}
}

func (c *curves) append(t costTerms) {
	c.Ages, c.Weights = append(c.Ages, t.age), append(c.Weights, t.weight)
	c.Paces, c.Tails = append(c.Paces, t.pace), append(c.Tails, t.tail)
}

// take removes a job and returns its terms.
func (c *curves) take(i int) costTerms {
	t := costTerms{c.Ages[i], c.Weights[i], c.Paces[i], c.Tails[i]}
	c.Ages, c.Weights = slices.Delete(c.Ages, i, i+1), slices.Delete(c.Weights, i, i+1)
	c.Paces, c.Tails = slices.Delete(c.Paces, i, i+1), slices.Delete(c.Tails, i, i+1)
	return t
}

func (c *curves) move(from, to int) {
	shift(c.Ages, from, to)
	shift(c.Weights, from, to)
	shift(c.Paces, from, to)
	shift(c.Tails, from, to)
}
