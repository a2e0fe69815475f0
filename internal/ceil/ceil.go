// Package ceil owns the division of whole numbers that rounds up.
package ceil

// Div is a / b rounded up, for b above 0. Unlike (a + b - 1) / b, it cannot overflow.
func Div[T int | int32 | int64](a, b T) T {
	if b == 1 { // usual where a node holds one share, and spares the division
		return a
	}
	if a%b > 0 {
		return a/b + 1
	}
	return a / b
}
