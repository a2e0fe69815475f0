package broker

import (
	"math"

	"github.com/gridsched/gridsched/schedule/federation"
)

// cashier keeps the accounts. When a job is sold, the charge for its whole estimate is held back from its user's budget.
// When it ends, it pays for the time that it ran.
type cashier struct {
	federation.Accounts
	f    *Federation
	list []float64 // each site's own price
	held map[int32]heldFunds
}

// heldFunds is what a user's unfinished jobs may yet cost.
type heldFunds struct {
	amount float64
	jobs   int
}

func newTill(f *Federation) *cashier {
	c := &cashier{f: f, list: f.options.Prices, held: map[int32]heldFunds{}}
	c.Paid, c.Earned = map[int32]float64{}, make([]float64, len(f.clusters))
	for site := 0; f.options.Prices == nil && site < len(f.clusters); site++ {
		c.list = append(c.list, f.clusters[site].Speed)
	}
	f.cashier = c
	return c
}

// quote is the most that a job costs at a site, at a rate.
func (c *cashier) quote(job Job, site int, rate float64) float64 {
	return federation.Charge(rate, job.Procs, c.f.clusters[site].Duration(job.Estimate))
}

// funds is what a job's user can still spend.
func (c *cashier) funds(job Job) float64 {
	budget := c.f.options.Budget(job.User)
	if math.IsInf(budget, 1) {
		return budget
	}
	return max(0, budget-c.Paid[job.User]-c.held[job.User].amount)
}

// sell agrees on a rate for a job.
func (c *cashier) sell(job Job, site int, rate float64) {
	c.Rate[job.ID] = rate
	c.hold(job, site, 1)
}

// hold keeps a job's quote back from a budget or, with a sign of -1, frees it.
func (c *cashier) hold(job Job, site, sign int) {
	if math.IsInf(c.f.options.Budget(job.User), 1) {
		return
	}
	h := c.held[job.User]
	h = heldFunds{max(0, h.amount+float64(float64(sign)*c.quote(job, site, c.Rate[job.ID]))), h.jobs + sign}
	if h.jobs == 0 { // so that no rounding error stays behind
		h.amount = 0
	}
	c.held[job.User] = h
}

// open and settle do nothing if there is no cashier.
func (c *cashier) open(job Job) {
	for c != nil && len(c.Rate) <= int(job.ID) {
		c.Rate = append(c.Rate, 0)
	}
}

func (c *cashier) settle(job Job, site int, ran int64) {
	if c == nil {
		return
	}
	c.hold(job, site, -1)
	amount := federation.Charge(c.Rate[job.ID], job.Procs, min(ran, c.f.clusters[site].Duration(job.Estimate)))
	c.Paid[job.User] += amount
	c.Earned[site] += amount
}
