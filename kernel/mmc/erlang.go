package mmc

import (
	"math"

	"github.com/gridsched/gridsched/asm"
)

// mostByRecurrence is the most servers for which the recurrence is used. Above it, the expansion is as exact.
const mostByRecurrence = 64

// lostInRounding is a term, beside a sum of 1, that a float64 no longer adds.
const lostInRounding = 1e-17

// inverseB is 1 over Erlang's B, which may be infinite.
func (q Queue) inverseB() float64 {
	load, spare := q.loads()
	if q.Servers <= mostByRecurrence {
		return asm.ErlangSum(float64(q.Servers), 1/load)
	}
	return expandedInverseB(float64(q.Servers), load, spare)
}

// expandedInverseB is Temme's uniform expansion of the incomplete gamma function, over the Poisson term.
func expandedInverseB(servers, load, spare float64) float64 {
	exponent := deviance(servers, load, spare)
	x := math.Copysign(math.Sqrt(exponent), -spare)
	eta := x * math.Sqrt(2/servers)
	if eta > 1 { // so overloaded that the terms of the sum itself fall by more than half each time
		sum := 1.0
		for k, term := servers, 1.0; term > lostInRounding; k-- {
			term *= k / load
			sum += term
		}
		return sum
	}
	// The series' coefficients follow from the last, two apart. Below -1 it is lost beside the other term.
	var series, next, afterNext float64
	for n, perServer := len(taylor)-2, 1/servers; n >= 0; n-- {
		next, afterNext = taylor[n+1]+float64(n+2)*perServer*afterNext, next
		series = series*max(-1, eta) + next
	}
	stirling := 1 + afterNext/servers // the gamma function over Stirling's formula
	return 1 + stirling*math.Sqrt(math.Pi/2*servers)*scaledErfc(x, exponent) + series
}

// taylor has the coefficients of η / μ in powers of η, where η² / 2 = μ - log(1 + μ). It is only read.
var taylor = func() (d [28]float64) {
	var mu [len(d) + 1]float64 // from μ μ' = η (1 + μ)
	mu[1], d[0] = 1, 1
	for n := 2; n < len(mu); n++ {
		mu[n] = mu[n-1]
		for k := 2; k < n; k++ {
			mu[n] -= float64(k) * mu[k] * mu[n+1-k]
		}
		mu[n] /= float64(n + 1)
		for k := 1; k < n; k++ {
			d[n-1] -= mu[k+1] * d[n-1-k]
		}
	}
	return d
}()

// deviance is servers × log(servers / load) - spare, without the cancellation.
func deviance(servers, load, spare float64) float64 {
	const seriesBelow = 0.5 // above it the series is slow, and the plain formula cancels little
	v := spare / (servers + load)
	if math.Abs(v) > seriesBelow {
		return servers*math.Log(servers/load) - spare
	}
	var sum float64
	for k, power := 3.0, v*v*v; math.Abs(power) > lostInRounding*v*v; k, power = k+2, power*v*v {
		sum += power / k
	}
	return spare*v + 2*servers*sum
}

// scaledErfc is exp(x²) × erfc(x), given x² more exactly than x.
func scaledErfc(x, square float64) float64 {
	const seriesFrom, lastFactor = 12, 23.0 // the asymptotic series needs more terms for a smaller x, and exp(x²) overflows for a large one
	if x < seriesFrom {
		return math.Exp(square) * math.Erfc(x)
	}
	sum := 1.0
	for k := lastFactor; k > 0; k -= 2 {
		sum = 1 - sum*k/(2*square)
	}
	return sum / (x * math.SqrtPi)
}
