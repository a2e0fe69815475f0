package sequencer

import (
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// The memory holds hashes of "a goes before b" and of "a is on machine m". A clash forbids a move for nothing, and is rare.
const (
	attributeBits = 14
	attributes    = 1 << attributeBits
)

// A tenure is its least value plus a random part. Shorter and longer ones did no better.
const (
	orderTenure, orderSpread       = 3, 12
	machineTenure, machineSpread   = 10, 12
	weightedTenure, weightedSpread = 2, 6 // of an order; these objectives see only a sample of their moves
)

func precedes(a, b int32) int {
	const golden = 0x9e3779b97f4a7c15
	hash := (uint64(a)<<32 | uint64(uint32(b))) * golden
	return int((hash ^ hash>>32) * golden >> (64 - attributeBits))
}

func isOn(op, machine int32) int { return precedes(op, -1-machine) }

// passed returns the operations that a move within a machine passes, and whether it goes forward.
func (w *walker) passed(m *graph.Move, index int32) (ops []int32, forward bool) {
	if m.Index > index {
		return w.Sequence(m.Machine)[index+1 : m.Index+1], true
	}
	return w.Sequence(m.Machine)[m.Index:index], false
}

// isForbidden reports whether a move would restore an order or an assignment that a recent one gave up.
func (w *walker) isForbidden(m *graph.Move) bool {
	machine, index := w.Place(m.Op)
	if machine != m.Machine {
		return w.memory.Forbidden(isOn(m.Op, m.Machine))
	}
	ops, forward := w.passed(m, index)
	for _, op := range ops {
		if forward && w.memory.Forbidden(precedes(op, m.Op)) || !forward && w.memory.Forbidden(precedes(m.Op, op)) {
			return true
		}
	}
	return false
}

func (w *walker) forbidReturn(m graph.Move) {
	machine, index := w.Place(m.Op)
	if machine != m.Machine {
		w.memory.Forbid(isOn(m.Op, machine), machineTenure+w.random.Below(machineSpread))
		return
	}
	tenure := orderTenure + w.random.Below(orderSpread)
	if w.Objective != shop.Makespan {
		tenure = weightedTenure + w.random.Below(weightedSpread)
	}
	ops, forward := w.passed(&m, index)
	for _, op := range ops {
		if forward {
			w.memory.Forbid(precedes(m.Op, op), tenure)
		} else {
			w.memory.Forbid(precedes(op, m.Op), tenure)
		}
	}
}
