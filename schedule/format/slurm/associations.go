package slurm

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
)

// owner names an association. That of an account has no user.
type owner struct{ account, user, partition string }

type association struct {
	parent  string // of an account
	shares  int64
	group   batch.Limit // of all the jobs in it and below it
	maxJobs batch.Limit
}

type qos struct {
	priority                   int64
	group, perUser, perAccount batch.Limit
}

// bare is a value without the number or the present use that follows it in brackets.
func bare(text string) string {
	value, _, _ := strings.Cut(text, "(")
	return value
}

// limit reads a number of jobs and a list of resources, where N stands for no bound.
func (p *parser) limit(jobs, resources string) (l batch.Limit) {
	if isDigits(bare(jobs)) {
		l.Jobs = new(int(count(bare(jobs))))
	}
	l.Resources = batch.Resources{}
	for pair := range strings.SplitSeq(resources, ",") {
		if name, value, _ := strings.Cut(pair, "="); amountPattern.MatchString(bare(value)) && !strings.HasPrefix(name, licence) {
			p.addResource(l.Resources, name, bare(value))
		}
	}
	return l
}

var leadingDigits = regexp.MustCompile(`^\d*`)

func (c *Cluster) readAssociation(p *parser, f fields) {
	c.associations[owner{f["account"], bare(f["username"]), f["partition"]}] = &association{
		parent: bare(f["parentaccount"]), shares: count(leadingDigits.FindString(f["sharesraw/norm/level/factor"])),
		group: p.limit(f["grpjobs"], f["grptres"]), maxJobs: p.limit(f["maxjobs"], ""),
	}
}

// readQOS takes the limits for each user and account from those of the first that it lists.
func (c *Cluster) readQOS(p *parser, f fields) {
	c.qos[bare(f["qos"])] = &qos{
		priority: count(f["priority"]), group: p.limit(f["grpjobs"], f["grptres"]),
		perUser: p.limit(f["maxjobspu"], f["maxtrespu"]), perAccount: p.limit(f["maxjobspa"], f["maxtrespa"]),
	}
}

// lineage returns a job's association, and those of the accounts above it.
func (c *Cluster) lineage(o batch.Origin) (owners []owner) {
	for _, own := range []owner{{o.Account, o.User, o.Partition}, {o.Account, o.User, ""}} {
		if c.associations[own] != nil && owners == nil && o.User != "" {
			owners = append(owners, own)
		}
	}
	for above := (owner{account: o.Account}); c.associations[above] != nil && !slices.Contains(owners, above); above.account = c.associations[above].parent {
		owners = append(owners, above)
	}
	return owners
}

func (o owner) String() string {
	if o.user == "" {
		return "account " + o.account
	}
	return strings.TrimSpace(fmt.Sprintf("user %s in %s %s", o.user, o.account, o.partition))
}

// limitsOf returns the limits on what the jobs of an origin hold at once. As in Slurm, what the partition's QOS caps is not capped
// again by the job's QOS, and what either caps is not by the association.
func (c *Cluster) limitsOf(o batch.Origin) (limits []batch.Limit) {
	if _, known := c.config["accountingstorageenforce"]; known && !slices.ContainsFunc([]string{"limits", "safe", "all"}, func(word string) bool {
		return c.hasOption("AccountingStorageEnforce", word)
	}) {
		return nil
	}
	var group, perUser, perAccount batch.Limit // what is capped so far
	add := func(name string, l batch.Limit, capped *batch.Limit) {
		l.Name = name
		if (l.Jobs != nil || len(l.Resources) > 0) && !covers(capped, &l) {
			limits = append(limits, l)
		}
	}
	names := []string{o.QOS}
	if p := c.Partitions[o.Partition]; p != nil && p.qos != o.QOS {
		names = []string{p.qos, o.QOS}
	}
	for _, name := range names {
		if q := c.qos[name]; q != nil {
			add("QOS "+name, q.group, &group)
			add(fmt.Sprintf("QOS %s for user %s", name, o.User), q.perUser, &perUser)
			add(fmt.Sprintf("QOS %s for account %s", name, o.Account), q.perAccount, &perAccount)
			group, perUser, perAccount = union(group, q.group), union(perUser, q.perUser), union(perAccount, q.perAccount)
		}
	}
	for _, own := range c.lineage(o) {
		add(own.String(), c.associations[own].group, &group)
		if own.user != "" {
			add("MaxJobs of "+own.String(), c.associations[own].maxJobs, &perUser)
		}
	}
	return limits
}

// covers reports whether one limit caps all that another does.
func covers(a, b *batch.Limit) bool {
	for name := range b.Resources {
		if _, capped := a.Resources[name]; !capped {
			return false
		}
	}
	return a.Jobs != nil || b.Jobs == nil
}

func union(a, b batch.Limit) batch.Limit {
	both := batch.Limit{Jobs: cmp.Or(a.Jobs, b.Jobs), Resources: batch.Resources{}}
	maps.Copy(both.Resources, b.Resources)
	maps.Copy(both.Resources, a.Resources)
	return both
}

// Rule returns what the partitions and the settings hold the jobs of an origin to, in a replay.
// Jobs that name no partition may use every node, for as long as any partition allows.
func (c *Cluster) Rule(o batch.Origin) (rule batch.Rule) {
	names := strings.Split(o.Partition, ",")
	if o.Partition == "" {
		names = slices.Collect(maps.Keys(c.Partitions))
	} else if len(c.nodes) > 0 {
		rule.Partitions = names
	}
	var mostFactor, mostPriority, longest int64 = 1, 1, 0
	for _, p := range c.Partitions {
		mostFactor = max(mostFactor, p.factor)
	}
	for _, name := range names {
		if p := c.Partitions[name]; p != nil && (len(p.Nodes) > 0 || len(c.nodes) == 0) {
			longest = max(longest, cmp.Or(p.maxTime, batch.MaxDuration))
			if o.Partition != "" {
				rule.Tier, rule.PartitionFactor = max(rule.Tier, p.Tier), max(rule.PartitionFactor, float64(p.factor)/float64(mostFactor))
			}
		}
	}
	if longest < batch.MaxDuration {
		rule.MaxTime = int32(longest)
	}
	for _, q := range c.qos {
		mostPriority = max(mostPriority, q.priority)
	}
	if q := c.qos[o.QOS]; q != nil {
		rule.QOSFactor = float64(q.priority) / float64(mostPriority)
	}
	for _, own := range slices.Backward(c.lineage(o)) {
		rule.Shares = append(rule.Shares, batch.Share{Holder: own.String(), Shares: float64(c.associations[own].shares)})
	}
	rule.Limits = c.limitsOf(o)
	return rule
}
