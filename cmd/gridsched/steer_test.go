//go:build unix

package main

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// onSite skips the test unless .ci/slurm has started the cluster of testdata/slurm/site.conf.
func onSite(t *testing.T) lab {
	l := lab{t, t.TempDir()}
	needProgram(t)
	if os.Getenv("GRIDSCHED_SLURM") == "" || !strings.Contains(l.run("scontrol", "show", "config"), "= site\n") {
		t.Skip("there is no private Slurm with accounting; run .ci/slurm -c testdata/slurm/site.conf")
	}
	return l
}

// submitWhole queues a job for all of the partition batch.
func (l lab) submitWhole(minutes, command string, args ...string) string {
	return strings.TrimSpace(l.run("sbatch", append(args, "--parsable", "-N4", "-n32", "-o/dev/null", "-t"+minutes, "--wrap="+command)...))
}

func TestOnSiteSteerUndoesOnExitAndTheQueueDrainsWhenItIsKilled(t *testing.T) {
	l := onSite(t)
	first := l.submitWhole("600", "sleep 600")
	l.await("the first job", func() bool { return l.run("squeue", "-h", "-t", "running") != "" })
	long, array, short := l.submitWhole("100", "true", "--comment=a\"b\nupdate"), l.submitWhole("30", "true", "--array=1-2"), l.submitWhole("5", "true")
	shown := func() string { // Slurm keeps a comment that was cleared as an empty one
		return strings.ReplaceAll(l.run("squeue", "-h", "-t", "pending", "-S", "i", "-o", "%i %Q %k"), "(null)", "")
	}
	before := shown()
	steered := func() bool {
		return slices.Equal(strings.Fields(l.run("squeue", "-h", "-t", "pending", "-S", "-p,i", "-o", "%F")), []string{short, array, long})
	}
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		steer := l.command("gridsched", "steer", "--apply", "--comments", "--every", "200ms", "--state", "state.json")
		l.must(steer.Start())
		l.await("the order", func() bool { return steered() && strings.Count(shown(), "gridsched-forecast:") == 2 })
		l.must(steer.Process.Signal(signal))
		if err := steer.Wait(); signal == os.Interrupt && (err != nil || shown() != before) {
			t.Fatalf("%v: the queue was\n%sand is\n%s", err, before, shown())
		}
	}
	if !steered() {
		t.Fatal(shown())
	}
	late := l.submitWhole("1", "true")
	l.run("scancel", first)
	l.await("an empty queue", func() bool { return len(l.queue()) == 0 })
	l.run("gridsched", "steer", "--undo", "--state", "state.json")
	ended := l.run("squeue", "-h", "-t", "completed", "-j", strings.Join([]string{long, array, short, late}, ","), "-o", "%F")
	if len(strings.Fields(ended)) != 5 {
		t.Errorf("only these jobs have completed: %s", ended)
	}
}

func TestOnSitePlanAndReplayAskSlurm(t *testing.T) {
	l := onSite(t)
	l.submitWhole("1", "sleep 2")
	waiting := l.submitWhole("1", "sleep 1", "--begin=now+3")
	if text := l.run("gridsched", "plan", "--slurm", "--json"); !strings.Contains(text, `"id":"`+waiting+`","start"`) {
		t.Error(text)
	}
	l.await("the history", func() bool { return strings.Contains(l.run("sacct", "-X", "-j", waiting), "COMPLETED") })
	if text := l.run("gridsched", "replay", "--slurm", "--since", "1h", "--out", "-"); !strings.Contains(text, "\nslurm,"+waiting+",") || !strings.Contains(text, ",root,root,batch\n") {
		t.Error(text)
	}
}
