//go:build unix

package steer

import (
	"bytes"
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gridsched/gridsched/schedule/format/slurm"
)

const now = 1_800_000_000

// program stands in for each of Slurm's. It prints a file, and then runs another that may spoil the answer.
const program = `#!/bin/sh
cd "${0%/*}"
name=${0##*/}
for last; do :; done
case $name in
  scontrol) [ $# = 0 ] && { cat >>sent; name=update; } || name=$last ;;
  squeue) sed "s/~/${last##*:}/g" squeue.txt >squeue.out ;;
esac
if [ -f "$name.sh" ]; then . "./$name.sh"; elif [ -f "$name.out" ]; then cat "$name.out"; fi
`

type fakeJob struct {
	cpus, minutes, site, submit int64
	partition, comment, node    string
	user                        int
}

// fake is a Slurm in which no time passes. A job's number is its place plus 1.
type fake struct {
	testing.TB
	*steerer
	dir  string
	jobs []fakeJob
	log  bytes.Buffer
}

func newFake(t testing.TB, nodes int, jobs ...fakeJob) *fake {
	f := &fake{TB: t, dir: t.TempDir(), jobs: jobs}
	t.Setenv("PATH", f.dir+":"+os.Getenv("PATH"))
	for _, name := range []string{"scontrol", "squeue", "sinfo", "sprio"} {
		f.write(name, program)
	}
	sinfo := "NODELIST|PARTITION|STATE|CPUS|MEMORY|GRES|TIMELIMIT\n"
	var rows strings.Builder
	for i := range nodes {
		fmt.Fprintf(&rows, "n%[1]d|a*|mixed|64|256000|(null)|infinite\nn%[1]d|b|mixed|64|256000|(null)|infinite\n", i)
	}
	f.write("sinfo.out", sinfo+rows.String())
	f.write("config.out", fmt.Sprintf("Configuration data as of %d\nClusterName = c\nSelectType = select/cons_tres\nPriorityType = priority/multifactor\nSlurmUser = s(%d)\n", now, os.Getuid()))
	f.write("partition.out", fmt.Sprintf("PartitionName=a TotalNodes=%d\nPartitionName=b TotalNodes=%[1]d\n", nodes))
	f.write("licenses.out", "No licenses configured in Slurm.\n")
	f.write("reservation.out", "No reservations in the system\n")
	f.steerer = &steerer{
		Log: slog.New(slog.NewTextHandler(&f.log, nil)), State: filepath.Join(f.dir, "state.json"), Zone: time.UTC, Apply: true, MaxUpdates: 200, Cycles: 1,
	}
	f.state, _ = loadState(f.State)
	f.publish()
	return f
}

func (f *fake) write(name, text string) {
	if err := os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o700); err != nil {
		f.Fatal(err)
	}
}

func (f *fake) publish() {
	_, names := slurm.QueueColumns()
	var squeue, sprio, details strings.Builder
	squeue.WriteString(strings.Join(names, "~") + "~\n")
	sprio.WriteString("JOBID|PRIORITY\n")
	for i, j := range f.jobs {
		id := strconv.Itoa(i + 1)
		cells := map[string]string{
			"jobid": id, "number": id, "user": fmt.Sprint("u", j.user), "state": "PENDING", "submit_time": fmt.Sprint(now - j.submit), "eligible_time": fmt.Sprint(now - 1),
			"time_limit": fmt.Sprint(j.minutes, ":00"), "partition": cmp.Or(j.partition, "a"), "priority": fmt.Sprint(1000 + j.site), "reason": "Priority",
			"tres_alloc": fmt.Sprintf("cpu=%d,mem=%dG,node=1", j.cpus, j.cpus*int64(1+j.user%4)), "tasks": fmt.Sprint(j.cpus), "comment": j.comment, "name": "a|b\n9",
		}
		if j.node != "" {
			cells["state"], cells["nodelist"], cells["start_time"] = "RUNNING", j.node, fmt.Sprint(now)
		} else {
			fmt.Fprintf(&sprio, "%s|%d|%d|0|1000|0|0|0|0|0|\n", id, 1000+j.site, j.site)
		}
		for _, name := range names {
			squeue.WriteString(cmp.Or(cells[name], "(null)") + "~")
		}
		squeue.WriteString("\n")
		fmt.Fprintf(&details, "JobId=%s %s NumNodes=%s MinMemoryCPU=1G\n", id, strings.Repeat("Field=value ", 100), []string{"1", "1-1"}[j.user%2])
	}
	f.write("squeue.txt", squeue.String())
	f.write("sprio.out", sprio.String())
	f.write("job.out", details.String())
}

