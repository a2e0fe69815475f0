package engine

import "math/rand/v2"

// Random is a seeded generator that can be held by value.
type Random struct{ source rand.PCG }

// NewRandom returns the generator of one logical task. Different tasks get unrelated streams.
func NewRandom(seed, task uint64) Random {
	const golden = 0x9e3779b97f4a7c15 // spreads neighbouring numbers over all bits
	return Random{*rand.NewPCG((seed+1)*golden, (task+1)*golden)}
}

// Below returns a number from 0 to n-1, for n below 2^32.
func (r *Random) Below(n int) int { return int(r.source.Uint64() >> 32 * uint64(n) >> 32) }

// Bits returns 64 random bits.
func (r *Random) Bits() uint64 { return r.source.Uint64() }

// Uniform returns a number from 0 to below 1.
func (r *Random) Uniform() float64 { return float64(r.source.Uint64()>>11) / (1 << 53) }
