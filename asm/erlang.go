package asm

// ErlangLanes is the most queues that ErlangSums takes side by side.
const ErlangLanes = 32

// ErlangSum is 1 over Erlang's B for a whole number of servers, given 1 over the offered load, which must be finite.
// It takes a step for each server.
func ErlangSum(servers, perLoad float64) float64 {
	sum := 1.0
	for k := 1.0; k <= servers; k++ {
		sum = 1 + float64(sum*float64(k*perLoad))
	}
	return sum
}

// ErlangSums sets each sum to the ErlangSum of its servers, which must be from 0 to 2^31, and its load.
func (m Mode) ErlangSums(sums, servers, perLoad []float64) {
	servers, perLoad = servers[:len(sums)], perLoad[:len(sums)]
	done := 0
	if whole := len(sums) - len(sums)%ErlangLanes; m.avx512() && whole > done {
		erlangSumsAVX512(sums[:whole], servers, perLoad)
		done = whole
	}
	if whole := len(sums) - len(sums)%(ErlangLanes/2); m.avx2() && whole > done {
		erlangSumsAVX2(sums[done:whole], servers[done:], perLoad[done:])
		done = whole
	}
	erlangSumsPlain(sums[done:], servers[done:], perLoad[done:])
}

func erlangSumsPlain(sums, servers, perLoad []float64) {
	for i := range sums {
		sums[i] = ErlangSum(servers[i], perLoad[i])
	}
}
