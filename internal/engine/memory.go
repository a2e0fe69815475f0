package engine

import "slices"

// Memory is the short-term memory of a tabu search: it forbids numbered attributes for a number of moves.
// The zero value is ready for Reset.
type Memory struct {
	until         []int64
	moves, latest int64 // latest is the greatest of until
}

// Reset allows everything, for attributes from 0 to n-1.
func (m *Memory) Reset(n int) {
	if n > len(m.until) {
		m.until = slices.Grow(m.until, n-len(m.until))[:n]
	}
	m.moves = max(m.moves, m.latest)
}

// Tick counts one move.
func (m *Memory) Tick() { m.moves++ }

// Forbid bars the attribute until tenure more moves have been counted.
func (m *Memory) Forbid(attribute, tenure int) {
	m.until[attribute] = m.moves + int64(tenure)
	m.latest = max(m.latest, m.until[attribute])
}

// Forbidden reports whether the attribute is barred. A solver takes such a move only if it beats the best answer.
func (m *Memory) Forbidden(attribute int) bool { return m.until[attribute] > m.moves }
