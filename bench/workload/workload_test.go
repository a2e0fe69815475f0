package workload

import (
	"fmt"
	"math"
	"reflect"
	"testing"
)

func TestWorkloadHasItsLoadAndHabits(t *testing.T) {
	for _, o := range []Options{DefaultOptions(), {Jobs: 30_000, Users: 20, Procs: 100, Load: 0.3, Seed: 5}} {
		p, err := Generate(o)
		if err != nil {
			t.Fatal(err)
		}
		if err := p.Validate(); err != nil || p.Jobs.Len() != o.Jobs {
			t.Fatalf("%d jobs, %v", p.Jobs.Len(), err)
		}
		var work, accuracy, byDay float64
		for i := range o.Jobs {
			job := p.Jobs.At(i)
			work += float64(job.Run) * float64(job.Procs)
			accuracy += float64(job.Run) / float64(job.Estimate) / float64(o.Jobs)
			if hour := job.Submit / hourSeconds % 24; hour >= 9 && hour < 21 {
				byDay += 1 / float64(o.Jobs)
			}
		}
		load := work / float64(o.Procs) / float64(p.Jobs.Submit[o.Jobs-1]-p.Jobs.Submit[0])
		if math.Abs(load/o.Load-1) > 0.02 || accuracy < 0.2 || accuracy > 0.6 || byDay < 0.62 {
			t.Errorf("%+v: load %.3f, run/estimate %.2f, share by day %.2f", o, load, accuracy, byDay)
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	o := Options{Jobs: 50, Users: 1, Procs: 1, Load: 1}
	first, _ := Generate(o)
	again, _ := Generate(o)
	o.Seed++
	if other, _ := Generate(o); !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, other) {
		t.Error("the workload does not follow the seed")
	}
}

func ExampleGenerate() {
	problem, err := Generate(Options{Jobs: 500, Users: 10, Procs: 64, Load: 0.9, Seed: 1})
	fmt.Println(problem.Jobs.Len(), problem.Clusters.Procs(), err)
	// Output: 500 64 <nil>
}
