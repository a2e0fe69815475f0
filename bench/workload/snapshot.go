package workload

import (
	"fmt"
	"math/rand/v2"

	"github.com/gridsched/gridsched/schedule/batch"
)

// MixedNodes is a queue on thin, fat and GPU nodes, in the order in which the planner prefers them,
// with jobs of all sizes whose estimates are seldom alike.
func MixedNodes(nodes, jobs int, seed uint64) *batch.Snapshot {
	s, random := new(batch.Snapshot), rand.New(rand.NewPCG(seed, 5))
	for i := range nodes {
		resources := batch.Resources{"cpu": 32, "memory_mb": 128_000, "gpu": 0}
		if i >= nodes*8/10 {
			resources = batch.Resources{"cpu": 64, "memory_mb": 256_000, "gpu": 8}
		} else if i >= nodes*6/10 {
			resources = batch.Resources{"cpu": 64, "memory_mb": 256_000, "gpu": 0}
		}
		s.Nodes = append(s.Nodes, batch.Node{Name: fmt.Sprint("n", i), Resources: resources})
	}
	for i := range jobs {
		cpu := int64(1) << random.IntN(6)
		request := batch.Request{NodeCount: 1, PerNode: batch.Resources{"cpu": cpu, "memory_mb": cpu * 1000 * (1 + random.Int64N(6))}}
		if random.IntN(3) == 0 {
			request.NodeCount = min(2<<random.IntN(6), nodes/5)
		}
		if random.IntN(6) == 0 {
			request.PerNode["gpu"] = 1 << random.IntN(4)
		}
		s.Queue = append(s.Queue, queuedJob(i, random, request))
	}
	return s
}

// OnePool is a queue on one pool of three resources.
func OnePool(jobs int, seed uint64) *batch.Snapshot {
	s, random := new(batch.Snapshot), rand.New(rand.NewPCG(seed, 6))
	s.Nodes = []batch.Node{{Name: "pool", Resources: batch.Resources{"cpu": 4096, "memory_mb": 16_384_000, "gpu": 256}}}
	for i := range jobs {
		cpu := 1 + random.Int64N(1<<random.IntN(11))
		amounts := batch.Resources{"cpu": cpu, "memory_mb": cpu * (500 + random.Int64N(7000)), "gpu": random.Int64N(4) / 3 * (1 + random.Int64N(32))}
		s.Queue = append(s.Queue, queuedJob(i, random, batch.Request{PerNode: amounts}))
	}
	return s
}

func queuedJob(i int, random *rand.Rand, request batch.Request) batch.Queued {
	return batch.Queued{ID: fmt.Sprint(i), User: fmt.Sprint(random.IntN(50)), Estimate: 60 + random.Int32N(1+86_400>>random.IntN(4)), Request: request}
}

// WithTeams puts the nodes of MixedNodes in racks of 40, and its jobs in 100 teams that may each hold a twentieth of the CPUs and
// a tenth of the GPUs, or their widest job. One job in ten is in a gang of two, and half of those on several nodes keep to one rack.
func WithTeams(s *batch.Snapshot) *batch.Snapshot {
	const rack, teams = 40, 100
	all := batch.Resources{}
	for i := range s.Nodes {
		node := &s.Nodes[i]
		node.Topology = map[string]string{"rack": fmt.Sprint(i / rack)}
		all["cpu"], all["gpu"] = all["cpu"]+node.Resources["cpu"], all["gpu"]+node.Resources["gpu"]
	}
	for team := range teams {
		s.Limits = append(s.Limits, batch.Limit{Name: fmt.Sprint("team", team), Resources: batch.Resources{"cpu": all["cpu"] / 20, "gpu": all["gpu"] / 10}})
	}
	for i := range s.Queue {
		q, limit := &s.Queue[i], &s.Limits[i/2%teams]
		q.Limits = []string{limit.Name}
		if (i/2+i/2/teams)%10 == 0 {
			q.Gang = fmt.Sprint("gang", i/2)
		}
		if q.NodeCount > 1 && q.NodeCount <= rack && i%4 < 2 {
			q.Within = "rack"
		}
		for name := range limit.Resources {
			needed := q.PerNode[name] * int64(q.NodeCount)
			if other := &s.Queue[i&^1]; q.Gang != "" && other != q {
				needed += other.PerNode[name] * int64(other.NodeCount)
			}
			limit.Resources[name] = max(limit.Resources[name], needed)
		}
	}
	return s
}
