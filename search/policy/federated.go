package policy

import (
	"errors"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/broker"
)

// Rejecter is a Grid on which a policy may turn jobs away, as the brokers with budgets do.
type Rejecter interface {
	// Reject drops a job that has not started.
	Reject(job int32)
}

// Federated is the policy that New returns under one of broker.Names. After a replay, it has the messages and accounts.
type Federated struct {
	*broker.Federation
	sites   *brokered
	tickets siteNumbering
	jobs    []Job // by number
	ticket  []int32
}

// siteNumbering is the grid as the sites see it. They number jobs in the order in which they get them, which delays make
// differ from that of submission.
type siteNumbering struct {
	Grid
	issued []int32 // the job of each
}

func (t *siteNumbering) Start(ticket int32, cluster int) { t.Grid.Start(t.issued[ticket], cluster) }

func (t *siteNumbering) Suspend(ticket int32) { t.Grid.Suspend(t.issued[ticket]) }

func (o *Options) federate(clusters batch.Clusters, newLocal func(batch.Cluster) local) (Policy, error) {
	federation, err := broker.New(o.Broker, clusters, o.Federation, o.Planner.Search.Seed)
	if err != nil {
		return nil, err
	}
	n := max(0, o.Jobs)
	f := &Federated{Federation: federation, jobs: make([]Job, 0, n), ticket: make([]int32, 0, n), tickets: siteNumbering{issued: make([]int32, 0, n)}}
	f.sites = newBrokered(clusters, chooser{}, newLocal) // the federation chooses, and counts the loads
	f.sites.attach(&f.tickets)
	return f, nil
}

func (j Job) brokered() broker.Job {
	return broker.Job{ID: j.ID, Estimate: j.Estimate, Procs: j.Procs, User: j.User}
}

// Submit implements Policy.
func (f *Federated) Submit(_ Grid, job Job) error {
	f.jobs, f.ticket = append(f.jobs, job), append(f.ticket, 0)
	f.Federation.Submit(job.brokered())
	return nil
}

// Finish implements Policy.
func (f *Federated) Finish(grid Grid, job Job, cluster int, start int64) error {
	at, admitted := &f.sites.branches[cluster], job
	admitted.ID = f.ticket[job.ID]
	f.Federation.Finish(grid.Now(), job.brokered(), cluster, at.policy.ran(at, admitted, start))
	if at.policy.backlog() > 0 {
		at.WakeAt(grid.Now())
	}
	return at.policy.Finish(at, admitted, 0, start)
}

// Schedule implements Policy.
func (f *Federated) Schedule(grid Grid) error {
	f.tickets.Grid = grid
	for again := true; again; {
		placed, departed, err := f.Run(grid.Now())
		again = len(departed) > 0
		for i := 0; i < len(placed) && err == nil; i++ {
			err = f.admit(grid, placed[i])
		}
		if err != nil {
			return err
		}
		for _, site := range departed {
			f.recall(&f.sites.branches[site])
		}
	}
	if next, due := f.Next(); due {
		grid.WakeAt(next)
	}
	return f.sites.Schedule(&f.tickets)
}

func (f *Federated) admit(grid Grid, p broker.Placement) error {
	if p.Site == broker.Rejected {
		rejecter, able := grid.(Rejecter)
		if !able {
			return errors.New("a user cannot pay for a job, and the grid is no Rejecter")
		}
		rejecter.Reject(p.Job)
		return nil
	}
	job := f.jobs[p.Job]
	if f.Away(p.Site) { // it has left since the job came, within this second
		f.Recall(job.brokered(), p.Site)
		return nil
	}
	job.ID = int32(len(f.tickets.issued))
	f.ticket[p.Job], f.tickets.issued = job.ID, append(f.tickets.issued, p.Job)
	at := &f.sites.branches[p.Site]
	at.WakeAt(grid.Now())
	return at.policy.Submit(at, job)
}

// recall takes the waiting jobs from a site that has left. Those that have begun run to their end.
func (f *Federated) recall(at *localCluster) {
	for ticket, found := at.policy.yield(at.Procs); found; ticket, found = at.policy.yield(at.Procs) {
		job := f.jobs[f.tickets.issued[ticket]]
		at.WakeAt(at.Now())
		f.Recall(job.brokered(), at.index)
	}
}
