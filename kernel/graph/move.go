package graph

import "slices"

// Move takes an operation to an index on a machine. The index is the one that it has afterwards.
type Move struct {
	Op, Machine, Index int32
	// Estimate is the longest path through the operations that shift, if the heads and tails of the others stand.
	// From Trials, it is a cost.
	Estimate int64
}

// Apply makes a move and returns the one that undoes it. It refuses a move that would close a cycle.
// Ends and tails are stale until Refresh.
func (g *Graph) Apply(m Move) (undo Move, ok bool) {
	undo = Move{Op: m.Op, Machine: g.machine[m.Op], Index: g.index[m.Op]}
	next := m.Index
	if m.Machine == undo.Machine && m.Index >= undo.Index {
		next++
	}
	pred, succ := g.at(m.Machine, next-1), g.at(m.Machine, next)
	if pred == m.Op {
		return undo, true
	}
	oldPred, oldSucc := g.before[m.Op].machine, g.after[m.Op].machine
	g.splice(m.Op, pred, succ)
	from, to := g.rank[m.Op], g.rank[m.Op]
	ok = true
	switch {
	case g.rank[pred] > from:
		to = g.rank[pred]
		ok = g.overtake(g.before, m.Op, pred, 1)
	case succ != g.none && g.rank[succ] < from:
		from = g.rank[succ]
		ok = g.overtake(g.after, m.Op, succ, -1)
	}
	if !ok {
		g.splice(m.Op, oldPred, oldSucc)
		return undo, false
	}
	g.staleLo, g.staleHi = min(g.staleLo, from), max(g.staleHi, to+1)
	g.resequence(m)
	return undo, true
}

// splice takes op from between its machine neighbours and puts it between two others.
func (g *Graph) splice(op, pred, succ int32) {
	g.link(g.before[op].machine, g.after[op].machine)
	g.link(pred, op)
	g.link(op, succ)
}

// overtake repairs the order once op depends on other, along the links of s, although other is further on in the
// direction of step. Op and all between the two that depend on it go behind other. If other is among them, there is a
// cycle, and the order stays as it was.
func (g *Graph) overtake(s direction, op, other, step int32) bool {
	order, rank, marked := g.order, g.rank, g.marked
	from, end := rank[op], rank[other]+step
	shifted := append(g.shifted[:0], op)
	marked[op] = true
	for i := from + step; i != end; i += step {
		if n := &s[order[i]]; marked[n.job] || marked[n.machine] || g.Joined && g.followsMarked(order[i], step) {
			marked[order[i]], shifted = true, append(shifted, order[i])
		}
	}
	ok, at := !marked[other], from
	for i := from + step; ok && i != end; i += step {
		if stays := order[i]; !marked[stays] {
			order[at], rank[stays] = stays, at
			at += step
		}
	}
	for _, op := range shifted {
		marked[op] = false
		if ok {
			order[at], rank[op] = op, at
			at += step
		}
	}
	g.shifted = shifted
	return ok
}

func (g *Graph) resequence(m Move) {
	old, from := g.machine[m.Op], g.index[m.Op]
	if old == m.Machine {
		sequence, step := g.sequences[old], int32(1)
		if m.Index < from {
			step = -1
		}
		for i := from; i != m.Index; i += step {
			sequence[i] = sequence[i+step]
			g.index[sequence[i]] = i
		}
		sequence[m.Index], g.index[m.Op] = m.Op, m.Index
		return
	}
	g.sequences[old] = slices.Delete(g.sequences[old], int(from), int(from)+1)
	g.sequences[m.Machine] = slices.Insert(g.sequences[m.Machine], int(m.Index), m.Op)
	g.number(old, from)
	g.number(m.Machine, m.Index)
	g.machine[m.Op] = m.Machine
	g.visit(m.Machine)
	g.setDuration(m.Op, g.Duration(m.Op, m.Machine))
}

func (g *Graph) number(machine, from int32) {
	for i, op := range g.sequences[machine][from:] {
		g.index[op] = from + int32(i)
	}
}
