package planner

import (
	"fmt"

	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// NodeDown keeps new jobs off a node, and plans again those that were booked on it. Jobs that run on it are taken
// to go on; report each that died with Cancel, and submit it again if it should be retried.
func (p *Planner) NodeDown(name string) error { return p.setDown(name, true) }

// NodeUp returns a node to service.
func (p *Planner) NodeUp(name string) error { return p.setDown(name, false) }

func (p *Planner) setDown(name string, down bool) error {
	number, known := p.numbers[name]
	if !known {
		return nodeError(ErrNotFound, name, "there is no such node")
	}
	if b := p.byNode(); b.nodes[number].down != down {
		b.nodes[number].down, b.loose, b.upset = down, true, true
		b.mending = b.mending || !down
		b.finder.forget()
	}
	return nil
}

// Reserve keeps waiting jobs off nodes for a time. Jobs that were booked there then move, even at the cost of a promise.
// Running jobs are left alone.
func (p *Planner) Reserve(r batch.Reservation) error {
	item := fmt.Sprintf("reservation from %d to %d", r.Start, r.End)
	nodes, err := p.numbersOf(item, r.Nodes)
	if err != nil {
		return err
	}
	if r.Start >= r.End || r.End > p.now+horizon || !inRange(r.Start) {
		return &Error{ErrInvalid, item, "give an end after its start and within 60 years"}
	}
	if r.End <= p.now {
		return nil
	}
	b, closed := p.byNode(), []timeline.Need{{Row: int32(len(p.resources)), Amount: 1}}
	for i := 0; len(r.Nodes) == 0 && i < len(b.nodes); i++ {
		nodes = append(nodes, int32(i))
	}
	for _, node := range nodes {
		b.nodes[node].Add(p.relative(r.Start), p.relative(r.End), closed, -1)
	}
	b.reserved, b.upset = max(b.reserved, r.End), true
	return nil
}
