package smooth

import "math"

// one is the softness in the graph's own units of time, which are thus the logarithms, times one, of sums over paths.
const one = 1024

// never is the length of no path. A sum of three still fits.
const never = math.MinInt64 / 4

// A table has an entry for each step of its argument, up to where the function is as good as 0.
const (
	stepBits = 3
	entries  = 1024
)

type lookupTable [entries]int16

// tabulate samples a function of a gap in the middle of each step.
func tabulate(f func(gap float64) float64) (t lookupTable) {
	for i := range entries - 1 {
		t[i] = int16(math.Round(one * f((float64(i)+0.5)*(1<<stepBits)/one)))
	}
	return t
}

func (t *lookupTable) at(gap int64) int64 { return int64(t[min(uint64(gap)>>stepBits, entries-1)]) }

// They are only read.
var (
	sums        = tabulate(func(gap float64) float64 { return math.Log1p(math.Exp(-gap)) })
	differences = tabulate(func(gap float64) float64 { return math.Log(-math.Expm1(-gap)) })
	// logistic has the quantiles of that distribution.
	logistic = func() (t lookupTable) {
		for i := range t {
			t[i] = int16(math.Round(one * math.Log((float64(i)+0.5)/(entries-0.5-float64(i)))))
		}
		return t
	}()
)

// soft is the soft maximum: the logarithm of the sum of two exponentials.
func soft(a, b int64) int64 {
	most := max(a, b)
	return most + sums.at(most-min(a, b))
}

// logarithm is that of a positive number.
func logarithm(x float64) int64 { return int64(math.Round(one * math.Log(x))) }
