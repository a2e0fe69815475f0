package planner

import (
	"fmt"
	"math"
)

// user is what the planner remembers of one user.
type user struct {
	name string
	history
	usage  decayed
	shares float64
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

func (p *Planner) userNamed(name string) *user {
	u := p.users[name]
	if u == nil {
		u = &user{name: name, shares: 1}
		p.users[name] = u
		p.shares++
	}
	return u
}

// SetUser gives a user shares of the machine, of which each user starts with 1, and sets their past use of it
// in processor-seconds. It matters only if the options have a HalfLife.
func (p *Planner) SetUser(name string, shares, usage float64) error {
	const limit = 1e18
	if !(shares > 0 && shares <= limit && usage >= 0 && usage <= limit) {
		return &Error{ErrInvalid, fmt.Sprintf("user %q", name), "give shares above 0, and a usage that is not negative"}
	}
	u := p.userNamed(name)
	p.shares, u.shares = p.shares+shares-u.shares, shares
	if p.options.HalfLife > 0 {
		p.addUsage(u, usage-u.usage.read(p.now, p.options.HalfLife))
	}
	return nil
}

// charge adds seconds of a job to its user's usage. A job is charged its estimate at its start, and refunded at its end.
// All of it is dated at the start, so that a refund has decayed as much as its charge.
func (p *Planner) charge(j *job, seconds int64) {
	if p.options.HalfLife > 0 {
		amount := decayed{float64(seconds) * j.share * p.total[p.mainRow], j.start}
		p.addUsage(j.user, amount.read(p.now, p.options.HalfLife))
	}
}

func (p *Planner) addUsage(u *user, amount float64) {
	before := u.usage.read(p.now, p.options.HalfLife)
	u.usage.add(amount, p.now, p.options.HalfLife)
	p.usage.add(u.usage.value-before, p.now, p.options.HalfLife)
}

// fairFactor scales the weight of a user's jobs: 4 with no usage, 1 at exactly their share, and towards 0 far above it.
func (p *Planner) fairFactor(u *user) float32 {
	total := p.usage.read(p.now, p.options.HalfLife)
	if total == 0 {
		return 1
	}
	over := u.usage.read(p.now, p.options.HalfLife) / total * p.shares / u.shares
	return float32(4 / ((1 + over) * (1 + over)))
}
