package policy

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/gridsched/gridsched/schedule/batch"
)

// multifactor works out priorities as Slurm's plugin of that name does. Products are converted explicitly,
// which forbids a fused multiply-add.
type multifactor struct {
	*batch.Scheduler
	root        *shareAccount
	users       int
	next        int64 // calculation
	hasAccounts bool
}

// shareAccount is a node in the tree of shares. Its leaves are users.
type shareAccount struct {
	parent   *shareAccount
	children []*shareAccount
	byName   map[string]*shareAccount
	shares   float64
	usage    float64 // in CPU-seconds that fade, up to since
	cpus     float64 // that it has in use
	since    int64
	factor   float64
}

func newMultifactor(s *batch.Scheduler) multifactor {
	return multifactor{Scheduler: s, root: &shareAccount{shares: 1}, next: math.MinInt64, hasAccounts: s.Weights.FairShare > 0}
}

// admit finds a job's account. Without shares, every user has one of the top.
func (m *multifactor) admit(j *slurmJob) {
	if !m.hasAccounts {
		return
	}
	path := j.rule.Shares
	if len(path) == 0 {
		path = []batch.Share{{Holder: strconv.Itoa(int(j.User)), Shares: 1}}
	}
	a, isNew := m.root, false
	for _, share := range path {
		isNew = a.byName[share.Holder] == nil
		if isNew {
			child := &shareAccount{parent: a, shares: share.Shares, since: j.submit}
			a.children = append(a.children, child)
			if a.byName == nil {
				a.byName = map[string]*shareAccount{}
			}
			a.byName[share.Holder] = child
		}
		a = a.byName[share.Holder]
	}
	j.account = a
	if isNew {
		m.users++
		m.updateFairShare(j.submit)
	}
}

// charge counts the CPUs of a job that starts, or with -1 no longer those of one that ends.
func (m *multifactor) charge(j *slurmJob, now int64, sign float64) {
	for a := j.account; a != nil; a = a.parent {
		m.accrue(a, now)
		a.cpus += sign * float64(j.Procs)
	}
}

func (m *multifactor) accrue(a *shareAccount, now int64) {
	seconds := float64(max(0, now-a.since))
	if m.HalfLife > 0 {
		kept := math.Exp2(-seconds / float64(m.HalfLife))
		a.usage, seconds = float64(a.usage*kept), (1-kept)*float64(m.HalfLife)/math.Ln2
	}
	a.usage, a.since = a.usage+float64(a.cpus*seconds), now
}

// drifts reports whether the order of the waiting jobs can change with time alone.
func (m *multifactor) drifts() bool {
	w := m.Weights
	return w.FairShare > 0 || w.Age > 0 && w.Size+w.Partition+w.QOS > 0
}

// recalculate brings the priorities up to date if their period has passed, and reports whether it had.
func (m *multifactor) recalculate(waiting []*slurmJob, now int64) bool {
	if now < m.next || !m.drifts() && m.MinPriorityReserve == 0 {
		return false
	}
	m.next = now + m.CalcPeriod
	m.updateFairShare(now)
	for _, j := range waiting {
		j.priority = m.of(j, now)
	}
	return true
}

func (m *multifactor) of(j *slurmJob, now int64) float64 {
	w, age, size := m.Weights, 1.0, j.size
	if m.MaxAge > 0 {
		age = min(1, float64(now-j.submit)/float64(m.MaxAge))
	}
	if m.SizeOverTime {
		size = min(1, size*60/float64(j.Estimate))
	}
	if m.FavorSmall {
		size = 1 - size
	}
	priority := float64(w.Age*age) + float64(w.Size*size) + float64(w.Partition*j.rule.PartitionFactor) + float64(w.QOS*j.rule.QOSFactor)
	if j.account != nil {
		priority += float64(w.FairShare * j.account.factor)
	}
	return math.Floor(priority)
}

// updateFairShare gives every user a factor for fair share.
func (m *multifactor) updateFairShare(now int64) {
	if !m.hasAccounts {
		return
	}
	m.accrue(m.root, now)
	rank := m.users
	m.visit(m.root, now, &rank, 1, 1)
}

// visit goes down the tree. Fair Tree ranks the users in the order in which it reaches them, taking the children of each account by
// their usage for a share. The classic formula is 2^(-usage/share), for parts of the whole, with usage drawn towards the parent's.
func (m *multifactor) visit(a *shareAccount, now int64, rank *int, share, usage float64) {
	if len(a.children) == 0 {
		a.factor = math.Exp2(-usage / max(share, math.SmallestNonzeroFloat64))
		if m.FairTree {
			a.factor = float64(*rank) / float64(m.users)
		}
		*rank--
		return
	}
	var shares float64
	for _, child := range a.children {
		m.accrue(child, now)
		shares += child.shares
	}
	load := func(a *shareAccount) float64 { return a.usage / max(a.shares, math.SmallestNonzeroFloat64) }
	slices.SortStableFunc(a.children, func(x, y *shareAccount) int { return cmp.Compare(load(x), load(y)) })
	for i, child := range a.children {
		part, own := child.shares/max(shares, 1), child.usage/max(m.root.usage, 1)
		if a.parent != nil && (a.parent != m.root || len(m.root.children) > 1) {
			own += float64((usage - own) * part)
		}
		m.visit(child, now, rank, share*part, own)
		if before := a.children[max(i-1, 0)]; m.FairTree && len(child.children)+len(before.children) == 0 && load(child) == load(before) {
			child.factor = before.factor
		}
	}
}
