package groupfile_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/format/groupfile"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/groups"
)

func TestSizesDefaultToTheMemoryAndEmptyLimitsAreNone(t *testing.T) {
	var p groups.Problem
	err := errors.Join(
		groupfile.ReadJobs(strings.NewReader("job,mi,memory_mb,size_mb,working_set_kb\na,10,2,3,512\nb,20,4,,\n"), &p),
		groupfile.ReadResources(strings.NewReader("machine,mips,memory_mb,bandwidth_mb_s,l2_kb\nx,100,8,5,2048\ny,50,,,\n"), &p),
	)
	none := math.Inf(1)
	want := groups.Problem{
		JobName: []string{"a", "b"}, Need: []groups.Amounts{{10, 2, 3, 0.5}, {20, 4, 4, 4}},
		Resources: []groups.Resource{{Name: "x", MIPS: 100, Memory: 8, Bandwidth: 5, L2: 2}, {Name: "y", MIPS: 50, Memory: none, Bandwidth: none, L2: none}},
	}
	if err != nil || !reflect.DeepEqual(p, want) {
		t.Errorf("got %+v and %v", p, err)
	}
}

func TestTheCacheMayBeLeftOutOnlyIfItIsIgnored(t *testing.T) {
	for _, ignore := range []bool{false, true} {
		err := groupfile.ReadResources(strings.NewReader("name,mips,memory_mb,bandwidth_mb_s\nx,1,1,1\n"), &groups.Problem{IgnoreL2: ignore})
		if (err == nil) != ignore {
			t.Errorf("with IgnoreL2 %v: %v", ignore, err)
		}
	}
}

func TestFaultsAreOnTheirLines(t *testing.T) {
	jobs := func(rows string) error {
		return groupfile.ReadJobs(strings.NewReader("name,mi,memory_mb\n"+rows), &groups.Problem{})
	}
	resources := func(rows string) error {
		return groupfile.ReadResources(strings.NewReader("name,mips,memory_mb,bandwidth_mb_s,l2_kb\n"+rows), &groups.Problem{})
	}
	for want, err := range map[string]error{
		`line 3: "a" is on line 2 too`:         jobs("a,1,1\na,1,1\n"),
		`line 2: job "a": the memory is -1`:    jobs("a,1,-1\n"),
		`line 3: "x" is on line 2 too`:         resources("x,1,1,1,1\nx,1,1,1,1\n"),
		`line 2: resource "x": the speed is 0`: resources("x,0,1,1,1\n"),
	} {
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWritePlan(t *testing.T) {
	p := &groups.Problem{JobName: []string{"a", "=b"}, Resources: []groups.Resource{{Name: "x"}, {Name: "y,z"}}}
	plan := &groups.Plan{Groups: []groups.Group{{Resource: 1, ClosedBy: groups.Memory, Alone: true}, {ClosedBy: groups.End}}, Of: []int32{1, 0}}
	var got strings.Builder
	err := groupfile.WritePlan(&got, p, plan)
	if err != nil || got.String() != "job,group,resource,closed_by,alone\na,1,x,end,false\n'=b,0,\"y,z\",memory,true\n" {
		t.Errorf("got %v and\n%s", err, &got)
	}
}

// Whatever the readers accept is a valid problem.
func FuzzRead(f *testing.F) {
	f.Add("name\tmi\tmemory_mb\tsize_mb\tworking_set_kb\tmips\tbandwidth_mb_s\tl2_kb\r\na\t9\t2\t1\t4\t5\t6\t7\r\n")
	f.Add("name,mi,memory_mb,mips,bandwidth_mb_s,l2_kb\na,9,2,5,6,7\n")
	f.Fuzz(func(t *testing.T, text string) {
		p := &groups.Problem{Granularity: 1, Transfer: 1}
		// A strict reader refuses the numbers that are there for the other.
		resourcesErr := groupfile.ReadResources(strings.NewReader(text), p, table.Ignore("mi", "size_mb", "working_set_kb"))
		jobsErr := groupfile.ReadJobs(strings.NewReader(text), p, table.Ignore("mips", "bandwidth_mb_s", "l2_kb"))
		if resourcesErr != nil || jobsErr != nil {
			return
		}
		if err := p.Validate(); err != nil {
			t.Error(err)
		}
	})
}
