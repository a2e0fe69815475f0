package broker_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/gridsched/gridsched/bench/sim"
	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/batchtest"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/federation"
	"github.com/gridsched/gridsched/search/broker"
	"github.com/gridsched/gridsched/search/policy"
)

func federated(t *testing.T, jobs, sites int, seed uint64) *batch.Problem {
	p, err := workload.Federation(jobs, sites, []float64{0.5, 3, 50}[seed%3], seed)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWithNoDelayAndFullReachDiscoveryEqualsFullKnowledge(t *testing.T) {
	for seed := range testkit.Seeds(12) {
		p := federated(t, 600, 2+3*int(seed), seed)
		for _, name := range []string{"fcfs", "easy", "sjbf", "mlfq"} {
			want := batchtest.ReplayWith(t, p, name, policy.Options{Broker: "least-wait"})
			for _, discovery := range []string{"gossip", "flood"} {
				got := batchtest.ReplayWith(t, p, name, policy.Options{Broker: discovery, Federation: broker.Options{Delay: broker.NoDelay, TTL: len(p.Clusters)}})
				if !reflect.DeepEqual(got, want) {
					t.Errorf("seed %d: %s under %s differs", seed, name, discovery)
				}
			}
		}
	}
}

// drawTerms has a ring with slow and instant links, absences that overlap or never end, free sites and tight budgets.
func drawTerms(p *batch.Problem, random *engine.Random) (terms federation.Terms) {
	sites, span := len(p.Clusters), 1+int(p.Jobs.Submit[p.Jobs.Len()-1]-p.Jobs.Submit[0])
	for site := range sites {
		delay := []time.Duration{0, 30 * time.Millisecond, time.Second, 5 * time.Minute}[random.Below(4)]
		terms.Links, terms.Prices = append(terms.Links, federation.Link{From: site, To: (site + 1) % sites, Delay: delay}), append(terms.Prices, float64(random.Below(4)))
	}
	for range random.Below(3 * sites) {
		a := federation.Absence{Site: random.Below(sites), Leave: p.Jobs.Submit[0] + int64(random.Below(span))}
		a.Join = a.Leave + 1 + int64(random.Below(span/3+2))
		if a.Site > 0 && random.Below(8) == 0 { // the first is among the widest
			a.Join = federation.Forever
		}
		terms.Absences = append(terms.Absences, a)
	}
	terms.Budgets = map[int32]float64{}
	for user := range int32(6) {
		terms.Budgets[user] = float64(random.Below(3)) * math.Pow(10, 4*random.Uniform())
	}
	return terms
}

func TestNoJobIsLostNoBudgetOverspentAndNoAbsentSiteStartsAJob(t *testing.T) {
	var rejected, failed int64
	for seed := range testkit.Seeds(60) {
		random := engine.NewRandom(seed, 0)
		p := federated(t, 200, 1+random.Below(12), seed)
		p.Overrun = int32(seed % 2 * 30)
		pick := func(choices []string) string { return choices[random.Below(len(choices))] }
		options := broker.Options{Terms: drawTerms(p, &random), TTL: random.Below(3), Hop: pick(broker.Hops()), Reach: pick(broker.Reaches()), Auction: pick(broker.Auctions())}
		for _, name := range broker.Names() {
			local := pick([]string{"fcfs", "easy", "sjbf", "pb-fcfs", "mlfq"}[:5-seed%2]) // mlfq knows no overruns
			rule, err := policy.New(t.Context(), local, p.Clusters, policy.Options{Broker: name, Federation: options})
			if err != nil {
				t.Fatal(err)
			}
			s, err := sim.Replay(t.Context(), p, rule, nil)
			if err == nil {
				err = batch.Check(p, s)
			}
			accounts := rule.(*policy.Federated).Accounts()
			if err == nil && accounts != nil {
				err = federation.Check(p, &options.Terms, s, accounts)
			}
			if err != nil {
				t.Fatalf("seed %d, %s under %s: %v", seed, local, name, err)
			}
			checkPresence(t, s, options.Absences)
			for _, job := range s.Rejected {
				if accounts == nil || math.IsInf(options.Budget(p.Jobs.User[job]), 1) {
					t.Fatalf("seed %d: %s rejects job %d, whose user has no budget", seed, name, job)
				}
			}
			rejected, failed = rejected+int64(len(s.Rejected)), failed+rule.(*policy.Federated).Traffic.Failed
		}
	}
	if rejected == 0 || failed == 0 {
		t.Errorf("only %d jobs were rejected and %d requests failed", rejected, failed)
	}
}

func checkPresence(t *testing.T, s *batch.Schedule, absences []federation.Absence) {
	begun := map[int32]bool{}
	for i, job := range s.Job {
		for _, a := range absences {
			if !begun[job] && int(s.Cluster[i]) == a.Site && a.Leave <= s.Start[i] && s.Start[i] < a.Join {
				t.Fatalf("job %d starts at %d, during %+v", job, s.Start[i], a)
			}
		}
		begun[job] = true
	}
}

func TestAJobWhoseOnlySiteHasLeftForGoodEndsTheReplay(t *testing.T) {
	p := batchtest.Worked(batch.Clusters{{Name: "small", Procs: 1, Speed: 1}, {Name: "large", Procs: 4, Speed: 1}}, [3]int32{0, 100, 4}, [3]int32{5, 100, 4})
	terms := federation.Terms{Absences: []federation.Absence{{Site: 1, Leave: 50, Join: federation.Forever}}}
	for _, name := range broker.Names() {
		rule, err := policy.New(t.Context(), "easy", p.Clusters, policy.Options{Broker: name, Federation: broker.Options{Terms: terms}})
		if err == nil {
			_, err = sim.Replay(t.Context(), p, rule, nil)
		}
		if err == nil || !strings.Contains(err.Error(), "left for good") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
