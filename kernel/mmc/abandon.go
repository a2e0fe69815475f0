package mmc

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/gridsched/gridsched/asm"
)

// offeredWait is the wait that an arrival would have in an Erlang A queue if it never gave up. In mean patiences, and beside
// the chance that the servers are just full, its density at u is x × exp(y × (1 - exp(-u)) - x × u), where x is the capacity
// and y the arrival rate. Every figure is an integral of that, and none is a difference, so that none loses digits.
type offeredWait struct {
	mode, bend, fall float64 // the peak, and the exponent's curvature and downward slope there
	idle             float64 // the weight of not waiting at all, beside a peak of height 1
}

func newOfferedWait(q Queue, patience float64) offeredWait {
	load, spare := q.loads()
	servers, scale := float64(q.Servers), q.ServiceRate*patience
	// 1 / B - 1, from the queue with a server fewer
	var fewer float64
	if q.Servers-1 <= mostByRecurrence {
		fewer = asm.ErlangSum(servers-1, 1/load)
	} else {
		fewer = expandedInverseB(servers-1, load, spare-1)
	}
	o := offeredWait{bend: load * scale, fall: spare * scale, idle: fewer / (load * scale)}
	if spare < 0 {
		o.mode, o.bend, o.fall = math.Log1p(-spare/servers), servers*scale, 0
		o.idle *= math.Exp(-scale * deviance(servers, load, spare))
	}
	return o
}

// exponent is the logarithm of the density at a distance from the peak.
func (o offeredWait) exponent(d float64) float64 {
	const small, terms = 0.1, 12.0 // below the first, so many terms of the series leave out less than rounding does
	excess := math.Expm1(-d) + d
	if math.Abs(d) < small { // that would cancel
		excess = 0
		for k := terms; k > 2; k-- {
			excess = -d / k * (1 + excess)
		}
		excess = d * d / 2 * (1 + excess)
	}
	return -o.bend*excess - o.fall*d
}

// panelPoints is the order of the rule. A higher one allows wider panels, and takes longer for each.
const panelPoints = 12

// gauss is the rule for one panel, from 0 to 1. It is only read.
var gauss = func() (rule struct{ points, weights [panelPoints]float64 }) {
	quad.Legendre{}.FixedLocations(rule.points[:], rule.weights[:], 0, 1)
	return rule
}()

// integrate returns the weights of those between two offered waits who are served, and who give up. It goes outwards from
// the highest point, in panels over which the integrands change little.
func (o offeredWait) integrate(from, to float64) (served, lost float64) {
	const underflow = -745      // exp of less is 0
	const depth, change = 50, 3 // in the exponent: where the rest is lost in rounding, and about the most in one panel
	top := min(to, max(from, o.mode)) - o.mode
	cutoff := max(underflow, o.exponent(top)-depth)
	for _, end := range []float64{from - o.mode, to - o.mode} {
		for d := top; d != end && o.exponent(d) > cutoff+min(0, d); { // to the left, the served weigh more
			curvature := o.bend * math.Exp(-d)
			width := min(change/(math.Abs(o.bend*math.Expm1(-d)-o.fall)+math.Sqrt(curvature)), max(1, d/2))
			next := max(d-width, min(d+width, end))
			for i, point := range gauss.points {
				at := d + (next-d)*point
				weight := gauss.weights[i] * math.Abs(next-d) * math.Exp(o.exponent(at))
				served, lost = served+weight*math.Exp(-o.mode-at), lost-weight*math.Expm1(-o.mode-at)
			}
			if next == d {
				break
			}
			d = next
		}
	}
	return served, lost
}
