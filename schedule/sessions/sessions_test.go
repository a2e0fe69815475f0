package sessions_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/sessions"
)

// worked has three sessions that want 11 cores in all. They reserve 2, 3 and 1, as the last wants less than its minimum.
func worked(cores int64) *sessions.Problem {
	return &sessions.Problem{Cores: cores, Sessions: []sessions.Session{
		{Name: "a", Priority: 1, Minimum: 2, Demand: 6}, {Name: "b", Priority: 2, Minimum: 3, Demand: 4}, {Name: "c", Priority: 1, Minimum: 5, Demand: 1},
	}}
}

func TestCheckAcceptsFairAllocationsAndRejectsEachOtherKind(t *testing.T) {
	const valid = "<nil>"
	for _, c := range []struct {
		cores int64
		given []int64
		want  string
	}{
		{8, []int64{3, 4, 1}, valid},
		{20, []int64{6, 4, 1}, valid},
		{4, []int64{1, 3, 0}, valid},
		{8, []int64{4, 4}, "cores for each session"},
		{8, []int64{6, 3, -1}, `"c" has -1 cores`},
		{8, []int64{2, 5, 1}, `"b" has 5 cores and wants 4`},
		{8, []int64{2, 4, 1}, "7 of 8 cores are used"},
		{8, []int64{4, 4, 1}, "9 of 8 cores are used"},
		{8, []int64{5, 2, 1}, "more than its minimum while another has less"},
	} {
		if err := sessions.Check(worked(c.cores), c.given); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%v of %d: got %v, want %s", c.given, c.cores, err, c.want)
		}
	}
}

func TestValidateRefusesWhatIsOutOfRange(t *testing.T) {
	for cores, valid := range map[int64]bool{-1: false, 0: true, sessions.MaxCores: true, sessions.MaxCores + 1: false} {
		if err := worked(cores).Validate(); (err == nil) != valid {
			t.Errorf("%d cores: %v", cores, err)
		}
	}
	for _, s := range []sessions.Session{
		{Priority: 0}, {Priority: math.NaN()}, {Priority: 2 * sessions.MaxPriority},
		{Priority: 1, Minimum: -1}, {Priority: 1, Demand: -1}, {Priority: 1, Demand: sessions.MaxCores + 1},
	} {
		p := worked(8)
		s.Name = "odd"
		p.Sessions = append(p.Sessions, s)
		if err := p.Validate(); !strings.Contains(fmt.Sprint(err), `session "odd"`) {
			t.Errorf("%+v: got %v", s, err)
		}
	}
}
