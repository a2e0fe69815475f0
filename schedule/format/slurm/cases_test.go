package slurm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

// planned gives each job of a checked plan as id@delay*nodes, and then each other as id!reason.
func planned(t *testing.T, c *Cluster) string {
	t.Helper()
	options := planner.DefaultOptions()
	options.Search.Iterations = search.NoIterations
	var result planner.Result
	fill := func(s *batch.Snapshot) (_ *batch.Plan, err error) {
		result, err = planner.Solve(t.Context(), s, options)
		return &result.Plan, err
	}
	err := c.Settle(fill)
	if err == nil {
		_, err = fill(&c.Snapshot)
	}
	err = cmp.Or(err, batch.CheckPlan(&c.Snapshot, &result.Plan))
	if err != nil {
		t.Fatal(err)
	}
	c.Explain(&result.Plan)
	slices.SortStableFunc(result.Jobs, func(a, b batch.Booking) int { return cmp.Or(byStart(a, b), strings.Compare(a.ID, b.ID)) })
	var words []string
	for _, b := range result.Jobs {
		words = append(words, fmt.Sprintf("%s@%d*%d", b.ID, b.Start-c.Snapshot.Now, len(b.Nodes)))
	}
	for _, u := range result.Unplaceable {
		words = append(words, u.ID+"!"+c.Row(u.ID).Reason)
		if !strings.Contains(u.Reason, c.Row(u.ID).Reason) {
			t.Errorf("job %s lacks Slurm's reason: %s", u.ID, u.Reason)
		}
	}
	return strings.Join(words, " ")
}

