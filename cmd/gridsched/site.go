package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/slurmcmd"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/jobfile"
	"github.com/gridsched/gridsched/schedule/format/slurm"
)

// siteFlags say which rules a replay's jobs are under.
type siteFlags struct {
	sinfo, conf, limits string
	live                bool
	since               int64
}

// siteRules is those rules.
type siteRules struct {
	slurm.Cluster
	limits jobfile.Limits
}

func (s *siteFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.sinfo, "sinfo", "", "put jobs on the nodes and partitions in this `FILE` from Slurm")
	flags.StringVar(&s.conf, "slurm-conf", "", "read Slurm's priorities, backfill, tiers and limits from this `FILE`: slurm.conf, or what scontrol shows")
	flags.StringVar(&s.limits, "limits", "", "hold jobs to the limits and tiers in this CSV `FILE`")
}

func (s *siteFlags) registerLive(flags *pflag.FlagSet) {
	s.since = 30 * 24 * 3600
	flags.BoolVar(&s.live, "slurm", false, "ask Slurm for its history, nodes and settings, in place of the files that are not given")
	flags.Func("since", "with --slurm, the `DURATION` of history to replay (default 30d)", func(text string) error { return parseSeconds(text, 1, &s.since) })
}

// read returns nil if there are no rules. A file of settings goes on top of Slurm's own.
func (s *siteFlags) read(ctx context.Context, p *problem, columns *columnFlags, hasMachine bool) (_ *siteRules, err error) {
	if s.sinfo+s.conf+s.limits == "" && !s.live {
		return nil, nil
	}
	var client slurmcmd.Client
	read := new(siteRules)
	if s.live && s.sinfo == "" && !hasMachine {
		err = client.Nodes(ctx, &read.Cluster)
	}
	if err == nil {
		err = readAll(ctx, input{s.sinfo, read.ReadNodes})
	}
	if err == nil && s.live {
		err = client.Config(ctx, &read.Cluster)
		if err == nil {
			err = client.Rules(ctx, &read.Cluster)
		}
	}
	if err != nil {
		return nil, err
	}
	return read, readAll(ctx, input{s.conf, read.ReadSettings}, input{s.limits, func(r io.Reader) (err error) {
		read.limits, err = jobfile.ReadLimits(r, columns.of(s.limits, p)...)
		return err
	}})
}

// apply puts a trace under the rules.
func (s *siteRules) apply(p *problem, limitsPath string) (err error) {
	p.scheduler, err = s.Scheduler()
	if err != nil {
		return err
	}
	pooled := p.trace.Placement == nil
	p.trace, p.notes.Ruling, err = p.trace.Under(func(o batch.Origin) batch.Rule {
		rule := s.Rule(o)
		s.limits.Apply(o, &rule)
		return rule
	})
	if err != nil {
		return err
	}
	if lines := s.limits.Unused(p.trace.Origins); lines != nil {
		p.remarks = append(p.remarks, fmt.Sprintf("%s: %d rows choose no job, the first on line %d; check their names", limitsPath, len(lines), lines[0]))
	}
	if pooled && slices.ContainsFunc(p.trace.Limits(), func(l batch.Limit) bool { return l.Resources[batch.GPU]+l.Resources[batch.Memory] > 0 }) {
		p.remarks = append(p.remarks, "limits on GPUs and memory do nothing on a pool; give the nodes with --nodes or --sinfo")
	}
	if len(s.Snapshot.Nodes) > 0 && len(s.Partitions) > 1 && !slices.ContainsFunc(p.trace.Origins, func(o batch.Origin) bool { return o.Partition != "" }) {
		p.remarks = append(p.remarks, "the history names no partitions, so every job may use every node; export it with: "+slurm.SacctCommand)
	}
	return nil
}
