package broker

import "github.com/gridsched/gridsched/kernel/heap"

// inTransit are the jobs that sites have sent to others. A sender counts them until it has news from after they arrive.
type inTransit struct {
	senders []sender
	all     slots[sentJob]
	none    []Load
}

type sentJob struct {
	Load
	site int
}

type sender struct {
	pending heap.Heap // positions in all, by the time of the first view that counts them
	unseen  []Load    // their sum for each site
}

func newConsignments(sites int) inTransit {
	return inTransit{senders: make([]sender, sites), none: make([]Load, sites)}
}

func (c *inTransit) add(from int, sent sentJob, seen int64) {
	s := &c.senders[from]
	if s.unseen == nil {
		s.unseen = make([]Load, len(c.senders))
	}
	s.unseen[sent.site].free += sent.free
	s.unseen[sent.site].work += sent.work
	s.pending.Push(seen, c.all.put(sent))
}

// unseenAt forgets the jobs that a view from some time counts, and returns the load of the others on each site.
func (c *inTransit) unseenAt(from int, time int64) []Load {
	s := &c.senders[from]
	for len(s.pending) > 0 && s.pending[0].Key <= time {
		seen := c.all.take(s.pending.Pop().Item)
		s.unseen[seen.site].free -= seen.free
		s.unseen[seen.site].work -= seen.work
	}
	if len(s.pending) == 0 {
		return c.none // which stays in the cache
	}
	return s.unseen
}
