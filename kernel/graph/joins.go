package graph

import "slices"

// In a Joined shop an operation may follow several. Its job link then leads to the one that ends last, so paths and
// estimates work as in a chain. They can miss a cycle, which Apply still refuses.

// refreshJoined updates one direction for the given operations, in order.
func (g *Graph) refreshJoined(s direction, arcs *Arcs, ops []int32, backward bool) {
	for i := range ops {
		op := ops[i]
		if backward {
			op = ops[len(ops)-1-i]
		}
		link := int32(g.Len()) + g.Job[op] // its release, or the end of time
		for _, other := range arcs.Of(op) {
			if s[other].reach >= s[link].reach {
				link = other
			}
		}
		s[op].job = link
		update(&s[0], op)
	}
}

// followsMarked reports whether op has an arc from a marked operation, in the direction of step.
func (g *Graph) followsMarked(op, step int32) bool {
	arcs := &g.Before
	if step < 0 {
		arcs = &g.After
	}
	return slices.ContainsFunc(arcs.Of(op), func(other int32) bool { return g.marked[other] })
}
