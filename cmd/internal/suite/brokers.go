package suite

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/gridsched/gridsched/bench/sim"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/broker"
	"github.com/gridsched/gridsched/search/policy"
)

type federationSize struct {
	jobs, sites int
	load        float64
}

func brokerCases() (cases []Case) {
	large, idle, small := federationSize{1_000_000, 1000, 0.7}, federationSize{1_000_000, 1000, 0.1}, federationSize{100_000, 100, 0.7}
	add := func(family, name string, size federationSize, options broker.Options) {
		variant := strings.TrimSuffix(name+"-"+cmp.Or(options.Hop, options.Reach, options.Auction), "-")
		cases = append(cases, Case{fmt.Sprint(family, "/broker=", variant), oneCore(), Time, func(t *trial) error { return t.federate(size, name, options) }})
	}
	for _, name := range policy.Brokers() {
		add("BrokerSpeed/load=0.7", name, large, broker.Options{})
		add("BrokerSpeed/load=0.1", name, idle, broker.Options{})
		if name != "forward" && name != "gossip" {
			add("BrokerQuality", name, small, broker.Options{})
		}
	}
	for _, hop := range broker.Hops() {
		add("BrokerQuality", "forward", small, broker.Options{Hop: hop})
	}
	for _, reach := range broker.Reaches() {
		add("BrokerQuality", "gossip", small, broker.Options{Reach: reach})
	}
	for _, format := range broker.Auctions()[1:] {
		add("BrokerQuality", "auction", small, broker.Options{Auction: format})
	}
	add("BrokerQuality/delay=10s", "gossip", small, broker.Options{Delay: 10 * time.Second})
	add("BrokerQuality/delay=10s", "flood", small, broker.Options{Delay: 10 * time.Second})
	for _, ttl := range []int{2, 4, 6, 8} {
		add(fmt.Sprint("Flood/ttl=", ttl), "flood", federationSize{200_000, 1000, 0.7}, broker.Options{TTL: ttl})
	}
	return cases
}

// federate times easy under a broker, with making the graph and its paths.
func (t *trial) federate(size federationSize, name string, options broker.Options) error {
	p, err := workload.Federation(size.jobs, size.sites, size.load, t.Search.Seed)
	if err != nil {
		return err
	}
	settings := policy.Options{Broker: name, Federation: options}
	settings.Planner.Search = t.budget(t.Search.Budget)
	return t.timeEach(size.jobs, "job", func() error {
		rule, err := sim.NewPolicy(t.ctx, p, "easy", settings)
		if err != nil {
			return err
		}
		s, err := sim.Replay(t.ctx, p, rule, nil)
		if err != nil {
			return err
		}
		return t.untimed(func() error {
			err := batch.Check(p, s)
			if err == nil {
				t.reportBrokerage(p, s, rule)
			}
			return err
		})
	})
}

func (t *trial) reportBrokerage(p *batch.Problem, s *batch.Schedule, rule policy.Policy) {
	m := batch.Measure(p, s)
	t.report(m.MeanWait, "s-mean-wait")
	t.report(float64(m.MaxWait)/3600, "h-longest-wait")
	t.report(m.MeanBoundedSlowdown, "slowdown")
	federated, is := rule.(*policy.Federated)
	if !is {
		return
	}
	t.report(float64(federated.Traffic.Messages)/float64(m.Jobs), "messages/job")
	t.report(float64(federated.Traffic.Hops)/float64(m.Jobs), "hops/job")
	t.report(float64(federated.Traffic.Failed), "failed")
	if accounts := federated.Accounts(); accounts != nil {
		var earned, hours float64
		for _, amount := range accounts.Earned {
			earned += amount
		}
		for job, run := range p.Jobs.Run {
			hours += float64(run) * float64(p.Jobs.Procs[job]) / 3600
		}
		t.report(earned/hours, "paid/list")
	}
}
