// Package asm holds the hot loops. Each has an AVX2 routine, most have an AVX-512 one, and a plain Go twin gives the same
// result to the bit. The twins run on other processors, under the purego build tag, and in Plain mode.
package asm

//go:generate go run -C _gen . -out ../vector_amd64.s -stubs ../vector_amd64.go -pkg asm

// Mode chooses between the vector routines and their twins. The zero value is the fastest that the processor has.
type Mode uint8

// The modes.
const (
	Fastest Mode = iota
	Plain
	AVX2 // even where the processor has AVX-512
)

func (m Mode) avx2() bool { return m != Plain && hasAVX2 }

func (m Mode) avx512() bool { return m == Fastest && hasAVX512 }

// String names the widest instruction set that m runs on this processor.
func (m Mode) String() string {
	switch {
	case m.avx512():
		return "avx512"
	case m.avx2():
		return "avx2"
	}
	return "plain"
}
