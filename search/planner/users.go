package planner

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

// idleUsers is how many of the latest users with no job are remembered, for their run times.
const idleUsers = 10_000

// users is what the planner remembers of those who submit jobs.
type users struct {
	named    map[string]*user
	halfLife int64
	usage    decayed // of all
	shares   float64 // of all
	visits   int64
	tidyAt   int // the number of users at which the idle ones are next forgotten
}

type user struct {
	name string
	history
	usage  decayed
	shares float64
	jobs   int
	visit  int64 // the count of all visits at the last of this user
}

// decayed is a sum of processor-seconds that halves with time.
type decayed struct {
	value float64
	at    int64
}

func (d *decayed) read(now, halfLife int64) float64 {
	if d.value == 0 {
		return 0
	}
	return d.value * math.Exp2(float64(d.at-now)/float64(halfLife))
}

func (d *decayed) add(amount float64, now, halfLife int64) {
	*d = decayed{max(0, d.read(now, halfLife)+amount), now}
}

func newUsers(halfLife int64) users {
	return users{named: map[string]*user{}, halfLife: halfLife, tidyAt: 2 * idleUsers}
}

func (us *users) clone() users {
	c := *us
	c.named = make(map[string]*user, len(us.named))
	for name, u := range us.named {
		c.named[name] = new(*u)
	}
	return c
}

func (us *users) visit(name string, now int64) *user {
	u := us.named[name]
	if u == nil {
		if len(us.named) >= us.tidyAt {
			us.forgetIdle(now)
		}
		u = &user{name: name, shares: 1}
		us.named[name] = u
		us.shares++
	}
	us.visits++
	u.visit = us.visits
	return u
}

// peek returns a user, or one with no past, and changes nothing.
func (us *users) peek(name string) *user {
	if u := us.named[name]; u != nil {
		return u
	}
	return &user{shares: 1}
}

// enter counts a new job of a user.
func (us *users) enter(name string, now int64) *user {
	u := us.visit(name, now)
	u.jobs++
	return u
}

// forgetIdle keeps the users who have jobs, shares of their own or usage that matters, and the latest of the others.
func (us *users) forgetIdle(now int64) {
	negligible := us.usage.read(now, us.halfLife) / idleUsers
	idle := slices.DeleteFunc(slices.Collect(maps.Values(us.named)), func(u *user) bool {
		return u.jobs > 0 || u.shares != 1 || u.usage.read(now, us.halfLife) > negligible
	})
	slices.SortFunc(idle, func(a, b *user) int { return int(b.visit - a.visit) })
	for _, u := range idle[min(len(idle), idleUsers):] {
		delete(us.named, u.name)
		us.shares--
	}
	us.tidyAt = 2 * max(len(us.named), idleUsers)
}

func (us *users) addUsage(u *user, amount float64, now int64) {
	before := u.usage.read(now, us.halfLife)
	u.usage.add(amount, now, us.halfLife)
	us.usage.add(u.usage.value-before, now, us.halfLife)
}

// fairFactor scales the weight of a user's jobs: 4 with no usage, 1 at exactly their share, and towards 0 far above it.
func (us *users) fairFactor(u *user, now int64) float32 {
	total := us.usage.read(now, us.halfLife)
	if total == 0 {
		return 1
	}
	over := u.usage.read(now, us.halfLife) / total * us.shares / u.shares
	return float32(4 / ((1 + over) * (1 + over)))
}

// SetUser gives a user shares of the machine, of which each user starts with 1, and sets their past use of it
// in processor-seconds. It matters only if the options have a HalfLife.
func (p *Planner) SetUser(name string, shares, usage float64) error {
	const limit = 1e18
	if !(shares > 0 && shares <= limit && usage >= 0 && usage <= limit) {
		return &Error{ErrInvalid, fmt.Sprintf("user %q", name), "give shares above 0, and a usage that is not negative"}
	}
	us, now := &p.users, p.fleet.Now
	u := us.visit(name, now)
	us.shares, u.shares = us.shares+shares-u.shares, shares
	if us.halfLife > 0 {
		us.addUsage(u, usage-u.usage.read(now, us.halfLife), now)
	}
	return nil
}

// charge adds seconds of a job to its user's usage. A job is charged its estimate at its start, and refunded at its end.
// All of it is dated at the start, so that a refund has decayed as much as its charge.
func (p *Planner) charge(j *job, seconds int64) {
	if p.users.halfLife > 0 {
		amount := decayed{float64(seconds) * j.fraction * p.fleet.Procs(), j.start}
		p.users.addUsage(j.user, amount.read(p.fleet.Now, p.users.halfLife), p.fleet.Now)
	}
}
