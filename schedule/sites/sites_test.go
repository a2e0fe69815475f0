package sites_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/sites"
)

// worked has sites with capacities of 6, 4 and 1. The first has a background of 1, and only the second has a cap.
func worked(t *testing.T) *sites.Problem {
	var p sites.Problem
	err := errors.Join(
		p.Add(sites.Site{Name: "a", Servers: 2, ServiceRate: 3, Background: 1}),
		p.Add(sites.Site{Name: "b", Servers: 4, ServiceRate: 1, Delay: 0.5, MaxRate: new(2.0)}),
		p.Add(sites.Site{Name: "c", Servers: 1, ServiceRate: 1}),
	)
	if err != nil {
		t.Fatal(err)
	}
	return &p
}

func TestRoomIsTheLesserOfTheCapAndTheSpareCapacity(t *testing.T) {
	p := worked(t)
	if got := []float64{p.Room(0), p.Room(1), p.Room(2)}; !slices.Equal(got, []float64{5, 2, 1}) {
		t.Errorf("got %v", got)
	}
	some := p.Select([]int{2, 1})
	if err := some.Validate(); err != nil || !slices.Equal(some.Name, []string{"c", "b"}) || !math.IsInf(some.Cap(0), 1) || some.Cap(1) != 2 || some.Delay[1] != 0.5 {
		t.Errorf("got %+v and %v", some, err)
	}
}

func TestCheckAcceptsASplitAndRejectsEachBrokenOne(t *testing.T) {
	for _, c := range []struct {
		split []float64
		want  string
	}{
		{[]float64{3.5, 2, 0.5}, "<nil>"},
		{[]float64{4, 2}, "a rate for each site"},
		{[]float64{4.5, 2, -0.5}, `"c" gets the rate -0.5`},
		{[]float64{4, 2, math.NaN()}, `"c" gets the rate NaN`},
		{[]float64{3, 2, 1}, `"c" gets the rate 1,`},
		{[]float64{5, 1, 0}, `"a" gets the rate 5, besides 1`},
		{[]float64{3, 3, 0}, "over its cap of 2"},
		{[]float64{3, 2, 0}, "add up to 5, not 6"},
		{[]float64{4, 2, 1e-9}, "add up to 6.000000001"},
	} {
		if err := sites.Check(worked(t), 6, c.split); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v: got %v, want %s", c.split, err, c.want)
		}
	}
}

func TestAnInvalidSiteIsNamedAndNotAdded(t *testing.T) {
	for want, s := range map[string]sites.Site{
		"0 servers":                   {ServiceRate: 1},
		"the service rate is 0":       {Servers: 1},
		"the delay is -1":             {Servers: 1, ServiceRate: 1, Delay: -1},
		"the background rate is NaN":  {Servers: 1, ServiceRate: 1, Background: math.NaN()},
		"not below the capacity of 2": {Servers: 2, ServiceRate: 1, Background: 2},
		"the cap is -1":               {Servers: 1, ServiceRate: 1, MaxRate: new(-1.0)},
	} {
		p := worked(t)
		s.Name = "odd"
		got := fmt.Sprint(p.Add(s))
		if !strings.HasPrefix(got, `site "odd"`) || !strings.Contains(got, want) || p.Len() != 3 {
			t.Errorf("got %s and %d sites, want %s", got, p.Len(), want)
		}
	}
}

func TestValidateChecksTheArrays(t *testing.T) {
	short, idle := worked(t), worked(t)
	short.Delay, idle.Servers[2] = short.Delay[:2], 0
	for want, p := range map[string]*sites.Problem{"give from 1 to": {}, "an element in each array": short, `site "c"`: idle} {
		if err := p.Validate(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
