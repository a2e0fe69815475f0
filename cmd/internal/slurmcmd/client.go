package slurmcmd

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridsched/gridsched/schedule/format/slurm"
)

// Client asks a cluster. The zero value is ready.
type Client struct {
	// Timeout bounds each command; 0 means two minutes.
	Timeout time.Duration
}

var errCut = errors.New("the answer is cut short")

func (c Client) call(ctx context.Context, input, program string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.Timeout, 2*time.Minute))
	defer cancel()
	return Call(ctx, input, program, args...)
}

// read passes on a whole answer, and names the command in any error.
func (c Client) read(ctx context.Context, read func(io.Reader) error, program string, args ...string) error {
	text, err := c.call(ctx, "", program, args...)
	if err != nil {
		return err
	}
	err = errCut
	if bytes.HasSuffix(text, []byte("\n")) {
		err = read(bytes.NewReader(text))
	}
	if err != nil && program == "scontrol" {
		return fmt.Errorf("scontrol %s: %w", strings.Join(args, " "), err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}

// Nodes reads the nodes of all partitions, hidden ones too.
func (c Client) Nodes(ctx context.Context, cluster *slurm.Cluster) error {
	return c.read(ctx, cluster.ReadNodes, "sinfo", "-a", "-N", "-o", slurm.SinfoColumns)
}

// Config reads the configuration, and sets the snapshot's Now by the controller's clock.
func (c Client) Config(ctx context.Context, cluster *slurm.Cluster) error {
	if err := c.read(ctx, cluster.ReadSettings, "scontrol", "show", "config"); err != nil {
		return err
	}
	if cluster.Setting("SelectType") == "" {
		return fmt.Errorf("scontrol show config: %w", errCut)
	}
	now, _ := strconv.ParseInt(cluster.Setting("now"), 10, 64)
	cluster.Snapshot.Now = cmp.Or(now, time.Now().Unix())
	return nil
}

// Rules reads the partitions, the licences and, after a Config that has accounting, the associations and QOSs.
func (c Client) Rules(ctx context.Context, cluster *slurm.Cluster) error {
	subjects := [][]string{{"partition"}, {"licenses"}}
	if strings.Contains(cluster.Setting("AccountingStorageType"), "slurmdbd") {
		subjects = append(subjects, []string{"assoc_mgr", "flags=assoc,qos"})
	}
	for _, subject := range subjects {
		if err := c.read(ctx, cluster.ReadSettings, "scontrol", append([]string{"-a", "-o", "show"}, subject...)...); err != nil {
			return err
		}
	}
	return nil
}

// Present reads everything that a plan needs, in up to nine commands, and leaves the snapshot to Rebuild.
// It calls before, if that is not nil, once it has the time and before it asks for any job.
func (c Client) Present(ctx context.Context, cluster *slurm.Cluster, before func() error) error {
	steps := []func() error{
		func() error { return c.Nodes(ctx, cluster) },
		func() error { return c.Config(ctx, cluster) },
		func() error { return c.Rules(ctx, cluster) },
		func() error { return c.agree(ctx, cluster) },
		func() error { return c.read(ctx, cluster.ReadReservations, "scontrol", "-o", "show", "reservation") },
		before,
		func() error { return c.read(ctx, cluster.ReadDetails, "scontrol", "-a", "-o", "show", "job") },
		func() error { return c.Jobs(ctx, cluster) },
	}
	for _, step := range steps {
		if step == nil {
			continue
		}
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// agree finds an answer that ends at a line's end, and yet too soon. Since sinfo leaves out future and sleeping cloud nodes,
// too few for a partition are no fault if its own count is the same.
func (c Client) agree(ctx context.Context, cluster *slurm.Cluster) error {
	var short []string
	for name, p := range cluster.Partitions {
		if p.Total < 0 {
			return fmt.Errorf("scontrol does not list the partition %q: %w", name, errCut)
		} else if len(p.Nodes) < p.Total {
			short = append(short, name)
		}
	}
	if short == nil {
		return nil
	}
	counts, err := c.call(ctx, "", "sinfo", "-a", "-h", "-o", "%R %D")
	lines := strings.Split(string(counts), "\n")
	for _, name := range short {
		if err == nil && !slices.Contains(lines, fmt.Sprint(name, " ", len(cluster.Partitions[name].Nodes))) {
			return fmt.Errorf("sinfo lists too few nodes for the partition %q: %w", name, errCut)
		}
	}
	return err
}

// Jobs reads the queue, with the jobs that have lately ended. A random mark follows each value, so that no name or comment
// can pose as another column or row.
func (c Client) Jobs(ctx context.Context, cluster *slurm.Cluster) error {
	fields, names := slurm.QueueColumns()
	mark := "@" + rand.Text()[:12]
	return c.read(ctx, func(r io.Reader) error {
		table, err := asCSV(r, mark, names)
		if err != nil {
			return err
		}
		return cluster.ReadJobs(table)
	}, "squeue", "-a", "-t", "all", "--noconvert", "-O", strings.Join(fields, ":"+mark+",")+":"+mark)
}

// asCSV gives marked values a header of the names, in place of their own.
func asCSV(r io.Reader, mark string, names []string) (io.Reader, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, r); err != nil {
		return nil, err
	}
	table := bytes.NewBuffer(make([]byte, 0, text.Len()/2))
	out, row := csv.NewWriter(table), make([]string, 0, len(names))
	rest, header := text.String(), true
	for value, after, found := strings.Cut(rest, mark); found; value, after, found = strings.Cut(rest, mark) {
		row, rest = append(row, value), after
		if len(row) < len(names) {
			continue
		}
		if header {
			row, header = append(row[:0], names...), false
		}
		row[0] = strings.TrimSpace(row[0])
		_ = out.Write(row) // a buffer does not fail
		row = row[:0]
	}
	if header || len(row) > 0 || strings.TrimSpace(rest) != "" {
		return nil, errCut
	}
	out.Flush()
	return table, nil
}

// History passes on what sacct has of all users' jobs in the last so many seconds.
func (c Client) History(ctx context.Context, seconds int64, read func(io.Reader) error) error {
	c.Timeout = cmp.Or(c.Timeout, time.Hour) // a month of a large site takes minutes
	return c.read(ctx, read, "sacct", "-a", "-X", "-D", "--noconvert", "-S", fmt.Sprintf("now-%dminutes", (seconds+59)/60), "--parsable2", "-o", slurm.SacctColumns)
}
