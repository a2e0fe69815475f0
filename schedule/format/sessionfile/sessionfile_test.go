package sessionfile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/format/sessionfile"
	"github.com/gridsched/gridsched/schedule/sessions"
)

func TestAnEmptyDemandHasNoLimit(t *testing.T) {
	got, err := sessionfile.Read(strings.NewReader("session,weight,min,max,arrival\na,1.5,2,8,3\nb,1,,,\n"))
	want := []sessions.Session{{Name: "a", Priority: 1.5, Minimum: 2, Demand: 8, Arrival: 3}, {Name: "b", Priority: 1, Demand: sessions.MaxCores}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestFaultsAreOnTheirLines(t *testing.T) {
	for rows, want := range map[string]string{
		"a,1,1\na,1,1\n": `line 3: "a" is on line 2 too`,
		"a,0,1\n":        `line 2: session "a" has priority 0`,
		"a,,1\n":         "line 2: priority is empty",
		"a,1,1.5\n":      `line 2: demand is "1.5"`,
	} {
		if _, err := sessionfile.Read(strings.NewReader("name,priority,demand\n" + rows)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWrite(t *testing.T) {
	var got strings.Builder
	err := sessionfile.Write(&got, &sessions.Problem{Sessions: []sessions.Session{{Name: "a"}, {Name: "@b"}}}, []int64{3, 0})
	if err != nil || got.String() != "name,cores\na,3\n'@b,0\n" {
		t.Errorf("got %v and\n%s", err, &got)
	}
}

// Whatever the reader accepts is a valid problem.
func FuzzRead(f *testing.F) {
	f.Add("Sessions\n\nname;priority;minimum;demand;arrival\n\"a;b\";1,5;2;8;0\n")
	f.Fuzz(func(t *testing.T, text string) {
		list, err := sessionfile.Read(strings.NewReader(text))
		if err != nil {
			return
		}
		if err := (&sessions.Problem{Cores: 8, Sessions: list}).Validate(); err != nil {
			t.Error(err)
		}
	})
}
