// Package search has what all solvers take and return: a budget, a seed, the tuning, and why the search stopped.
//
// A search that is bounded by iterations alone gives the same answer for the same seed, whatever the number of
// workers, the cache size or the instruction set.
package search

import (
	"time"

	"github.com/gridsched/gridsched/kernel/cpu"
)

// Budget bounds a search. With both fields set, the first to run out stops it.
// With neither, the solver chooses a number of iterations that suits its input.
type Budget struct {
	Iterations int64 // each solver says what it counts; NoIterations asks for no search
	Time       time.Duration
}

// NoIterations is the budget that leaves a solver's first answer as it is.
const NoIterations = -1

// Options are the settings that all solvers share. The zero value is a good default.
type Options struct {
	Budget
	cpu.Tuning
	Seed uint64
	// Progress, if set, is called after each improvement, on the goroutine that called the solver.
	Progress func(Progress)
	// History, if set, is added to whenever the cost or the bound changes. Read it once the solver has returned.
	History *History
}

// History is the course of a search: the cost of its best answer, and its lower bound if it has one.
type History struct{ Costs, Bounds []Point }

// Point is a value, and when it was reached.
type Point struct {
	Elapsed time.Duration
	Value   float64
}

// Progress describes the best answer so far.
type Progress struct {
	Cost       float64
	Iterations int64
	Elapsed    time.Duration
}

// Reason says why a search stopped.
type Reason string

// The reasons.
const (
	IterationLimit Reason = "iterations"
	TimeLimit      Reason = "time"
	Cancelled      Reason = "cancelled"
	Converged      Reason = "converged" // the solver has nothing left to try
)

// Result is the part of an answer that all solvers share.
type Result struct {
	Progress
	InitialCost float64
	Stopped     Reason
}
