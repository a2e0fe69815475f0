package jobfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/swf"
)

// read puts the jobs on a pool of 64 processors if there are no nodes.
func read(jobs, nodes string) (p *batch.Problem, err error) {
	options := swf.Options{Clusters: batch.SingleCluster(64)}
	if nodes != "" {
		options, err = ReadNodes(strings.NewReader(nodes))
	}
	if err == nil {
		p, _, err = ReadJobs(strings.NewReader(jobs), options)
	}
	return p, err
}

func TestAJobsSizeFollowsFromWhatItGives(t *testing.T) {
	const gpuJobs = "job_id,submission_time,duration,num_gpu\nc9c620ea-0000-c1a9-8abe-000000000001,5,60,16\nb,6,60,1\nc,7,60,0\n"
	for _, c := range []struct{ jobs, nodes, want string }{
		{gpuJobs, "", "[16 1]"},
		{gpuJobs, "name,gpus,count\ng,8,4\n", "[16 1] [{0 16 2} {0 1 1}]"},
		{gpuJobs, "host,cores,gpus,count\ng,96,8,4\nc,64,,2\n", "[16 1] [{0 16 2} {0 1 1}]"},
		{"submit,run,cpus,gpus\n0,9,96,8\n", "name,gpus\ng,8\n", "[8] [{0 8 1}]"},
		{"submit,run,cpus,memory\n0,9,2,100G\n0,9,2,512\n", "name,cpus,mem_gb,count\nn,8,64,2\n", "[2 2] [{102400 0 2} {512 0 1}]"},
		{"submit,run,cpus\n0,9,24\n0,9,32\n", "name,cpus,count\nbig,16,1\nsmall,8,2\n", "[24 32] [{0 0 3} {0 0 0}]"},
		{"submit,run,cpus,nodes\n0,9,4,2\n0,9,4,0\n", "name,cpus,count\nn,8,2\n", "[4 4] [{0 0 2} {0 0 0}]"},
		{"submit,run,nodes\n0,9,2\n0,9,\n", "name,cpus,count\nn,8,2\n", "[16 1] [{0 0 2} {0 0 1}]"},
	} {
		p, err := read(c.jobs, c.nodes)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(p.Jobs.Procs)
		if p.Placement != nil {
			got += fmt.Sprint(" ", p.Placement.Demands)
		}
		if got != c.want || p.Validate() != nil {
			t.Errorf("%q on %q: got %s and %v, want %s", c.jobs, c.nodes, got, p.Validate(), c.want)
		}
	}
}

func TestTimesAndUsersFollowTheTraceRules(t *testing.T) {
	p, err := read("SubmitTime;Run Time;Time Limit;User\n1970-01-01 00:02:00;1:00:00;600;ann\n1970-01-01T01:01:00+01:00;7,9;UNLIMITED;\n", "")
	want := batch.Jobs{ID: []string{"2", "1"}, Submit: []int64{60, 120}, Run: []int32{7, 600}, Estimate: []int32{7, 600}, Procs: []int32{1, 1}, User: []int32{1, 0}}
	if err != nil || !reflect.DeepEqual(p.Jobs, want) || p.UserNames[0] != "ann" || p.RecordedWait != nil {
		t.Errorf("got %+v and %v", p, err)
	}
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	const job = "submit,run\n0,1\n"
	for _, c := range [][3]string{
		{"id,submit,run\na,0,1\na,0,1\n", "", `line 3: job "a" is on line 2 too`},
		{"submit,run,user\n0,1,ann\n0,1,Ann\n", "", `line 3: "Ann" is nearly the "ann"`},
		{"submit,run\n0,10:00\n", "", `line 2: run is "10:00"`},
		{"submit,run\n01/02/2024 10:00,1\n", "", `line 2: submit is "01/02/2024 10:00"`},
		{"submit,run,gpus\n0,1,-4\n", "", `line 2: gpus is "-4"`},
		{"submit,run,deadline\n0,1,5\n", "", `line 1: the column "deadline" is unknown`},
		{job, "name,memory\nn,5\n", `line 2: node "n" has neither`},
		{job, "name,cpus,gpus\na,1,1\nb,,1\n", "line 3: only some nodes have CPUs"},
		{job, "name,cpus,count\na,1,2000000\n", "line 2: the count is 2000000"},
		{job, "name,cpus,speed\na,1,1\nb,1,2\n", `line 3: the nodes of "cluster" differ in speed`},
	} {
		_, err := read(c[0], c[1])
		_, placed := errors.AsType[*format.Error](err)
		if !placed || !strings.HasPrefix(err.Error(), c[2]) {
			t.Errorf("got %v, want %s", err, c[2])
		}
	}
}

func rewrite(t *testing.T, p *batch.Problem) *batch.Problem {
	t.Helper()
	var jobs, nodes bytes.Buffer
	err := errors.Join(WriteJobs(&jobs, p), WriteNodes(&nodes, p.Placement.Nodes))
	again, readErr := read(jobs.String(), nodes.String())
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	return again
}

func TestAProblemComesBackAsItWasWritten(t *testing.T) {
	node := func(name, cluster string, speed float64, gpus int64) batch.Node {
		return batch.Node{Name: name, Cluster: cluster, Speed: speed, Resources: batch.Resources{batch.CPU: 8, batch.GPU: gpus}}
	}
	p := &batch.Problem{
		Jobs:     batch.Jobs{ID: []string{"=a", "b,c"}, Submit: []int64{-5, 9}, Run: []int32{3, 4}, Estimate: []int32{30, 4}, Procs: []int32{12, 2}, User: []int32{7, -1}},
		Clusters: batch.Clusters{{Name: "old", Procs: 16, Speed: 1}, {Name: "new", Procs: 8, Speed: 1.125}},
		Placement: &batch.Placement{
			Nodes:   []batch.Node{node("n1", "old", 1, 0), node("n2", "old", 1, 0), node("g", "new", 1.125, 4)},
			Demands: []batch.Demand{{}, {MemoryMB: 100, GPUs: 2, Nodes: 1}},
		},
	}
	again := rewrite(t, p)
	if !reflect.DeepEqual(again, p) {
		t.Errorf("got %+v and %+v", again, again.Placement)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("id,submit,run,limit,user,nodes,cpus,memory,gpus,note\na,0,1:00:00,,u,,9,1G,2,text\n", "name,cpus,memory_gb,gpus,count\nn,8,2,1,3\n")
	f.Fuzz(func(t *testing.T, jobs, nodes string) {
		p, err := read(jobs, nodes)
		if err == nil && p.Validate() != nil {
			t.Fatal(p.Validate())
		}
	})
}

func ExampleReadJobs() {
	machine, _ := ReadNodes(strings.NewReader("name,gpus,count\ndgx,8,4\n"))
	problem, _, err := ReadJobs(strings.NewReader("submit,duration,gpus\n0,3600,16\n"), machine)
	fmt.Println(problem.Placement.Demands[0].Nodes, err)
	// Output: 2 <nil>
}
