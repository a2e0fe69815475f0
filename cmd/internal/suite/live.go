package suite

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/cmd/internal/serve"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search/planner"
)

// teamCases time a plan of 10,000 jobs on 1,000 nodes that has limits, racks and gangs.
func teamCases() []Case {
	const jobs, more = 10_000, 1000
	on := func(name string, needs Needs, run func(t *trial, s *batch.Snapshot, more []batch.Queued) error) Case {
		return Case{name, oneCore(), needs, func(t *trial) error {
			s := workload.WithTeams(workload.MixedNodes(1000, jobs+more, 1))
			later := slices.DeleteFunc(s.Queue[jobs:], func(q batch.Queued) bool { return q.Gang != "" })
			s.Queue = s.Queue[:jobs]
			return run(t, s, later)
		}}
	}
	return []Case{
		on("Plan/on=teams", Quick, func(t *trial, s *batch.Snapshot, _ []batch.Queued) error { return t.load(s) }),
		on("Restart", Time, (*trial).restart), on("Serve", Time, (*trial).serve), on("Change", Time, (*trial).change),
	}
}

// milliseconds reports the time of one call.
func (t *trial) milliseconds(name string, call func() error) error {
	began := time.Now()
	err := call()
	t.report(time.Since(began).Seconds()*1000, name+"-ms")
	return err
}

func (t *trial) restart(s *batch.Snapshot, _ []batch.Queued) error {
	return t.time(func() error {
		var p *planner.Planner
		var saved bytes.Buffer
		err := t.milliseconds("plan", func() (err error) {
			p, _, err = planner.Load(s, t.planner())
			return err
		})
		if err != nil {
			return err
		}
		err = t.milliseconds("save", func() error { return p.Save(&saved) })
		t.report(float64(saved.Len())/1e6, "MB")
		return cmp.Or(err, t.milliseconds("restore", func() error {
			_, err := planner.Restore(&saved, t.planner())
			return err
		}))
	})
}

// change times the calls that plan every job again.
func (t *trial) change(s *batch.Snapshot, more []batch.Queued) error {
	full, _, err := planner.Load(s, t.planner())
	if err != nil {
		return err
	}
	full.Dispatch()
	urgent, node := more[0].Submission, s.Nodes[0]
	urgent.Tier, urgent.Limits, urgent.NodeCount, urgent.Within, node.Name = 1, nil, 16, "rack", "new"
	return t.time(func() error {
		p, victims := full.Clone(), []string(nil)
		return errors.Join(
			t.milliseconds("add-node", func() error { return p.AddNodes(node) }),
			t.milliseconds("higher-tier", func() error { _, err := p.Submit(urgent); return err }),
			t.milliseconds("victims", func() (err error) { victims, err = p.Victims(urgent.ID); return err }),
			t.milliseconds("preempt", func() error { defer p.Dispatch(); return p.Preempt(urgent.ID, victims) }))
	})
}

// serve compares the mean time of a submission through the library and through two pipes.
func (t *trial) serve(s *batch.Snapshot, more []batch.Queued) error {
	full, _, err := planner.Load(s, t.planner())
	if err != nil {
		return err
	}
	return t.time(func() error {
		p, began := full.Clone(), time.Now()
		for _, q := range more {
			if _, err := p.Submit(q.Submission); err != nil {
				return err
			}
		}
		t.report(time.Since(began).Seconds()*1e6/float64(len(more)), "library-µs")
		took, err := t.submitThroughPipes(full.Clone(), more)
		t.report(took.Seconds()*1e6/float64(len(more)), "served-µs")
		return err
	})
}

func (t *trial) submitThroughPipes(p *planner.Planner, jobs []batch.Queued) (took time.Duration, _ error) {
	in, requests, err := os.Pipe()
	replies, out, otherErr := os.Pipe()
	err = cmp.Or(err, otherErr)
	if err != nil {
		return 0, err
	}
	ended := make(chan error)
	go func() { ended <- serve.New(p, t.planner(), nil).Serve(t.ctx, in, out) }()
	lines := bufio.NewScanner(replies)
	for i := 0; i < len(jobs) && err == nil; i++ {
		job, _ := json.Marshal(jobs[i].Submission) // it has nothing that JSON lacks
		line, began := slices.Concat([]byte(`{"op":"submit","job":`), job, []byte("}\n")), time.Now()
		_, err = requests.Write(line)
		if err == nil && (!lines.Scan() || !bytes.HasPrefix(lines.Bytes(), []byte(`{"ok":true`))) {
			err = errors.New("the server answers " + lines.Text())
		}
		took += time.Since(began)
	}
	return took, errors.Join(err, requests.Close(), <-ended, in.Close(), out.Close(), replies.Close())
}
