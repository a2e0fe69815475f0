package clusters

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
)

type reader func(io.Reader) (Machine, error)

func readCSV(r io.Reader) (Machine, error) { return ReadCSV(r) }

func TestSpellingsOfOneMachine(t *testing.T) {
	want := batch.Clusters{{Name: "žlutý", Procs: 1600, Speed: 1}, {Name: "old one", Procs: 64, Speed: 0.75}}
	for text, read := range map[string]reader{
		"name,procs,speed\nžlutý,1600,1\nold one,64,0.75":                                                   readCSV,
		"\ufeffName;Procs;Speed\r\nžlutý;1600;\r\n;;\r\nold one;64,0;0,75\r\n":                              readCSV,
		"Our \"grid\", 2026\n\nSPEED\tnote\tprocs\tname\n\t\t1600\tžlutý\n.75\tx\t64\told one":              readCSV,
		"sep=,\n name , procs , speed ,\n žlutý , 1600\n \"old one\", 64 , \"0,75\",\n":                     readCSV,
		"; Alea\n0\tžlutý\t20\t80\t4\t529426432\r\n\n1\told one\t32\t2\t3\t1024\n":                          ReadMachines,
		"0\tžlutý\t2000\t9\tXeon\tlinux\tp1\t20\t1600\t80\t1\n1\told one\t1500\t9\tXeon\tlinux\t\t32\t64\n": ReadMachines,
	} {
		if got, err := read(strings.NewReader(text)); !slices.Equal(got.Clusters, want) {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestErrorsNameTheLineAndCause(t *testing.T) {
	for _, c := range []struct {
		read        reader
		text, cause string
		line        int
	}{
		{readCSV, "", "name or procs", 1},
		{readCSV, "title\nname,nodes,cores\na,2,8", "the column procs", 2},
		{readCSV, "name,procs,Procs\na,1,2", "procs twice", 1},
		{readCSV, "name,procs\n", "no row", 1},
		{readCSV, "name,procs\n\na,many", `procs is "many"`, 3},
		{readCSV, "name;procs\na;1.000", "without separators", 2},
		{readCSV, "name,procs\na,1,600", "3 values", 2},
		{readCSV, "name,procs\na,2.5", "whole number", 2},
		{readCSV, "name,procs\na,4294967297", "from 1 to", 2},
		{readCSV, "name,procs\ra,4\rTotal,4", "a sum of the others", 3},
		{readCSV, "name,procs\n,4", "name is empty", 2},
		{readCSV, "name,procs\na,4\na,4", "its own name", 3},
		{readCSV, "name,procs,speed\na,4,0", "speed 0", 2},
		{readCSV, "name,procs,speed\na,4,\"1,250\"", "fraction or thousands", 2},
		{readCSV, "title\nname,procs\n\"a,4\nb,4", "double quotes", 3},
		{ReadMachines, "\n", "without a cluster", 1},
		{ReadMachines, "0 a 4", "too few columns", 1},
		{ReadMachines, "0 a 4 2 1\n1 b -4 -2 1", "column 3 (nodes)", 2},
		{ReadMachines, "0 a 4 2 1\n1 b 4 2 5000", "speed 0.0002", 1},
	} {
		_, err := c.read(strings.NewReader(c.text))
		if at, ok := errors.AsType[*format.Error](err); !ok || at.Line != c.line || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q: want %q on line %d, got %v", c.text, c.cause, c.line, err)
		}
	}
}

func TestDatedOutagesKeepTheirDatesBesideADatedTrace(t *testing.T) {
	const date = 1_700_000_000
	for _, c := range []struct {
		text       string
		traceStart int64
		want       []batch.Outage
	}{
		{"500 a 60", date, []batch.Outage{{Start: date + 500, End: date + 560}}},
		{"1700000500 a 60", date, []batch.Outage{{Start: date + 500, End: date + 560}}},
		{"1699990000 a 60\n1699999990 a 60", date, []batch.Outage{{Start: date, End: date + 50}}},
		{"1700000500 a 60\n1700000600 a 60", 7, []batch.Outage{{Start: 507, End: 567}, {Start: 607, End: 667}}},
		{"1600000500 a 60\n1600000600 a 60", 7, []batch.Outage{{Start: 7, End: 67}, {Start: 107, End: 167}}},
	} {
		got, err := ReadOutagesDuring(strings.NewReader(c.text), []batch.Node{{Name: "n", Cluster: "a"}}, c.traceStart, Period{date, date + 1000})
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q from %d: got %v, %v", c.text, c.traceStart, got, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("title\nname;procs;speed\na;4;1,5\n")
	f.Add("0\ta\t2\t8\t1\t1024\n1\tb\t2000\t9\tXeon\tlinux\tp\t2\t4\n")
	f.Add("5\ta\t60\t0\n")
	f.Fuzz(func(t *testing.T, text string) {
		outages, _ := ReadOutages(strings.NewReader(text), []batch.Node{{Name: "n", Cluster: "a"}}, 0)
		if slices.ContainsFunc(outages, func(o batch.Outage) bool { return o.Node != 0 || o.Start < 0 || o.End <= o.Start }) {
			t.Fatalf("accepted %v", outages)
		}
		for _, read := range []reader{readCSV, ReadMachines} {
			if clusters, err := read(strings.NewReader(text)); err == nil && clusters.Clusters.Validate() != nil {
				t.Fatalf("accepted %v", clusters)
			}
		}
	})
}

func ExampleReadCSV() {
	machine, err := ReadCSV(strings.NewReader("name,procs,speed\nnew,128,1.5\nold,64,\n"))
	fmt.Println(machine.Clusters, err)
	// Output: [{new 128 1.5} {old 64 1}] <nil>
}
