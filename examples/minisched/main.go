// Minisched is a miniature batch scheduler: it runs real processes on this computer under the planner.
//
// Each line of standard input is a job, "CORES SECONDS COMMAND [ARGUMENT ...]", and may come at any time.
// A job is killed when its seconds are up.
//
//	printf '2 60 sleep 2\n1 5 echo short\n' | go run ./examples/minisched
package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := schedule(ctx, int32(runtime.NumCPU()), os.Stdin, log.New(os.Stderr, "", log.Ltime))
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

type exit struct {
	id  string
	err error
}

type scheduler struct {
	plan     *planner.Planner
	log      *log.Logger
	commands map[string][]string // of the jobs that wait or run
	exits    chan exit
	jobs     int
}

// schedule is the whole loop: wait for an event, tell the planner, improve the plan, and start what is due.
func schedule(ctx context.Context, cores int32, input io.Reader, logger *log.Logger) error {
	began := time.Now() // the monotonic clock never goes back
	plan, err := planner.New(batch.SingleCluster(cores).Nodes(), 0, planner.DefaultOptions())
	if err != nil {
		return err
	}
	s := scheduler{plan: plan, log: logger, commands: map[string][]string{}, exits: make(chan exit, cores)}
	advance := func() error { return plan.Advance(int64(time.Since(began).Seconds())) }
	for lines := readLines(input); err == nil && (lines != nil || len(s.commands) > 0); {
		var due <-chan time.Time
		if start, set := plan.NextStart(); set {
			due = time.After(time.Until(began.Add(time.Duration(start) * time.Second)))
		}
		select {
		case line, open := <-lines:
			err = advance()
			if !open {
				lines = nil
			} else if rejected := s.submit(line); rejected != nil {
				logger.Printf("%q is rejected: %v", line, rejected)
			}
		case e := <-s.exits:
			logger.Printf("job %s has ended: %v", e.id, cmp.Or(e.err, errors.New("done")))
			delete(s.commands, e.id)
			err = errors.Join(advance(), plan.Finish(e.id))
		case <-due:
			err = advance()
		case <-ctx.Done():
			return ctx.Err()
		}
		plan.Optimize(ctx, search.Budget{Time: 10 * time.Millisecond})
		for _, booking := range plan.Dispatch() {
			s.start(ctx, booking)
		}
	}
	return err
}

func readLines(input io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(input); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines
}

func (s *scheduler) submit(line string) error {
	s.jobs++
	job, fields := planner.Job{ID: strconv.Itoa(s.jobs)}, strings.Fields(line)
	if _, err := fmt.Sscan(line, &job.Procs, &job.Estimate); err != nil || len(fields) < 3 {
		return errors.New("write CORES SECONDS COMMAND")
	}
	booking, err := s.plan.Submit(job)
	if err == nil {
		s.commands[job.ID] = fields[2:]
		s.log.Printf("job %s is planned for second %d, and promised by %d", job.ID, booking.Start, booking.Promise)
	}
	return err
}

func (s *scheduler) start(ctx context.Context, booking planner.Booking) {
	words := s.commands[booking.ID]
	s.log.Printf("job %s starts: %s", booking.ID, strings.Join(words, " "))
	go func() {
		ctx, cancel := context.WithTimeout(ctx, time.Duration(booking.End-booking.Start)*time.Second)
		defer cancel()
		process := exec.CommandContext(ctx, words[0], words[1:]...)
		process.Stdout, process.Stderr = os.Stdout, os.Stderr
		s.exits <- exit{booking.ID, process.Run()}
	}()
}
