package result

import (
	"reflect"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
)

const sampleText = `policy,job,cluster,submit,start,end,procs,promise
tabu,-1,'=1+1,0,0,5,1,9
tabu,2,"''@a,b",3,4,9,1,
fcfs,-1,'=1+1,0,0,5,1,
`

func sample() (*batch.Problem, []Run) {
	p := &batch.Problem{Clusters: batch.Clusters{{Name: "=1+1", Procs: 1, Speed: 1}, {Name: "'@a,b", Procs: 1, Speed: 1}}}
	p.Jobs.Append(batch.Job{ID: "-1", Run: 5, Estimate: 5, Procs: 1})
	p.Jobs.Append(batch.Job{ID: "2", Submit: 3, Run: 5, Estimate: 5, Procs: 1})
	tabu, fcfs := batch.NewSchedule(0), batch.NewSchedule(0)
	tabu.Append(0, 0, 0, 5)
	tabu.Append(1, 1, 4, 9)
	tabu.SetPromise(0, 2, 9)
	fcfs.Append(0, 0, 0, 5)
	return p, []Run{{"tabu", tabu}, {"fcfs", fcfs}}
}

func TestNamesStayTextAndComeBackUnchanged(t *testing.T) {
	p, runs := sample()
	var text strings.Builder
	if err := Write(&text, p, runs); err != nil || text.String() != sampleText {
		t.Fatalf("wrote %s, %v", text.String(), err)
	}
	if got, err := Read(strings.NewReader(sampleText), p); !reflect.DeepEqual(got, runs) {
		t.Errorf("read %v, %v", got, err)
	}
}

func TestRowsMustMatchTheProblem(t *testing.T) {
	p, _ := sample()
	for row, want := range map[string]string{
		"x,7,=1+1,0,0,5,1,":    `line 5: job "7" is not`,
		"x,2,far,3,4,9,1,":     `line 5: cluster "far" is unknown`,
		"x,2,=1+1,2,4,9,1,":    "line 5: the trace submits job 2 at 3",
		"x,2,=1+1,3,soon,9,1,": `line 5: start is "soon"`,
	} {
		if _, err := Read(strings.NewReader(sampleText+row), p); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// Whatever passes Read and Check can be measured.
func FuzzRead(f *testing.F) {
	f.Add(sampleText)
	f.Fuzz(func(t *testing.T, text string) {
		p, _ := sample()
		runs, _ := Read(strings.NewReader(text), p)
		for _, run := range runs {
			if batch.Check(p, run.Schedule) == nil && batch.Measure(p, run.Schedule).MeanWait < 0 {
				t.Fatalf("a negative wait in %+v", run.Schedule)
			}
		}
	})
}