// apply makes the updates that were sent, and returns their number.
func (f *fake) apply() int {
	text, _ := os.ReadFile(filepath.Join(f.dir, "sent")) // there may be none
	for line := range strings.Lines(string(text)) {
		var number int
		if _, err := fmt.Sscanf(line, "update jobid=%d", &number); err != nil {
			f.Fatal(line, err)
		}
		if _, factor, has := strings.Cut(line, "SiteFactor="); has {
			f.jobs[number-1].site, _ = strconv.ParseInt(strings.Fields(factor)[0], 10, 64)
		}
		if _, comment, has := strings.Cut(line, "Comment="); has {
			f.jobs[number-1].comment = strings.TrimSpace(comment)
		}
	}
	f.write("sent", "")
	f.publish()
	return bytes.Count(text, []byte("\n"))
}

func (f *fake) step() int {
	if err := f.cycle(f.Context()); err != nil {
		f.Fatal(err)
	}
	return f.apply()
}

// ranking lists the waiting jobs as Slurm would take them.
func (f *fake) ranking() (numbers []int) {
	for i, j := range f.jobs {
		if j.node == "" {
			numbers = append(numbers, i+1)
		}
	}
	slices.SortStableFunc(numbers, func(a, b int) int { return cmp.Compare(f.jobs[b-1].site, f.jobs[a-1].site) })
	return numbers
}

// longestFirst is a full node, and jobs that each need all of it.
func longestFirst() []fakeJob {
	return []fakeJob{{cpus: 64, minutes: 600, node: "n0"}, {cpus: 64, minutes: 100}, {cpus: 64, minutes: 50, comment: "mine"}, {cpus: 64, minutes: 10}}
}

func TestAnOrderIsSetOnceAndUndoneAfterARestart(t *testing.T) {
	f := newFake(t, 1, longestFirst()...)
	f.Apply = false
	if f.step() != 0 || !strings.Contains(f.log.String(), "rank=1 job=4") {
		t.Fatal("a dry run changes something, or shows nothing: ", f.log.String())
	}
	f.Apply, f.Comments = true, true
	f.step()
	if !slices.Equal(f.ranking(), []int{4, 3, 2}) || f.jobs[3].comment != "gridsched-forecast:2027-01-15T13:00+0000" || f.jobs[2].comment != "mine" {
		t.Fatalf("%+v", f.jobs)
	}
	if updates := f.step(); updates != 0 {
		t.Errorf("with nothing new, %d updates are sent", updates)
	}
	f.jobs = append(f.jobs, fakeJob{cpus: 64, minutes: 52})
	f.publish()
	if f.step() > 2 || !slices.Equal(f.ranking(), []int{4, 3, 5, 2}) {
		t.Errorf("a newcomer changes others: %+v", f.jobs)
	}
	f.jobs[1].site = 7 // an administrator's
	f.publish()
	if err := Undo(t.Context(), f.Options); err != nil {
		t.Fatal(err)
	}
	want := append(longestFirst(), fakeJob{cpus: 64, minutes: 52})
	want[1].site = 7
	if f.apply() != 4 || !slices.Equal(f.jobs, want) {
		t.Errorf("%+v", f.jobs)
	}
}

func TestOthersFactorsAndPartitionsAreLeftAlone(t *testing.T) {
	jobs := append(longestFirst(), fakeJob{cpus: 64, minutes: 25, partition: "b"}, fakeJob{cpus: 64, minutes: 200, site: 5000})
	f := newFake(t, 1, jobs...)
	f.Partitions = []string{"a"}
	// Job 6 stays on top. Jobs 2 and 3 are planned after job 5, and so are not raised over it.
	f.step()
	if !slices.Equal(f.ranking(), []int{6, 4, 2, 3, 5}) || f.jobs[5].site != 5000 || f.jobs[4].site|f.jobs[2].site|f.jobs[1].site != 0 {
		t.Errorf("%+v", f.jobs)
	}
	if !strings.Contains(f.log.String(), "partition a shares nodes with b") {
		t.Error(f.log.String())
	}
}

