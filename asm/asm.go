// Package asm holds the hot loops. Each has an AVX2 routine and a plain Go twin that gives the same result to the bit.
// The twins run on other processors, under the purego build tag, and in Plain mode.
package asm

//go:generate go run -C _gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg asm

// Mode chooses between the vector routines and their twins. The zero value is the fastest that the processor has.
type Mode uint8

// The modes.
const (
	Fastest Mode = iota
	Plain
)

func (m Mode) vector() bool { return m == Fastest && hasAVX2 }

// String names the instruction set that m runs on this processor.
func (m Mode) String() string {
	if m.vector() {
		return "avx2"
	}
	return "plain"
}
