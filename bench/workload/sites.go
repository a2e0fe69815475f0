package workload

import (
	"math"
	"strconv"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/sites"
)

// Sites returns sites of up to the given servers, a third of them with background load, and their spare capacity.
func Sites(n int, mostServers float64, seed uint64) (p *sites.Problem, spare float64) {
	random, p := engine.NewRandom(seed, 0), &sites.Problem{Background: make([]float64, n)}
	for i := range n {
		p.Name, p.Servers = append(p.Name, strconv.Itoa(i)), append(p.Servers, int32(math.Pow(mostServers+1, random.Uniform())))
		p.ServiceRate, p.Delay = append(p.ServiceRate, 0.5+3*random.Uniform()), append(p.Delay, random.Uniform())
		if i%3 == 2 {
			p.Background[i] = 0.9 * random.Uniform() * float64(p.Servers[i]) * p.ServiceRate[i]
		}
		spare += p.Capacity(i) - p.Background[i]
	}
	return p, spare
}
