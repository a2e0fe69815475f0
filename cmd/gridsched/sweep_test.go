//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

// lab is a folder with a shop and a campaign, whose names would break a script or a pattern.
type lab struct {
	*testing.T
	dir string
}

func newLab(t *testing.T, runs int, budget string) lab {
	needProgram(t)
	l := lab{t, filepath.Join(t.TempDir(), "a'; b $(x) %j [1]")}
	campaign := fmt.Sprintf("command = 'shop'\ninputs = '*.txt'\nseeds = '1-%d'\nparameters.%s\n", runs, budget)
	l.must(os.Mkdir(l.dir, 0o777))
	l.must(os.WriteFile(filepath.Join(l.dir, "c.toml"), []byte(campaign), 0o666))
	l.run("gridsched", "generate", "shop", "--jobs", "20", "--machines", "20", "--out", "a'; b.txt")
	return l
}

func (l lab) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l lab) command(name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(l.Context(), name, args...)
	command.Dir, command.Env = l.dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return command
}

func (l lab) run(name string, args ...string) string {
	text, err := l.command(name, args...).CombinedOutput()
	l.Helper()
	if err != nil {
		l.Fatalf("%s %v: %v\n%s", name, args, err, text)
	}
	return string(text)
}

func (l lab) start(args ...string) *exec.Cmd {
	command := l.command("gridsched", append([]string{"sweep", "c.toml"}, args...)...)
	l.must(command.Start())
	return command
}

func (l lab) await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			l.Fatal("gave up waiting for ", what)
		}
	}
}

// files returns the whole files in a part of a results folder.
func (l lab) files(results, part string) map[string]string {
	entries, _ := os.ReadDir(filepath.Join(l.dir, results, part))
	files := map[string]string{}
	for _, entry := range entries {
		if text, err := os.ReadFile(filepath.Join(l.dir, results, part, entry.Name())); err == nil && entry.Name()[0] != '.' {
			files[entry.Name()] = string(text)
		}
	}
	return files
}

// keeps fails unless each record is still there, with the timing that shows it was not run again.
func (l lab) keeps(results string, records map[string]string) {
	now := l.files(results, "runs")
	for name, record := range records {
		l.Helper()
		if now[name] != record {
			l.Fatalf("the record %s was %q, and is %q", name, record, now[name])
		}
	}
}

// equalsAFreshRun fails unless the results are those of an undisturbed local sweep, timings aside.
func (l lab) equalsAFreshRun(results string) {
	l.run("gridsched", "sweep", "c.toml", "--out", "fresh")
	timing := regexp.MustCompile(`"seconds":[^,}]*`)
	for _, part := range []string{"runs", "answers", "best"} {
		got, want := timing.ReplaceAllString(fmt.Sprint(l.files(results, part)), ""), timing.ReplaceAllString(fmt.Sprint(l.files("fresh", part)), "")
		l.Helper()
		if got != want || len(l.files(results, part)) == 0 {
			l.Errorf("%s has\n%.2000s\nwant\n%.2000s", part, got, want)
		}
	}
}

func TestAKilledSweepLosesNoRunAndARerunDoesTheRest(t *testing.T) {
	const runs = 100
	l, random := newLab(t, runs, "iterations = 300"), rand.New(rand.NewPCG(1, 1))
	var records map[string]string
	for range 8 {
		sweep, more := l.start(), 1+random.IntN(5)
		l.await("more runs", func() bool { return len(l.files("c.results", "runs")) >= min(runs, len(records)+more) })
		_, _ = sweep.Process.Kill(), sweep.Wait() // it may have finished
		l.keeps("c.results", records)
		records = l.files("c.results", "runs")
	}
	if text := l.run("gridsched", "sweep", "c.toml"); !strings.Contains(text, fmt.Sprint(runs-len(records), " of ")) {
		t.Errorf("with %d records: %s", len(records), text)
	}
	l.keeps("c.results", records)
	l.equalsAFreshRun("c.results")
}

func TestAnInterruptedRunIsNotStored(t *testing.T) {
	l := newLab(t, 4, "time = '1h'")
	sweep := l.start()
	l.await("the folder", func() bool { _, err := os.Stat(filepath.Join(l.dir, "c.results", "lock")); return err == nil })
	time.Sleep(100 * time.Millisecond)
	l.must(sweep.Process.Signal(os.Interrupt))
	if err, records := sweep.Wait(), l.files("c.results", "runs"); err == nil || len(records) > 0 {
		t.Error(err, records)
	}
}

// onSlurm skips the test unless .ci/slurm has started a cluster for it.
func onSlurm(t *testing.T, runs int, budget string) lab {
	if os.Getenv("GRIDSCHED_SLURM") == "" {
		t.Skip("there is no private Slurm; see .ci/slurm")
	}
	return newLab(t, runs, budget)
}

func (l lab) queue() []string {
	return strings.Fields(l.run("squeue", "--noheader", "--array", "--format=%i"))
}

// The cluster's arrays hold 5 tasks.
func TestSlurmGivesTheLocalResults(t *testing.T) {
	l := onSlurm(t, 12, "iterations = 3000")
	l.run("gridsched", "sweep", "c.toml", "--on", "slurm", "--partition", "batch", "--account", "a'; b", "--time-limit", "5")
	l.equalsAFreshRun("c.results")
}

func TestSlurmTasksThatAreCancelledOrOrphanedAreMadeUpFor(t *testing.T) {
	l := onSlurm(t, 7, "iterations = 3000")
	sweep := l.start("--on", "slurm", "--partition", "closed")
	l.await("pending tasks", func() bool { return len(l.queue()) == 7 })
	_, _ = sweep.Process.Kill(), sweep.Wait() // the jobs stay
	tasks := l.queue()
	l.run("scancel", tasks[:3]...)
	l.run("scontrol", "update", "JobId="+strings.Join(tasks[3:], ","), "Partition=batch")
	if text := l.run("gridsched", "sweep", "c.toml", "--on", "slurm"); !strings.Contains(text, "submitting 3 tasks") {
		t.Error(text)
	}
	l.equalsAFreshRun("c.results")
}

func TestSlurmCancellingPendingTasksIsNoSuccess(t *testing.T) {
	l := onSlurm(t, 2, "iterations = 3000")
	sweep := l.start("--on", "slurm", "--partition", "closed")
	l.await("pending tasks", func() bool { return len(l.queue()) == 2 })
	l.run("scancel", l.queue()...)
	if sweep.Wait() == nil {
		t.Error("the sweep succeeded")
	}
	if text, err := l.command("gridsched", "sweep", "c.toml", "--on", "slurm", "--time-limit", "61").CombinedOutput(); err == nil || len(l.queue()) > 0 ||
		!strings.Contains(string(text), "can never start (Partition") {
		t.Errorf("%v: %s", err, text)
	}
}

func TestSlurmCtrlCCancelsOurJobsAndNoOthers(t *testing.T) {
	l := onSlurm(t, 7, "time = '1h'")
	other := strings.TrimSpace(l.run("sbatch", "--parsable", "--hold", "--job-name=gridsched", "--wrap=true"))
	sweep := l.start("--on", "slurm")
	l.await("tasks", func() bool { return len(l.queue()) == 8 })
	l.must(sweep.Process.Signal(os.Interrupt))
	if sweep.Wait() == nil {
		t.Error("the sweep succeeded")
	}
	l.await("our tasks to end", func() bool { return len(l.queue()) <= 1 })
	if left := l.queue(); len(left) != 1 || left[0] != other {
		t.Errorf("got %v, want %s", left, other)
	}
	l.run("scancel", other)
}
