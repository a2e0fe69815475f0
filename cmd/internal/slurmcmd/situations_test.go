package slurmcmd

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/slurm"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

// Each step of a situation is a command, or a job: its name, its user, what should come of it, and arguments for sbatch, in which
// $NAME is an earlier job's id. It "runs" at once, is "never" planned, or is planned in so many minutes, as 60*2 on two nodes or
// 60@n3 on that node; an array lists its tasks' minutes. Jobs have an hour's limit unless they give one.
const everyNode = "all u1 runs -N4 -n32"

var situations = map[string][]string{
	"after-time":  {"a u1 runs -t 600", "b u1 120 -d after:$a+120", "c u1 never -H", "d u1 never -d after:$c"},
	"after-start": {everyNode, "a u1 60", "b u1 90 -d after:$a+30"},
	"begin":       {"a u1 120 --begin=now+2hours", "b u1 never -t 2-0", "c u1 never -p gpu -N2", "d u1 never --begin=2099-01-01"},
	"constraints": {"a u1 runs -w n[3-4] -N2 -n16", "b u2 60@n3 -w n3", "c u2 60 -C amd&(fast|intel)", "d u2 60 -x n[1-2]", "e u2 runs -C amd|intel"},
	"exclusive":   {"a u1 runs -N4", "b u2 60 --exclusive -C amd", "c u2 60 --mem=0 -C amd", "d u2 60 -p whole"},
	"hetjob":      {"a u1 runs -p gpu --gres=gpu:2", "b u2 60,60 -n1 : -t 60 -p gpu --gres=gpu:1"},
	"hidden":      {"a u1 runs -p gpu", "b u1 60@g1 -p gpu -n8"},
	"gpu type":    {"a u1 runs -p gpu --gpus=2", "b u1 60 -p gpu --gres=gpu:A100:1", "c u1 60 -p gpu -n1 --gpus-per-task=1"},
	"other gres":  {"a u1 runs -p gpu --gres=scratch:3", "b u1 60 -p gpu --gres=scratch:2"},
	"licences":    {"a u1 runs -L matlab,ansys:3", "b u2 60 -L matlab", "c u2 60 -L ansys:2 -N2"},
	"limits": {
		"a u4 runs", "b u4 60", "c u3 runs -n4", "d u3 60 -n4", "e u2 runs -q small -n2", "f u2 60 -q small -n2", "g u2 never -q small -n4",
	},
	"mem0 on unlike nodes": {"a u1 runs -p smt", "b u1 60*2 -p unlike -N2 --mem=0"},
	"tasks":                {everyNode, "a u2 60*3 -n20 -t 10", "b u2 70*4 -n31 -t 10", "c u2 80*4 -N2-4 -n32 -t 10"},
	"tasks spread":         {"a u1 runs -N4 --ntasks-per-node=4 -t 600", "b u1 runs -N4 --ntasks-per-node=4 -t 5", "c u2 5*2 -n8", "d u2 600*1 -N1 -n8"},
	"or":                   {"a u1 runs -t 600", "b u1 runs -t 10", "c u1 10 -d afterany:$a?afterany:$b"},
	"singleton":            {"a u1 runs -J same", "b u1 60 -J same -d singleton", "c u1 runs -J other -d singleton"},
	"partition down":       {"a u1 never -p closed"},
	"tiers":                {everyNode, "a u2 120 -N4 -n32", "b u2 60 -p urgent -N4 -n32"},
	"threads":              {"a u1 runs -p smt -n8", "b u1 60,60,60,60,120,120 -p smt -a 1-6"},
	"throttle":             {everyNode, "a u1 60,120,180 -a 1-3%1"},
	"suspended":            {"a u1 runs -p gpu --gres=gpu:2 --mem=16000", "scontrol suspend $a", "b u2 60 -p gpu --gres=gpu:1 --mem=8000"},
	"no limit":             {"a u1 runs -p unlike -N2 --exclusive", "b u1 60 -p unlike -t UNLIMITED", "c u1 60 -p unlike -t 400-0"},
	"future reservation":   {reserve + "StartTime=now+2hours Nodes=n1 Users=u1", "a u1 120@n1 --reservation=r"},
	"into reservation":     {reserve + "StartTime=now Nodes=n[1-4] Users=u1", "a u1 runs --reservation=r -N4 -n32 -t 10", "b u1 10 --reservation=r", "c u2 600"},
	"some cores": {
		reserve + "StartTime=now Nodes=n[1-4] CoreCnt=1,1,1,1 Users=u3", "a u1 runs -N4 --ntasks-per-node=7 -t 10", "b u2 10", "c u2 600 -N1 -n8",
	},
	"floating reservation": {reserve + "StartTime=now+1hour Nodes=g1 Flags=TIME_FLOAT Users=root", "a u1 never -p gpu -t 600", "b u1 runs -p gpu -t 10"},
	"time-min": {
		reserve + "StartTime=now+2hours Nodes=g1 Flags=MAINT Users=root", "a u1 runs -p gpu -n8", "b u2 60 -p gpu -n8 -t 600 --time-min=10",
	},
	"names stay text": {everyNode, "a u1 60 -J a|b\\n9|u1|RUNNING\"\\nJobId=9 --comment=@x,\"\\n"},
}

