package workload

import (
	"fmt"
	"math/rand/v2"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/batch"
)

// memoryPerCore is that of a packed machine, in MB.
const memoryPerCore = 3000

// MaxNodeCores is the most cores of a node in Packed.
const MaxNodeCores = 100_000

// Packed cuts a problem's one cluster into nodes of so many cores, and makes each job take as few of them as its width allows.
// Each user asks for one amount of memory for each core, one in ten for twice the nodes' own. Cores that make no whole node are
// dropped, with the jobs that then do not fit.
func Packed(p *batch.Problem, cores int32) (*batch.Problem, error) {
	cluster := p.Clusters[0]
	if cores < 1 || cores > min(cluster.Procs, MaxNodeCores) || cluster.Procs/cores > batch.MaxNodes {
		return nil, fmt.Errorf("a node has %d cores; give from %d to %d", cores, 1+(cluster.Procs-1)/batch.MaxNodes, min(cluster.Procs, MaxNodeCores))
	}
	cluster.Procs = cluster.Procs / cores * cores
	packed := &batch.Problem{Clusters: batch.Clusters{cluster}, UserNames: p.UserNames, Placement: new(batch.Placement)}
	for i := range cluster.Procs / cores {
		resources := batch.Resources{batch.CPU: int64(cores), batch.Memory: int64(cores) * memoryPerCore}
		packed.Placement.Nodes = append(packed.Placement.Nodes, batch.Node{Name: fmt.Sprint("n", i), Resources: resources, Cluster: cluster.Name, Speed: cluster.Speed})
	}
	habits := []int64{500, 500, 500, 1000, 1000, 1000, 2000, 2000, 3000, 6000}
	for i := range p.Jobs.Len() {
		job := p.Jobs.At(i)
		nodes := ceil.Div(job.Procs, cores)
		each := ceil.Div(job.Procs, nodes)
		habit := habits[rand.New(rand.NewPCG(uint64(job.User), 8)).IntN(len(habits))]
		memory := int64(nodes) * min(int64(each)*habit, int64(cores)*memoryPerCore)
		if nodes*cores <= cluster.Procs {
			job.Procs = each * nodes
			packed.Jobs.Append(job)
			packed.Placement.Demands = append(packed.Placement.Demands, batch.Demand{MemoryMB: int32(min(memory, batch.MaxAmount)), Nodes: nodes})
		}
	}
	return packed, packed.Validate()
}