func TestABadAnswerSkipsTheCycle(t *testing.T) {
	for _, spoiled := range [][2]string{
		{"squeue", "exit 1"}, {"squeue", "exec sleep 60"}, {"squeue", "head -c 900 squeue.out"}, {"squeue", "head -n 5 squeue.out"}, {"squeue", ":"},
		{"sprio", "head -n 2 sprio.out"}, {"sprio", "head -c 30 sprio.out"}, {"sinfo", "head -n 2 sinfo.out"}, {"sinfo", "head -n 5 sinfo.out"},
		{"config", "head -n 2 config.out"}, {"partition", "head -n 1 partition.out"}, {"job", "head -c 99 job.out"},
	} {
		f := newFake(t, 3, longestFirst()...)
		if strings.Contains(spoiled[1], "sleep") {
			f.Client.Timeout = time.Second
		}
		f.write(spoiled[0]+".sh", spoiled[1])
		if err := Run(t.Context(), f.Options); err != nil || f.apply() != 0 || !strings.Contains(f.log.String(), "the cycle is skipped") {
			t.Errorf("%v: %v, %s", spoiled, err, f.log.String())
		}
	}
}

func TestWhatCannotWorkStopsAtOnce(t *testing.T) {
	for want, spoil := range map[string]func(*fake){
		"AdminLevel=Operator":       func(f *fake) { f.write("update.sh", "echo 'Invalid user id for job 4' >&2; exit 1") },
		"PriorityType=priority/mul": func(f *fake) { f.write("config.sh", "sed s/multifactor/basic/ config.out") },
		"choose from a, b":          func(f *fake) { f.Partitions = []string{"c"} },
		"the state for the cluster": func(f *fake) { f.write("state.json", `{"version": 1, "cluster": "other"}`) },
		"no state of version 1":     func(f *fake) { f.write("state.json", `{}`) },
	} {
		f := newFake(t, 1, longestFirst()...)
		f.Cycles = 0
		spoil(f)
		if err := Run(t.Context(), f.Options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	f := newFake(t, 1, longestFirst()...)
	f.write("update.sh", "echo 'Invalid job id specified for job 4' >&2; exit 1")
	if err := f.cycle(t.Context()); err != nil {
		t.Errorf("a job that has just ended gives %v", err)
	}
}

// busy fills nodes with four running jobs each, and queues the rest of so many jobs.
func busy(nodes, jobs int) (all []fakeJob) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range jobs {
		j := fakeJob{cpus: 1 << random.IntN(7), minutes: 10 + random.Int64N(2000), submit: random.Int64N(100_000), user: random.IntN(300)}
		if i < 4*nodes {
			j.cpus, j.node = 15+random.Int64N(2), fmt.Sprint("n", i/4)
		} else if j.user%20 == 0 {
			j.cpus *= 16
		}
		all = append(all, j)
	}
	return all
}

func TestUpdatesAreBoundedAndComeToAnEnd(t *testing.T) {
	f := newFake(t, 20, busy(20, 1500)...)
	var sent []int
	for range 4 {
		sent = append(sent, f.step())
	}
	if !slices.Equal(sent, []int{200, 200, 100, 0}) {
		t.Error(sent)
	}
}

// BenchmarkCycle includes the shell scripts that stand in for Slurm.
func BenchmarkCycle(b *testing.B) {
	for _, jobs := range []int{50_000, 70_000} {
		b.Run(fmt.Sprint(jobs, " jobs, of which 20000 run, on 5000 nodes"), func(b *testing.B) {
			f := newFake(b, 5000, busy(5000, jobs)...)
			for b.Loop() {
				f.last = lastPlan{}
				if err := f.cycle(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(f.apply())/float64(b.N), "updates/op")
		})
	}
}
