package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/cmd/internal/report"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/federation"
	"github.com/gridsched/gridsched/schedule/format/clusters"
	"github.com/gridsched/gridsched/search/broker"
	"github.com/gridsched/gridsched/search/policy"
)

// federationFlags are those of the brokers that work by messages.
type federationFlags struct {
	options                broker.Options
	links, absences, users string
}

func (f *federationFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.links, "links", "", "join the clusters by the links in this CSV `FILE` (default: a sparse graph, by the seed)")
	flags.StringVar(&f.absences, "absences", "", "let clusters leave and join as this CSV `FILE` says")
	flags.StringVar(&f.users, "users", "", "read the users' homes and budgets from a CSV `FILE`")
	flags.Func("hop-delay", "the `DURATION` for which a message is on a link (default 100ms)", func(text string) error {
		delay, err := time.ParseDuration(text)
		if err != nil || delay < 0 || delay > federation.MaxDelay {
			return errors.New("give a duration up to a day, such as 250ms")
		}
		f.options.Delay = cmp.Or(delay, broker.NoDelay)
		return nil
	})
	between(flags, "ttl", "a first request, or news, makes at most `N` hops (default 4; forward: 16)", 1, broker.MaxTTL, func(n int64) { f.options.TTL = int(n) })
	choice := func(name, usage string, choices []string, value *string) {
		oneOf(flags, name, fmt.Sprintf("%s: `%s` (default %s)", usage, strings.Join(choices, "|"), choices[0]), choices, func(choice string) { *value = choice })
	}
	choice("hop", "how forward chooses a neighbour", broker.Hops(), &f.options.Hop)
	choice("reach", "how far gossip spreads", broker.Reaches(), &f.options.Reach)
	choice("auction", "the format of auction", broker.Auctions(), &f.options.Auction)
}

// check refuses a flag that the broker would ignore. A campaign gives its flags to all its brokers.
func (f *federationFlags) check(flags *pflag.FlagSet, name string, inCampaign bool) error {
	all := broker.Names()
	users := map[string][]string{
		"links": all, "absences": all, "users": all, "hop-delay": all, "ttl": {"forward", "routed", "gossip", "flood", "auction"},
		"hop": {"forward"}, "reach": {"gossip"}, "auction": {"auction"},
	}
	for _, flag := range slices.Sorted(maps.Keys(users)) {
		if !inCampaign && flags.Changed(flag) && !slices.Contains(users[flag], name) {
			return fmt.Errorf("--%s needs --broker %s", flag, strings.Join(users[flag], " or "))
		}
	}
	return nil
}

// read completes the terms of a problem that has its trace.
func (f *federationFlags) read(ctx context.Context, p *problem, columns *columnFlags) error {
	return readAll(ctx,
		input{f.links, func(r io.Reader) (err error) {
			p.terms.Links, err = clusters.ReadLinks(r, p.trace.Clusters, max(0, cmp.Or(f.options.Delay, broker.DefaultDelay)), columns.of(f.links, p)...)
			return err
		}},
		input{f.absences, func(r io.Reader) (err error) {
			p.terms.Absences, err = clusters.ReadAbsences(r, p.trace.Clusters, p.trace.Jobs.Submit[0], columns.of(f.absences, p)...)
			return err
		}},
		input{f.users, func(r io.Reader) error {
			idle, err := clusters.ReadUsers(r, p.trace, &p.terms, columns.of(f.users, p)...)
			if idle != nil {
				p.remarks = append(p.remarks, fmt.Sprintf("%s: users that have no job in the trace: %s", f.users, strings.Join(idle[:min(len(idle), mostRows)], ", ")))
			}
			return err
		}})
}

// brokerage is what a broker that works by messages adds to a policy's line.
type brokerage struct {
	Broker string `json:"broker"`
	federation.Traffic
	Turnover *float64 `json:"turnover,omitempty"`
	Paid     []money  `json:"paid,omitempty"`
	Earned   []money  `json:"earned,omitempty"`
}

type money struct {
	Name   string  `json:"name"`
	Amount float64 `json:"amount"`
}

// audit checks a policy's accounts and describes its traffic. It returns nil for a policy that has neither.
func (f *federationFlags) audit(name string, trace *batch.Problem, s *batch.Schedule, rule policy.Policy) (*brokerage, error) {
	federated, is := rule.(*policy.Federated)
	if !is {
		return nil, nil
	}
	b, accounts := &brokerage{Broker: name, Traffic: federated.Traffic}, federated.Accounts()
	if accounts == nil {
		return b, nil
	}
	if err := federation.Check(trace, &f.options.Terms, s, accounts); err != nil {
		return nil, fmt.Errorf("the accounts of broker %s are wrong: %w", name, err)
	}
	b.Turnover = new(0.0)
	for site, amount := range accounts.Earned {
		b.Earned, *b.Turnover = append(b.Earned, money{trace.Clusters[site].Name, amount}), *b.Turnover+amount
	}
	for _, user := range slices.Sorted(maps.Keys(accounts.Paid)) {
		b.Paid = append(b.Paid, money{clusters.UserName(trace, user), accounts.Paid[user]})
	}
	return b, nil
}

// withBrokerage adds the traffic and the accounts of any brokers to an answer.
func withBrokerage(found *answer, rows []comparison) {
	waits, brief := found.tables, rows[0]
	if brief.brokerage != nil {
		brief.brokerage = &brokerage{Broker: brief.Broker, Traffic: brief.Traffic, Turnover: brief.Turnover}
	}
	found.brief = asJSON(brief)
	rows = slices.DeleteFunc(slices.Clone(rows), func(row comparison) bool { return row.brokerage == nil })
	if len(rows) == 0 {
		return
	}
	found.tables = func() []report.Table {
		t := report.Table{Heading: "broker " + rows[0].Broker, Header: []string{"policy", "messages", "hops", "failed requests"}}
		for _, row := range rows {
			t.Add(row.Policy, strconv.FormatInt(row.Messages, 10), strconv.FormatInt(row.Hops, 10), strconv.FormatInt(row.Failed, 10))
		}
		if rows[0].Turnover == nil {
			return append(waits(), t)
		}
		return append(waits(), t, moneyTable("paid by user", rows, func(b *brokerage) []money { return b.Paid }),
			moneyTable("earned by site", rows, func(b *brokerage) []money { return b.Earned }))
	}
}

// moneyTable has a column for each policy, and the greatest amounts first.
func moneyTable(title string, rows []comparison, of func(*brokerage) []money) report.Table {
	t, amounts := report.Table{Header: []string{title}}, map[string][]float64{}
	for i, row := range rows {
		t.Header = append(t.Header, row.Policy)
		for _, m := range of(row.brokerage) {
			if amounts[m.Name] == nil {
				amounts[m.Name] = make([]float64, len(rows))
			}
			amounts[m.Name][i] = m.Amount
		}
	}
	names := slices.SortedFunc(maps.Keys(amounts), func(a, b string) int { return cmp.Or(cmp.Compare(amounts[b][0], amounts[a][0]), cmp.Compare(a, b)) })
	for _, name := range names[:min(len(names), mostRows)] {
		cells := []string{name}
		for _, amount := range amounts[name] {
			cells = append(cells, strconv.FormatFloat(amount, 'f', 2, 64))
		}
		t.Add(cells...)
	}
	if len(names) > mostRows {
		t.Note("--json gives the rest.")
	}
	return t
}
