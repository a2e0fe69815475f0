package ceil

import (
	"math"
	"testing"
)

func TestDivEqualsTheCeiling(t *testing.T) {
	for a := -20; a <= 20; a++ {
		for b := 1; b <= 20; b++ {
			if got, want := Div(a, b), int(math.Ceil(float64(a)/float64(b))); got != want {
				t.Errorf("Div(%d, %d) is %d, want %d", a, b, got, want)
			}
		}
	}
}

func TestDivDoesNotOverflow(t *testing.T) {
	if got := Div[int32](math.MaxInt32, 2); got != 1<<30 {
		t.Errorf("got %d, want %d", got, 1<<30)
	}
}