const reserve = "scontrol create reservation ReservationName=r Duration=600 "

// site is the cluster of testdata/slurm/site.conf.
type site struct {
	*testing.T
	ids map[string]string
}

func (s site) run(program string, args ...string) string {
	s.Helper()
	text, err := Call(s.Context(), "", program, args...)
	if err != nil {
		s.Fatal(args, err)
	}
	return strings.TrimSpace(string(text))
}

func (s site) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s:\n%s", what, s.run("squeue", "-a"))
		}
	}
}

func (s site) running() []string {
	return slices.Sorted(strings.FieldsSeq(s.run("squeue", "-a", "-h", "-t", "running", "-o", "%i")))
}

// settle gives both of Slurm's schedulers, which run each second, their turn.
func settle() { time.Sleep(1500 * time.Millisecond) }

func TestPlansAgreeWithWhatSlurmDoes(t *testing.T) {
	var c slurm.Cluster
	if os.Getenv("GRIDSCHED_SLURM") == "" || (Client{}).Config(t.Context(), &c) != nil || c.Setting("ClusterName") != "site" {
		t.Skip("there is no private Slurm with accounting; run .ci/slurm -c testdata/slurm/site.conf")
	}
	for _, command := range []string{
		"add account lab", "add qos small MaxTRESPerUser=cpu=2", "add user u1,u2,u3,u4 account=lab qos=normal,small",
		"modify user u3 set GrpTRES=cpu=4", "modify user u4 set MaxJobs=1",
	} {
		_, _ = Call(t.Context(), "", "sacctmgr", append([]string{"-i"}, strings.Fields(command)...)...) // an earlier run may have done it
	}
	for _, name := range slices.Sorted(maps.Keys(situations)) {
		t.Run(name, func(t *testing.T) {
			s := site{t, map[string]string{}}
			defer s.clear()
			wants := s.submit(situations[name])
			settle()
			cluster, plan := s.plan()
			for id, want := range wants {
				if got := outcome(cluster, plan, id, want); got != want {
					t.Errorf("job %s: got %s, want %s", id, got, want)
				}
			}
			s.advance(cluster, plan)
		})
	}
}

func (s site) clear() {
	if ids := strings.Fields(s.run("squeue", "-a", "-h", "-o", "%F")); len(ids) > 0 {
		_, _ = Call(s.Context(), "", "scancel", ids...) // some have just ended
	}
	s.await("an empty queue", func() bool { return s.run("squeue", "-a", "-h") == "" })
	_, _ = Call(s.Context(), "", "scontrol", "delete", "ReservationName=r") // there may be none
}

