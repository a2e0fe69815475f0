package nodeset

import (
	"math/bits"
)

type bitset []uint64

func (s bitset) set(i int32, on bool) { s[i/64] = s[i/64]&^(1<<(i%64)) | uint64(byteOf(on))<<(i%64) }

// next returns the first member from i on, or -1.
func (s bitset) next(i int32) int32 {
	for word, skip := int(i/64), i%64; word < len(s); word, skip = word+1, 0 {
		if rest := s[word] >> skip; rest != 0 {
			return int32(word)*64 + skip + int32(bits.TrailingZeros64(rest))
		}
	}
	return -1
}
