package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridsched/gridsched/cmd/internal/slurmcmd"
)

// Slurm is what a campaign asks of a cluster. Empty fields take the cluster's defaults.
type Slurm struct {
	Partition, Account string
	Time, Memory       string // of one task, as sbatch spells them
	RunsPerTask        int
}

// slurmSweep is a sweep's dealings with Slurm. The jobs of a results folder, and no others, have its name.
type slurmSweep struct {
	*Sweep
	name    string
	command []string        // the arguments that make this program call Task
	told    map[string]bool // the subjects of the notes so far
}

// RunOnSlurm does what is missing as job arrays, whose tasks run this program with the given arguments and then those
// for Task. It first waits for any jobs that an earlier call has left. When the context is done, it cancels them all.
func (s *Sweep) RunOnSlurm(ctx context.Context, taskCommand ...string) error {
	path, err := filepath.EvalSymlinks(string(s.folder))
	if err != nil {
		return err
	}
	if strings.Contains(string(s.folder), `\`) {
		return errors.New("the path of the results has a backslash, which Slurm drops from those of logs; give --out another folder")
	}
	c := slurmSweep{Sweep: s, name: "gridsched-" + digest([]byte(path)), command: taskCommand, told: map[string]bool{}}
	left, err := c.queue(ctx)
	if err != nil {
		return err
	}
	if len(left) > 0 {
		s.Note("waiting for the jobs of an earlier sweep, named " + c.name)
		err = c.wait(ctx)
	}
	if err == nil {
		err = s.complete(ctx, func(jobs []job) error {
			err := c.run(ctx, jobs)
			for i := range jobs { // some may have replaced a record
				s.records[jobs[i].Place] = s.load(&jobs[i])
			}
			return err
		})
	}
	if err != nil || ctx.Err() != nil {
		err = errors.Join(err, c.cancel(context.WithoutCancel(ctx)))
		_, _ = s.refresh() // the folder could be read before
	}
	batches, _ := s.list(slurmDir) // there may be none
	for _, batch := range batches {
		c.tidy(s.path(slurmDir, batch))
	}
	return err
}

func (c *slurmSweep) run(ctx context.Context, jobs []job) error {
	largest, err := arraySize(ctx)
	if err != nil {
		return unlessDone(ctx, err)
	}
	batch, err := c.newBatch()
	if err != nil {
		return err
	}
	tasks := slices.Collect(slices.Chunk(jobs, c.campaign.Slurm.RunsPerTask))
	c.Note(fmt.Sprintf("submitting %d tasks under the job name %s; their logs go to %s", len(tasks), c.name, batch))
	for first, size := 0, largest; first < len(tasks) && ctx.Err() == nil; {
		array, list := tasks[first:min(first+size, len(tasks))], filepath.Join(batch, fmt.Sprint("from-", first, ".jsonl"))
		if err := writeTasks(list, array); err != nil {
			return err
		}
		refusal := c.submit(context.WithoutCancel(ctx), batch, list, len(array))
		if refusal == nil {
			first += len(array)
			continue
		}
		size, err = c.makeRoom(ctx, refusal, len(array), largest)
		if err != nil {
			return unlessDone(ctx, err)
		}
	}
	return c.wait(ctx)
}

// clusterIsFull matches the refusals that others' jobs cause.
var clusterIsFull = regexp.MustCompile(`MaxJobCount|temporarily una`)

// makeRoom returns the size of array to try after a refusal. Limits on submitted jobs have many wordings, so any refusal is
// met by waiting for our jobs, or else by smaller arrays. That of a single task is final, unless the cluster is full.
func (c *slurmSweep) makeRoom(ctx context.Context, refusal error, size, largest int) (int, error) {
	live, err := c.queue(ctx)
	switch {
	case err != nil:
		return 0, errors.Join(refusal, err)
	case len(live) > 0:
		return size, c.wait(ctx)
	case size > 1:
		return size / 2, nil
	case !clusterIsFull.MatchString(refusal.Error()):
		return 0, refusal
	}
	c.noteOnce("a full queue", fmt.Sprintf("waiting for room in Slurm's queue (%v)", refusal))
	sleep(ctx, settling)
	return largest, nil
}

func (c *slurmSweep) noteOnce(subject, text string) {
	if !c.told[subject] {
		c.told[subject] = true
		c.Note(text)
	}
}

// sleep reports whether the context has lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func unlessDone(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		return err
	}
	return nil
}

func (c *slurmSweep) submit(ctx context.Context, batch, list string, tasks int) error {
	args := []string{
		"--parsable", "--job-name=" + c.name, fmt.Sprint("--array=0-", tasks-1), "--nodes=1", "--ntasks=1",
		fmt.Sprint("--cpus-per-task=", c.campaign.workers), "--chdir=" + batch, "--output=" + strings.ReplaceAll(batch, "%", "%%") + "/%A_%a.log",
	}
	o := c.campaign.Slurm
	for _, option := range [][2]string{{"--partition=", o.Partition}, {"--account=", o.Account}, {"--time=", o.Time}, {"--mem=", o.Memory}} {
		if option[1] != "" {
			args = append(args, option[0]+option[1])
		}
	}
	_, err := call(ctx, "sbatch", slices.Concat(args, []string{filepath.Join(batch, scriptFile), filepath.Join(batch, programFile)}, c.command, []string{string(c.folder), list})...)
	return err
}

// queue lists our jobs that have not ended.
func (c *slurmSweep) queue(ctx context.Context) (states []arrayState, err error) {
	text, err := call(ctx, "squeue", "--all", "--noheader", fmt.Sprint("--user=", os.Getuid()), "--name="+c.name, "--format=%F %r")
	for _, line := range distinct(slices.Collect(strings.Lines(text))) {
		array, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
		states = append(states, arrayState{array, reason})
	}
	return states, err
}

// wait returns once none of our jobs is left, or the context is done. It asks less often as time goes on.
func (c *slurmSweep) wait(ctx context.Context) error {
	// Slurm is asked again after a part of the time so far. Shorter pauses see the end sooner, and load its controller more.
	const pauseParts, leastPause, mostPause = 20, time.Second / 2, 30 * time.Second
	const patience = 5 * time.Minute // with a controller that does not answer
	var waits watch
	for began, answered := time.Now(), time.Now(); ; {
		states, err := c.queue(ctx)
		if err == nil {
			answered = time.Now()
		} else if time.Since(answered) > patience {
			return err
		}
		fresh, _ := c.refresh() // a failure shows as missing runs
		c.Progress(fresh)
		if fresh > 0 {
			c.prune()
		}
		if err == nil && len(states) == 0 {
			return nil
		}
		lasting, stuck := waits.see(states, time.Now())
		if stuck {
			return fmt.Errorf("the Slurm job %s can never start (%s); change the partition, account, time, memory or workers", lasting[0].array, lasting[0].reason)
		}
		for _, s := range lasting {
			c.noteOnce(s.reason, fmt.Sprintf("the Slurm job %s waits (%s); Ctrl-C cancels this sweep's jobs", s.array, s.reason))
		}
		if !sleep(ctx, min(max(time.Since(began)/pauseParts, leastPause), mostPause)) {
			return nil
		}
	}
}

func (c *slurmSweep) cancel(ctx context.Context) error {
	states, err := c.queue(ctx)
	var arrays []string
	for _, s := range states {
		arrays = append(arrays, s.array)
	}
	if arrays != nil {
		_, err = call(ctx, "scancel", distinct(arrays)...)
	}
	if err != nil {
		return fmt.Errorf("jobs may be left; cancel them with scancel --name=%s: %w", c.name, err)
	}
	return nil
}

// arraySize is the most tasks that an array may have.
func arraySize(ctx context.Context) (int, error) {
	const mostTasks = 10_000 // keeps the lists that tasks read short
	config, err := call(ctx, "scontrol", "show", "config")
	size := mostTasks
	for _, match := range regexp.MustCompile(`(?i)(?:MaxArraySize|max_array_tasks)\s*=\s*(\d{1,9})`).FindAllStringSubmatch(config, -1) {
		limit, _ := strconv.Atoi(match[1]) // the pattern has checked it
		size = min(size, limit)
	}
	if size == 0 {
		err = errors.New("this Slurm allows no job arrays; run the campaign inside one job, without --on slurm")
	}
	return size, err
}

func call(ctx context.Context, program string, args ...string) (string, error) {
	text, err := slurmcmd.Call(ctx, "", program, args...)
	if errors.Is(err, exec.ErrNotFound) {
		err = fmt.Errorf("%s was not found; run on a machine that can submit to Slurm, or leave out --on slurm", program)
	}
	return string(text), err
}
