package smooth

// setups are those on either side of an operation, and the one between its neighbours without it.
type setups struct{ before, after, without int64 }

func (s setups) added() int64 { return s.before + s.after - s.without }

// between is the setup between two classes that follow each other as seen from a direction.
func (g *Graph) between(in *direction, machine int32, first, second setupClass) int64 {
	if in.backward {
		first, second = second, first
	}
	return g.scaledOn(machine, second.setup+g.Changeover(machine, first.family, second.family))
}

// setupOf is the one that a sweep passes just before op.
func (g *Graph) setupOf(in *direction, op int32) int64 {
	if g.setupClasses == nil {
		return 0
	}
	return g.between(in, g.tasks[op].machine, g.setupClasses[in.vertices[op].machine], g.setupClasses[op])
}

func (g *Graph) setupsAround(in *direction, machine, pred int32, own setupClass, succ int32) setups {
	return setups{g.between(in, machine, g.setupClasses[pred], own), g.between(in, machine, own, g.setupClasses[succ]), g.between(in, machine, g.setupClasses[pred], g.setupClasses[succ])}
}

// gainsWithSetups is gainsBySwap where the setups change with the order. Each pair of a way in and a way out is
// compared by itself, so that what the orders share is again left out.
func (g *Graph) gainsWithSetups(in *direction, tails []vertex, u, v int32) bool {
	heads, machine := in.vertices, g.tasks[u].machine
	pred, succ := heads[u].machine, tails[v].machine
	setup := func(first, second int32) int64 {
		return g.between(in, machine, g.setupClasses[first], g.setupClasses[second])
	}
	uTakes, vTakes := g.tasks[u].duration, g.tasks[v].duration
	uFirst, vFirst := uTakes+setup(u, v)+vTakes, vTakes+setup(v, u)+uTakes
	toU, toV, fromU, fromV := setup(pred, u), setup(pred, v), setup(u, succ), setup(v, succ)
	enter, leave, uReady, vReady := heads[pred].reach, tails[succ].reach, heads[u].ready, heads[v].ready

	longer, shorter := vReady+vFirst+tails[u].ready, uReady+uFirst+tails[v].ready
	compare := func(ends, before, after int64) {
		if after > before {
			longer = soft(longer, ends+after+differences.at(after-before))
		} else if after < before {
			shorter = soft(shorter, ends+before+differences.at(before-after))
		}
	}
	compare(enter+leave, toU+uFirst+fromV, toV+vFirst+fromU)
	compare(enter+tails[u].ready, toU+uTakes, toV+vFirst)
	compare(enter+tails[v].ready, toU+uFirst, toV+vTakes)
	compare(uReady+leave, uFirst+fromV, uTakes+fromU)
	compare(vReady+leave, vTakes+fromV, vFirst+fromU)
	return g.gains(longer - shorter)
}
