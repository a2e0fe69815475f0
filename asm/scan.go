package asm

// FirstFit returns the index of the first job that is at most narrow processors wide,
// or at most wide processors wide and short seconds long. It returns len(procs) if there is none.
func (m Mode) FirstFit(procs, durations []int32, narrow, wide, short int32) int {
	durations = durations[:len(procs)]
	switch {
	case m.avx512() && len(procs) > 0: // a masked load from a nil slice costs hundreds of cycles
		return firstFitAVX512(procs, durations, narrow, wide, short)
	case m.avx2() && len(procs) > 0:
		return firstFitAVX2(procs, durations, narrow, wide, short)
	}
	return firstFitPlain(procs, durations, narrow, wide, short)
}

func firstFitPlain(procs, durations []int32, narrow, wide, short int32) int {
	durations = durations[:len(procs)]
	for i, width := range procs {
		if width <= narrow || width <= wide && durations[i] <= short {
			return i
		}
	}
	return len(procs)
}

// Add adds amount to every value.
func (m Mode) Add(values []int32, amount int32) {
	switch {
	case m.avx512():
		addAVX512(values, amount)
	case m.avx2():
		addAVX2(values, amount)
	default:
		addPlain(values, amount)
	}
}

func addPlain(values []int32, amount int32) {
	for i := range values {
		values[i] += amount
	}
}

// Bounds returns the least and the greatest of one or more values.
func (m Mode) Bounds(values []int32) (least, most int32) {
	_ = values[0]
	switch {
	case m.avx512():
		return boundsAVX512(values)
	case m.avx2():
		return boundsAVX2(values)
	}
	return boundsPlain(values)
}

func boundsPlain(values []int32) (least, most int32) {
	least, most = values[0], values[0]
	for _, value := range values {
		least, most = min(least, value), max(most, value)
	}
	return least, most
}
