package workload

import (
	"math"
	"strconv"

	"github.com/gridsched/gridsched/internal/engine"
	"github.com/gridsched/gridsched/schedule/groups"
)

// FineGrained is small jobs to group, with a few that are too large for some resources, or for all.
func FineGrained(jobs, resources int, seed uint64) *groups.Problem {
	random, p := engine.NewRandom(seed, 0), &groups.Problem{Granularity: 1, Transfer: 1, Overhead: 0.1}
	for r := range resources {
		limit := func() float64 { return float64(10 + random.Below(90)) }
		p.Resources = append(p.Resources, groups.Resource{Name: strconv.Itoa(r), MIPS: limit(), Memory: limit(), Bandwidth: limit(), L2: limit()})
	}
	for job := range jobs {
		need := func() float64 { return math.Floor(120 * math.Pow(random.Uniform(), 30)) }
		p.JobName, p.Need = append(p.JobName, strconv.Itoa(job)), append(p.Need, groups.Amounts{need(), need(), need(), need()})
	}
	return p
}
