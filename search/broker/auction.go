package broker

import "math"

// Auctions lists the formats. Sites bid for a job, so the lowest bid wins.
func Auctions() []string { return []string{"vickrey", "english", "dutch", "first-price"} }

// tick is the factor between two prices that an auctioneer calls.
const tick = 1.01

// Award runs one of Auctions, given the least that each bidder would take, and the most that the buyer can pay. It returns
// the winner, who is the first among equals, and the price; or -1 if all want more. There must be two bidders or more.
//
//   - vickrey: bids are sealed, and the winner gets the second lowest.
//   - english: the price falls by ticks until the last but one drops out.
//   - first-price: bids are sealed, and the winner gets its own. So each of n bidders adds 1/n to what it would take.
//   - dutch: the price rises by ticks until a bidder accepts. Each holds out for as much as under first-price.
func Award(format string, asks []float64, reserve float64) (winner int, price float64) {
	return award(format, asks, len(asks), reserve)
}

// award needs only the lowest two of the bidders' asks.
func award(format string, asks []float64, bidders int, reserve float64) (winner int, price float64) {
	second := math.Inf(1)
	for i := 1; i < len(asks); i++ {
		if asks[i] < asks[winner] {
			winner, second = i, asks[winner]
		} else if asks[i] < second {
			second = asks[i]
		}
	}
	if asks[winner] > reserve {
		return -1, 0
	}
	price = second
	if format == "first-price" || format == "dutch" {
		price = asks[winner] * (1 + 1/float64(bidders))
	}
	if format == "english" || format == "dutch" {
		price = max(price, math.Pow(tick, math.Ceil(math.Log(price)/math.Log(tick))))
	}
	return winner, min(price, reserve)
}

// auction floods a call for bids. A site asks its price for the job's estimate, and as much again for each hour that the
// job would wait there. Each leaves its limit with the home, which runs any rounds without further messages.
type auction struct {
	*flood
	asks    []float64
	bidders []int
}

func newAuction(f *Federation) *auction {
	newTill(f)
	a := &auction{flood: newFlood(f)}
	a.choose = a.sell
	return a
}

func (a *auction) sell(q query, answers view) (site int, settled bool) {
	a.collect(q.Job, &answers, q.asked.kinds)
	if len(a.asks) == 0 {
		return 0, false
	}
	funds := a.cashier.funds(q.Job)
	var winner int
	var price float64
	if len(a.asks) > 1 {
		winner, price = award(a.options.Auction, a.asks, q.answering, funds)
	} else {
		price = a.cashier.quote(q.Job, a.bidders[0], a.cashier.list[a.bidders[0]]) // a lone bidder gets its list price
	}
	if winner < 0 || price > funds { // a site further off may be cheaper
		return Rejected, q.asked.whole
	}
	site = a.bidders[winner]
	a.cashier.sell(q.Job, site, price/a.cashier.quote(q.Job, site, 1))
	return site, true
}

// collect lists the asks, but for some that cannot be among the lowest two. Of the lowest, the one with the
// least wait goes first, so that sites that charge nothing still share the work.
func (a *auction) collect(job Job, answers *view, kinds [][]path) {
	asks, bidders := a.asks[:0], a.bidders[:0]
	first, least, second, soonest := 0, math.Inf(1), math.Inf(1), 0.0
	for _, paths := range kinds {
		listed := a.cashier.quote(job, int(paths[0].site), a.cashier.list[paths[0].site])
		if listed > second || listed == second && soonest == 0 {
			continue
		}
		for i, idle := 0, 0; i < len(paths) && idle < 2; i++ {
			procs := a.clusters[paths[i].site].Procs
			if job.Procs > procs {
				continue
			}
			wait := answers.load(&paths[i]).Wait(job.Procs, procs)
			if wait > math.MaxFloat64 { // it has left
				continue
			}
			if wait == 0 {
				idle++
			}
			ask := listed * (1 + float64(wait*(1.0/3600)))
			second = min(second, max(least, ask))
			if ask < least || ask == least && wait < soonest {
				first, least, soonest = len(asks), ask, wait
			}
			asks, bidders = append(asks, ask), append(bidders, int(paths[i].site))
		}
	}
	if first > 0 {
		asks[0], asks[first], bidders[0], bidders[first] = least, asks[0], bidders[first], bidders[0]
	}
	a.asks, a.bidders = asks, bidders
}
