// Package cpu describes the processor, and sizes tiles and shards to it. Nothing here changes an answer, only speed.
package cpu

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/gridsched/gridsched/asm"
)

// Sizes that stand in where detection gives none, as on arm64 and under some hypervisors.
const (
	fallbackL1 = 32 << 10
	fallbackL2 = 256 << 10
)

// Pad keeps two workers' data off the same cache line, and off its prefetched neighbour.
type Pad [128]byte

// Info is what was detected. Cache sizes are in bytes; L3 is 0 where it is unknown.
type Info struct {
	Brand string `json:"brand"`
	SIMD  string `json:"simd"`
	Cores int    `json:"cores"` // usable: it follows GOMAXPROCS, affinity and container limits
	L1    int    `json:"l1"`
	L2    int    `json:"l2"`
	L3    int    `json:"l3"`
}

// Tuning overrides what was detected. The zero value uses every usable core, the vector routines and the real L2 size.
type Tuning struct {
	Workers int
	SIMD    asm.Mode
	L2      int // bytes
}

// Info describes the processor as t sees it.
func (t Tuning) Info() Info {
	return Info{
		Brand: cpuid.CPU.BrandName, SIMD: t.SIMD.String(), Cores: t.Cores(),
		L1: known(cpuid.CPU.Cache.L1D, fallbackL1), L2: t.l2(), L3: known(cpuid.CPU.Cache.L3, 0),
	}
}

// Cores is the number of workers to use.
func (t Tuning) Cores() int {
	if t.Workers > 0 {
		return t.Workers
	}
	return runtime.GOMAXPROCS(0)
}

// Tile is how many items of the given size, at least one, a worker should keep at hand.
// They fill half of L2, which leaves the rest for the data that streams past them.
func (t Tuning) Tile(itemBytes int) int { return max(1, t.l2()/2/max(1, itemBytes)) }

// Shards is how many workers should share tasks that each take about the given number of nanoseconds.
// Waking a worker costs tens of microseconds, so a small round stays on one. Those that are awake need far less.
func (t Tuning) Shards(tasks int, nanoseconds int64) int {
	const worthWaking, worthSharing = 200_000, 10_000 // nanoseconds of a round, and of each worker's part
	total := int64(tasks) * nanoseconds
	if total < worthWaking {
		return 1
	}
	return int(min(int64(tasks), total/worthSharing, int64(t.Cores())))
}

func (t Tuning) l2() int { return known(t.L2, known(cpuid.CPU.Cache.L2, fallbackL2)) }

func known(size, fallback int) int {
	if size > 0 {
		return size
	}
	return fallback
}
