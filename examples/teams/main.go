// Teams plans a made-up day of three teams with quotas, on nodes that are leased and given back. Kill it at any time and run it again:
// it goes on from its file as if it had never stopped, and keeps every promise that it has printed.
//
//	go run ./examples/teams day.state
package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

const (
	step  = 600 // seconds; every estimate is a multiple of it, so no job is due between two steps
	hour  = 3600
	lease = 5 * hour
	day   = 24 * hour
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name a file for the state")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// run saves each step before it tells of it, so that nothing is promised which a restart would forget.
func run(path string) error {
	plan, err := open(path)
	for err == nil {
		state := plan.Snapshot()
		if state.Now >= day && len(state.Queue)+len(state.Running) == 0 {
			break
		}
		var news []string
		news, err = advance(plan, state)
		if err == nil {
			err = save(plan, path)
		}
		for i := 0; i < len(news) && err == nil; i++ {
			fmt.Println(news[i])
		}
	}
	return err
}

func options() planner.Options {
	o := planner.DefaultOptions()
	o.Grace = 4 * hour
	return o
}

func node(name, rack string) batch.Node {
	return batch.Node{Name: name, Resources: batch.Resources{"gpu": 8}, Topology: map[string]string{"rack": rack}}
}

func open(path string) (*planner.Planner, error) {
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }() // it was only read
		return planner.Restore(file, options())
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	plan, err := planner.New([]batch.Node{node("a1", "a"), node("a2", "a"), node("b1", "b")}, 0, options())
	if err != nil {
		return nil, err
	}
	return plan, plan.SetLimits([]batch.Limit{
		{Name: "vision", Resources: batch.Resources{"gpu": 16}}, {Name: "speech", Resources: batch.Resources{"gpu": 12}}, {Name: "interns", Jobs: new(2)},
	})
}

// save leaves either the old file or the new one.
func save(plan *planner.Planner, path string) error {
	draft, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(plan.Save(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// advance reports the ends, the nodes and the submissions of the next step, and starts what is due.
func advance(plan *planner.Planner, state *batch.Snapshot) (news []string, err error) {
	now := state.Now + step
	err = plan.Advance(now)
	for _, r := range state.Running {
		if now >= r.End || crc32.ChecksumIEEE(fmt.Append(nil, r.ID, now))%10 == 0 { // some end early
			err = errors.Join(err, plan.Finish(r.ID))
		}
	}
	err = errors.Join(err, changeNodes(plan, now))
	if now < day && err == nil {
		var bookings []planner.Booking
		bookings, err = plan.SubmitGang(arrivals(now)...)
		for _, b := range bookings {
			news = append(news, fmt.Sprintf("%s is promised %d", b.ID, b.Promise))
		}
	}
	plan.Optimize(context.Background(), search.Budget{Iterations: 200})
	for _, b := range plan.Dispatch() {
		news = append(news, fmt.Sprintf("%s starts at %d on %v", b.ID, b.Start, b.Nodes))
	}
	return news, err
}

// changeNodes leases a node every three hours. It is reserved from the end of its lease, so that no promise counts on it then.
func changeNodes(plan *planner.Planner, now int64) error {
	const every = 3 * hour
	if began := now - lease; began > 0 && began < day && began%every == 0 {
		return plan.RemoveNodes(fmt.Sprint("leased", began))
	}
	if now%every != 0 || now >= day {
		return nil
	}
	name := fmt.Sprint("leased", now)
	return errors.Join(plan.AddNodes(node(name, "b")), plan.Reserve(batch.Reservation{Nodes: []string{name}, Start: now + lease, End: now + 365*day}))
}

// arrivals are one job, or a launcher and workers that must share a rack.
func arrivals(now int64) []planner.Job {
	random := rand.New(rand.NewPCG(uint64(now), 0))
	team := []string{"vision", "speech", "interns"}[random.IntN(3)]
	job := planner.Job{
		ID: fmt.Sprint(team, now), User: team, Estimate: step * (1 + random.Int32N(12)),
		PerNode: batch.Resources{"gpu": 1 << random.IntN(4)}, Limits: []string{team},
	}
	if random.IntN(5) > 0 {
		return []planner.Job{job}
	}
	workers := job
	job.PerNode = batch.Resources{"gpu": 1}
	workers.ID, workers.NodeCount, workers.PerNode, workers.Within = job.ID+"-workers", 2, batch.Resources{"gpu": 4}, "rack"
	return []planner.Job{job, workers}
}
