package steer

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/format/slurm"
)

// unfit returns the setting under which a SiteFactor does nothing, or does not last, with the remedy.
func unfit(c *slurm.Cluster) error {
	if kind := c.Setting("PriorityType"); kind != "priority/multifactor" {
		return fmt.Errorf("PriorityType is %s, which ignores SiteFactor, so steering would do nothing; set PriorityType=priority/multifactor in slurm.conf", kind)
	}
	if plugin := c.Setting("PrioritySiteFactorPlugin"); plugin != "" && plugin != "site_factor/none" {
		return fmt.Errorf("PrioritySiteFactorPlugin is %s, which sets SiteFactor itself, so steering would fight it; remove it from slurm.conf", plugin)
	}
	return nil
}

// advice lists what would make steering less effective.
func (s *steerer) advice(q *slurmQueue) (remarks []string) {
	var weights int64
	for _, name := range []string{"Age", "Assoc", "FairShare", "JobSize", "Partition", "QOS"} {
		weight, _ := strconv.ParseInt(q.Setting("PriorityWeight"+name), 10, 64) // one that is missing is 0
		weights += weight
	}
	if weights > mostFactor/2 {
		remarks = append(remarks, fmt.Sprintf("the priority weights add up to %d, so a SiteFactor may be too small to change the order; divide them all by ten", weights))
	}
	if scheduler, err := q.Scheduler(); err == nil && !scheduler.Backfill {
		remarks = append(remarks, "backfill is off, so a job that is planned early and does not fit holds up all others; set SchedulerType=sched/backfill")
	}
	if kind := q.Setting("PreemptType"); kind == "preempt/qos" {
		remarks = append(remarks, "under preempt/qos, jobs that may preempt go first whatever their SiteFactor")
	}
	tiers := map[int32]bool{}
	for _, name := range slices.Sorted(maps.Keys(q.Partitions)) {
		if !s.steers(name) {
			continue
		}
		tiers[q.Partitions[name].Tier] = true
		if others := slices.DeleteFunc(slices.Clone(q.overlaps[name]), s.steers); len(others) > 0 {
			remarks = append(remarks, fmt.Sprintf("partition %s shares nodes with %s, which is not steered; no job is raised over one there that should go first",
				name, strings.Join(others, ",")))
		}
	}
	if len(tiers) > 1 {
		remarks = append(remarks, "the partitions differ in PriorityTier, which outranks any SiteFactor; jobs are ordered within each tier")
	}
	return remarks
}