// submit returns what should come of each job that waits, by its id.
func (s site) submit(steps []string) map[string]string {
	wants := map[string]string{}
	for _, step := range steps {
		words := strings.Fields(os.Expand(step, func(name string) string { return s.ids[name] }))
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], `\n`, "\n")
		}
		if words[0] == "scontrol" {
			s.run(words[0], words[1:]...)
			continue
		}
		args := slices.Concat([]string{"--parsable", "--uid=" + words[1], "-D/tmp", "-o/dev/null", "-t60", "--wrap=exec sleep 600"}, words[3:])
		if slices.Contains(args, ":") {
			args = append(args, "--uid="+words[1], "--wrap=exec sleep 600")
		}
		id := s.run("sbatch", args...)
		s.ids[words[0]] = id
		if words[2] == "runs" {
			s.await("job "+words[0], func() bool { return slices.Contains(s.running(), id) })
		} else {
			wants[id] = words[2]
		}
	}
	return wants
}

// plan fills gaps in order of priority, as Slurm does.
func (s site) plan() (*slurm.Cluster, *batch.Plan) {
	c, options := &slurm.Cluster{Zone: time.UTC, TrustFit: true}, planner.DefaultOptions() // so that nothing rests on Slurm's own expectations
	options.Search.Iterations = search.NoIterations
	var result planner.Result
	fill := func(snapshot *batch.Snapshot) (_ *batch.Plan, err error) {
		result, err = planner.Solve(s.Context(), snapshot, options)
		return &result.Plan, err
	}
	if err := cmp.Or(Client{}.Present(s.Context(), c, nil), c.Rebuild(), c.Settle(fill)); err != nil {
		s.Fatal(err)
	}
	_, err := fill(&c.Snapshot)
	err = cmp.Or(err, batch.CheckPlan(&c.Snapshot, &result.Plan))
	if err != nil {
		s.Fatal(err)
	}
	c.Explain(&result.Plan)
	if len(result.Warnings) > 0 {
		s.Error(result.Warnings)
	}
	return c, &result.Plan
}

// outcome spells the plan of a job as want does.
func outcome(c *slurm.Cluster, plan *batch.Plan, id, want string) string {
	var tasks []string
	for _, b := range plan.Jobs {
		if c.Row(b.ID).Family != id {
			continue
		}
		text := strconv.FormatInt((b.Start-c.Snapshot.Now+30)/60, 10)
		if strings.Contains(want, "*") {
			text += fmt.Sprint("*", len(b.Nodes))
		} else if strings.Contains(want, "@") {
			text += "@" + strings.Join(b.Nodes, ",")
		}
		tasks = append(tasks, text)
	}
	if i := slices.IndexFunc(plan.Unplaceable, func(u batch.Unplaceable) bool { return u.ID == id }); i >= 0 && want != "never" {
		return plan.Unplaceable[i].Reason
	}
	return cmp.Or(strings.Join(tasks, ","), "never")
}

// advance ends the jobs that are due to end first. Slurm must then start the jobs that are planned for that time, and no others.
func (s site) advance(c *slurm.Cluster, plan *batch.Plan) {
	const slack = 30 // seconds between jobs that were submitted together
	first, want := int64(batch.Never), s.running()
	for _, r := range c.Snapshot.Running {
		first = min(first, r.End)
	}
	for _, r := range c.Snapshot.Running {
		if r.End-slack <= first && c.Row(r.ID) != nil {
			s.run("scancel", r.ID)
			want = slices.DeleteFunc(want, func(id string) bool { return id == r.ID })
		}
	}
	for _, b := range plan.Jobs {
		if first != batch.Never && b.Start-slack <= first && b.Reason != batch.ForEarliest {
			want = append(want, b.ID)
		}
	}
	slices.Sort(want)
	s.await(fmt.Sprint("just the jobs ", want), func() bool { return slices.Equal(s.running(), want) })
	settle()
	if !slices.Equal(s.running(), want) {
		s.Errorf("Slurm runs %v, and the plan %v", s.running(), want)
	}
}
