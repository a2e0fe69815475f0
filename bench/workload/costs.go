package workload

import (
	"strconv"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// Costs returns a problem in the manner of Chu and Beasley's class d: the quicker a pair, the dearer, and the machines
// have four fifths of the time that an assignment at random would take.
func Costs(n, machines int, seed uint64) *tasks.Problem {
	random, p := engine.NewRandom(seed, 0), &tasks.Problem{Tasks: n, Machines: machines, Limit: make([]float64, machines)}
	for i := range n * machines {
		time := 1 + random.Below(100)
		p.Times, p.Costs = append(p.Times, float64(time)), append(p.Costs, float64(101-time+random.Below(21)))
		p.Limit[i%machines] += float64(time)
	}
	for m, time := range p.Limit {
		p.Limit[m] = float64(int(time) * 4 / (5 * machines))
	}
	return p
}

// Sizes returns tasks with sizes over three decades, on machines of which the fastest are eight times as fast, and dearer.
func Sizes(n, machines int, seed uint64) *tasks.Problem {
	random, p := engine.NewRandom(seed, 0), &tasks.Problem{Tasks: n, Machines: machines}
	for range n {
		p.Size = append(p.Size, 1000/(1+float64(999*random.Uniform()*random.Uniform())))
	}
	for range machines {
		speed := 1 + float64(7*random.Uniform())
		p.Speed, p.Price = append(p.Speed, speed), append(p.Price, speed*(1+float64(speed*random.Uniform())))
	}
	return p
}

// Federation returns jobs for many sites of 32 to 256 processors and speeds from 1 to 2, at about the given load.
// There are ten users for each site.
func Federation(jobs, sites int, load float64, seed uint64) (*batch.Problem, error) {
	const widest = 128 // of the machine that the jobs are drawn for
	var clusters batch.Clusters
	var capacity float64
	for site := range sites {
		c := batch.Cluster{Name: "s" + strconv.Itoa(site), Procs: 256 >> (site % 4), Speed: 1 + float64(site%5)/4}
		clusters, capacity = append(clusters, c), capacity+float64(float64(c.Procs)*c.Speed)
	}
	p, err := Generate(Options{Jobs: jobs, Users: 10 * sites, Procs: widest, Load: load * capacity / widest, Seed: seed})
	if err == nil {
		p.Clusters = clusters
	}
	return p, err
}