func TestExportsWithFewColumns(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{}
	for _, f := range archive.Files {
		files[f.Name] = f.Data
	}
	read := func(name, nodes, reservations string) (*Cluster, error) {
		now, _ := strconv.ParseInt(strings.TrimSpace(string(files[name+"/now"])), 10, 64)
		c := &Cluster{Snapshot: batch.Snapshot{Now: now}, Zone: time.UTC}
		return c, errors.Join(c.ReadNodes(bytes.NewReader(files[name+"/"+nodes])), c.ReadReservations(bytes.NewReader(files[name+"/"+reservations])),
			c.ReadQueue(bytes.NewReader(files[name+"/squeue.txt"])))
	}
	for name, want := range map[string]string{
		"after-time": "24@7197*1 25!JobHeldUser 26!Dependency", "begin-far-ahead": "2!BeginTime",
		"begin-partlimit": "58@7197*1 59!PartitionTimeLimit 60!PartitionNodeLimit", "blocked": "2@60*1", "completing": "2@1*1",
		"constraint-nodelist": "10@3597*1 8@3597*1 9@4167*1", "exclusive-mem0": "4@3597*1 5@3597*1 6@4171*1", "expediting": "1@0*1 2@3600*1",
		"gpu-type-case": "1@0*1", "hetjob": "43+0@3597*1 43+1@3597*1", "hidden-partition": "75@3597*1", "into-future-reservation": "34@7197*1",
		"into-reservation": "33@596*1", "licence": "20@3597*1", "limit-invalid": "2@0*1", "limits": "63@3598*1 65@3598*1 67@3598*1 68!QOSMaxCpuPerUserLimit",
		"mem0-unlike-nodes": "2@0*2", "memory-not-consumable": "2_1@0*1 2_2@0*1 2_3@0*1 2_4@0*1", "ntasks-busy": "12@3597*3 13@3597*2 14@4197*4 15@4797*4",
		"ntasks-spread": "18@297*2", "or-dependency": "29@596*1", "oversubscribed": "2@35000*2", "partial-core-reservation": "36@597*1",
		"partition-down": "61!PartitionDown", "priority-tier": "41@3597*4 40@7197*4", "reservation-unlisted-node": "2@0*1", "shards": "1@0*1 2@3600*1",
		"singleton": "22@3597*1", "smt": "69_5@3597*1 69_6@3597*1 69_7@3597*1 69_8@3597*1 69_10@7197*1 69_11@7197*1 69_12@7197*1 69_9@7197*1",
		"suspended": "77@3600*1", "throttle-lost": "5_0@3540*1 5_2@7140*1 5_3@10740*1 5_4@14340*1", "time-float": "2!Resources", "time-min": "79@3597*1",
	} {
		c, err := read(name, "sinfo.txt", "reservations.txt")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := planned(t, c); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	for _, c := range [][4]string{
		{"hidden-partition", "sinfo-as-user.txt", "", "75!Resources"}, {"begin-far-ahead", "sinfo.txt", "reservation-2100.txt", "2!BeginTime"},
	} {
		if cluster, err := read(c[0], c[1], c[2]); err != nil || planned(t, cluster) != c[3] {
			t.Errorf("%v: %v", c, err)
		}
	}
	if c, err := read("unlimited-backlog", "sinfo.txt", ""); err != nil || strings.Count(planned(t, c), "@") != 100 {
		t.Errorf("not all jobs without a limit are planned: %v", err)
	}
	if _, err := read("gpus-not-in-tres", "sinfo.txt", ""); !errors.Is(err, errHiddenGPUs) {
		t.Errorf("hidden GPUs give %v", err)
	}
}

const twoNodes = "NODELIST|PARTITION|STATE|CPUS|MEMORY|GRES|TIMELIMIT|ACTIVE_FEATURES\nn1|p*|idle|8|16000|(null)|infinite|a,x\nn2|p*|idle|8|16000|(null)|infinite|b,x\n"

// listing makes a queue at time 1000 of rows such as "2 cpu=4 dependency=after:1". A job waits, for one CPU for 100 s, unless its row says otherwise.
func listing(rows ...string) string {
	_, names := QueueColumns()
	text := strings.Join(names, ";") + "\n"
	for _, row := range rows {
		words := strings.Fields(row)
		cells := map[string]string{
			"jobid": words[0], "user": "u", "state": "PENDING", "submit_time": "1000", "time_limit": "1:40", "partition": "p", "tres_alloc": "cpu=1", "account": "lab",
		}
		for _, word := range words[1:] {
			switch name, value, _ := strings.Cut(word, "="); name {
			case "cpu":
				cells["tres_alloc"] = word
			case "nodelist":
				cells["state"], cells["start_time"], cells[name] = "RUNNING", "1000", value
			default:
				cells[name] = value
			}
		}
		for _, name := range names {
			text += cells[name] + ";"
		}
		text += "\n"
	}
	return text
}

func TestWhatJobsWaitFor(t *testing.T) {
	const accounts = `Licenses=cad:3
ClusterName=c Account=root UserName= Partition= ParentAccount= GrpJobs=N(0) GrpTRES=cpu=6(0),mem=N(0) MaxJobs=
ClusterName=c Account=lab UserName= Partition= ParentAccount=root(1) GrpJobs=N(0) GrpTRES=cpu=N(0) MaxJobs=1(0)
ClusterName=c Account=lab UserName=v(7) Partition= ParentAccount= GrpJobs=N(0) GrpTRES=cpu=N(0) MaxJobs=1(0)
QOS=many(2) GrpJobs=N(0) GrpTRES=cpu=N(0) Priority=5 Account Limits=No Accounts User Limits= 7={MaxJobsPU=2(0) MaxTRESPU=cpu=N(0)}
`
	for want, rows := range map[string][]string{
		"1@100*1 2@160*1":              {"9 cpu=16,node=2 account=- nodelist=n[1-2]", "1", "2 dependency=after:1+1(unfulfilled)"},
		"1@0*1 2@0*1 3@300*1 4@360*1":  {"1", "2 dependency=after:1", "3 dependency=after:2+5", "4 dependency=after:3+1"},
		"1@0*1 2@0*1 3@50*1":           {"1", "2 time_limit=0:50", "3 dependency=afterok:1(unfulfilled)?afterok:2(unfulfilled)"},
		"1@0*1 2@0*1 3@100*1 4@200*1":  {"1 name=a", "2 name=b dependency=singleton", "3 name=a dependency=singleton", "4 name=a dependency=singleton"},
		"1@0*1 2! 3!Dependency":        {"1", "2 dependency=afterok:7(failed)", "3 dependency=afterok:8(unfulfilled) reason=Dependency"},
		"3@0*1 2! 1!":                  {"1 dependency=afterok:2", "2 dependency=afterok:1", "3"},
		"2@0*1 1!":                     {"1 time_limit=soon", "2"},
		"2@0*1 3@100*2":                {"1 nodelist=n1 licenses=cad:2", "2 licenses=cad", "3 licenses=cad:2 cpu=4,node=2"},
		"1@0*1 2@100*1":                {"1 cpu=4", "2 cpu=4"},
		"1@0*1 3@0*1 2@100*1":          {"1 user=v", "2 user=v", "3"},
		"1@0*1 2@0*1 3@100*1":          {"1 user=v qos=many", "2 user=v qos=many", "3 user=v qos=many"},
		"1!QOSGrpNodeLimit 2!Licenses": {"1 reason=QOSGrpNodeLimit", "2 reason=Licenses"},
		"1@0*2 2!":                     {"1 cpu=2,node=2 features=(a|b)&x", "2 features=a&b"},
	} {
		c := &Cluster{Zone: time.UTC}
		err := errors.Join(c.ReadNodes(strings.NewReader(twoNodes)), c.ReadSettings(strings.NewReader(accounts)), c.ReadQueue(strings.NewReader(listing(rows...))))
		if err != nil {
			t.Errorf("%q: %v", rows, err)
		} else if got := planned(t, c); got != want {
			t.Errorf("%q: got %s, want %s", rows, got, want)
		}
	}
}

// Whatever is read makes a snapshot that the planner takes.
func FuzzPlan(f *testing.F) {
	f.Add(twoNodes, "Licenses=cad:3\nSelectTypeParameters = CR_CORE\nPartitionName=p MaxNodes=1 PriorityTier=2",
		"ReservationName=r StartTime=1100 EndTime=1200 Nodes=n1 Flags=DAILY NodeName=n1 CoreIDs=0-1", "JobId=3 NumNodes=1-2 ExcNodeList=n1 ",
		listing("1 cpu=9,mem=1G nodelist=n[1-2] licenses=cad:2", "2_[1-3%2] licenses=cad over_subscribe=NO reservation=r", "3 cpu=4 tasks=4 dependency=after:2+1",
			"4+0 features=[a*1&b*1] req_nodes=n1", "4+1 tres_per_node=gres:gpu:2 time_min=1:00 dependency=singleton"))
	f.Fuzz(func(t *testing.T, nodes, settings, reservations, details, queue string) {
		c := &Cluster{Zone: time.UTC}
		err := errors.Join(c.ReadNodes(strings.NewReader(nodes)), c.ReadSettings(strings.NewReader(settings)),
			c.ReadReservations(strings.NewReader(reservations)), c.ReadDetails(strings.NewReader(details)), c.ReadQueue(strings.NewReader(queue)))
		_, _ = c.Scheduler()
		if err == nil && len(c.Snapshot.Queue)+len(c.Snapshot.Nodes) < 200 {
			planned(t, c)
		}
	})
}
