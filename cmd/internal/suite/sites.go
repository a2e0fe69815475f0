package suite

import (
	"fmt"
	"io"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/format/sitefile"
	"github.com/gridsched/gridsched/schedule/sites"
	"github.com/gridsched/gridsched/search/router"
)

func siteCases() (cases []Case) {
	busy := func(servers int) mmc.Queue {
		return mmc.Queue{Servers: servers, ArrivalRate: 0.9 * float64(servers), ServiceRate: 1}
	}
	for _, servers := range []int{10, 1000, 1_000_000} {
		cases = append(cases, Case{fmt.Sprint("Erlang/servers=", servers), oneCore(), Quick, func(t *trial) error {
			q := busy(servers)
			return t.time(func() error {
				_, err := q.Solve()
				return err
			})
		}})
	}
	random := func(n int) func(*trial) error {
		return func(t *trial) error {
			p, spare := workload.Sites(n, 64, 1)
			return t.route(p, 0.8*spare)
		}
	}
	return append(cases, Case{"Erlang/servers=batch", everyWidth(), Quick, func(t *trial) error {
		queues, batch := make([]mmc.Queue, 1024), mmc.Batch{SIMD: t.tuning.SIMD}
		for i := range queues {
			queues[i] = busy(1 + i*37%64)
		}
		return t.timeEach(len(queues), "queue", func() error { batch.ErlangB(queues); return nil })
	}}, Case{"Route/sites=s100_heavy", allCores(), Data, func(t *trial) error {
		return disk.Read(t.path("queueing", "route", "s100_heavy.csv"), func(r io.Reader) error {
			p, err := sitefile.Read(r, 1)
			if err != nil {
				return err
			}
			return t.route(p, 6604.996)
		})
	}},
		Case{"Route/sites=1000", oneCore(), Quick, random(1000)}, Case{"Route/sites=10000", oneCore(), Quick, random(10_000)},
		Case{"Route/sites=100000", widthsAndCores(), Quick, random(100_000)}, Case{"Cache/kernel=sites", cacheSizes(), Time, random(500_000)})
}

// route includes making the router.
func (t *trial) route(p *sites.Problem, rate float64) error {
	return t.timeEach(p.Len(), "site", func() error {
		split, err := router.Solve(t.ctx, p, rate, t.tuning)
		if err != nil {
			return err
		}
		return t.untimed(func() error { return sites.Check(p, rate, split.Rate) })
	})
}
