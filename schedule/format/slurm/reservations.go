package slurm

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
)

const (
	repeatFor = 60                   // days ahead, in which a reservation that repeats is planned around
	farAhead  = 50 * 365 * 24 * 3600 // seconds, beyond which no job is planned; a plan reaches a little further
)

type reservation struct {
	name                   string
	start, end             int64
	nodes                  []int // that sinfo lists
	flags, users, accounts []string
	cpus                   map[int]int64 // on each node, if it holds only some
	licences               batch.Resources
}

func (r *reservation) has(flag string) bool { return slices.Contains(r.flags, flag) }

func (r *reservation) admits(o batch.Origin) bool {
	return slices.Contains(r.users, o.User) || o.Account != "" && slices.Contains(r.accounts, o.Account)
}

// reservationText is a record, with the cores that it lists for each node.
type reservationText struct {
	fields
	cores map[string]int64
	node  string
}

// ReadReservations reads the output of scontrol, with one line for each reservation or several.
func (c *Cluster) ReadReservations(r io.Reader) error {
	p := parser{zone: c.Zone, export: ReservationCommand}
	var text reservationText
	_, err := format.EachLine(io.MultiReader(format.Text(r), strings.NewReader("\nReservationName=")), func(_ int, line []byte) error {
		for pair := range strings.FieldsSeq(string(line)) {
			key, value, isPair := strings.Cut(pair, "=")
			switch {
			case key == "ReservationName":
				c.reserve(&p, &text)
				text = reservationText{fields: fields{key: value}, cores: map[string]int64{}}
			case text.fields == nil && (isPair || !strings.HasPrefix(string(line), "No reservations")):
				return errors.New("this is not a list of reservations; export the file with: " + ReservationCommand)
			case text.fields == nil:
			case key == "NodeName":
				text.node = value
			case key == "CoreIDs":
				text.cores[text.node] = int64(len(p.expand("[" + value + "]")))
			default:
				text.fields[key] = cmp.Or(text.fields[key], value)
			}
		}
		return p.err
	})
	if err != nil {
		return err
	}
	return c.Rebuild()
}

func (c *Cluster) reserve(p *parser, text *reservationText) {
	f := text.fields
	if f == nil {
		return
	}
	start, starts := p.time(f["StartTime"])
	end, ends := p.time(f["EndTime"])
	if _, hasNodes := f["Nodes"]; !starts || !ends || !hasNodes {
		p.fail("a whole reservation", "StartTime="+f["StartTime"])
	}
	r := reservation{
		name: f["ReservationName"], start: start, end: end, licences: p.licences(f["Licenses"]),
		flags: strings.Split(f["Flags"], ","), users: strings.Split(f["Users"], ","), accounts: strings.Split(f["Accounts"], ","),
	}
	names, cores := p.expand(f["Nodes"]), int64(0)
	for _, name := range names {
		if number, known := c.numbers[name]; known {
			r.nodes, cores = append(r.nodes, number), cores+c.nodes[number].Resources[batch.CPU]/c.nodes[number].threads
		}
	}
	// Without the cores' numbers, too few of them for the nodes are taken to be spread evenly.
	if held := count(f["CoreCnt"]); len(text.cores) > 0 || held > 0 && held < cores && c.knowsThreads() {
		r.cpus = map[int]int64{}
		for _, number := range r.nodes {
			n := &c.nodes[number]
			r.cpus[number] = min(n.threads*cmp.Or(text.cores[n.Name], ceil.Div(max(held, 1), int64(len(names)))), n.Resources[batch.CPU])
		}
	}
	if start < end {
		c.reservations = append(c.reservations, r)
	}
}

// knowsThreads reports whether sinfo has given the layout of the nodes, without which cores cannot be told from CPUs.
func (c *Cluster) knowsThreads() bool { return len(c.nodes) > 0 && c.nodes[0].hasLayout }

// starts lists when a reservation begins, and begins again.
func (c *Cluster) starts(r *reservation) []int64 {
	starts := []int64{r.start}
	for hours := int64(1); r.has("HOURLY") && hours <= 24*repeatFor; hours++ {
		starts = append(starts, r.start+3600*hours)
	}
	for days := 1; days <= repeatFor; days++ {
		day := time.Unix(r.start, 0).In(cmp.Or(c.Zone, time.UTC)).AddDate(0, 0, days)
		weekend := day.Weekday() == time.Saturday || day.Weekday() == time.Sunday
		if r.has("DAILY") || r.has("WEEKLY") && days%7 == 0 || r.has("WEEKEND") && weekend || r.has("WEEKDAY") && !weekend {
			starts = append(starts, day.Unix())
		}
	}
	return starts
}

// addReservations leaves out those that float ahead of the present, which only keep long jobs off their nodes.
func (b *builder) addReservations() {
	for i := range b.reservations {
		r := &b.reservations[i]
		if r.has("TIME_FLOAT") {
			continue
		}
		var parts []batch.Reservation // by the CPUs that they hold
		for _, number := range r.nodes {
			at := slices.IndexFunc(parts, func(part batch.Reservation) bool { return part.PerNode[batch.CPU] == r.cpus[number] })
			if at < 0 {
				at, parts = len(parts), append(parts, batch.Reservation{Name: r.name})
			}
			parts[at].Nodes = append(parts[at].Nodes, b.nodes[number].Name)
			if r.cpus[number] > 0 {
				parts[at].PerNode = batch.Resources{batch.CPU: r.cpus[number]}
			}
		}
		for _, start := range b.starts(r) {
			for _, part := range parts {
				part.Start, part.End = start, min(start+r.end-r.start, b.now+farAhead)
				if part.Start < part.End && part.End > b.now {
					b.Snapshot.Reservations = append(b.Snapshot.Reservations, part)
				}
			}
		}
	}
}

// reservationOf returns the one that a job names, or nil. Where the listing does not say, it is one that admits the job, if
// Slurm waits for a reservation or has found the job a start within it that the nodes outside it could not give.
func (b *builder) reservationOf(j *Job) *reservation {
	for i := range b.reservations {
		r := &b.reservations[i]
		switch {
		case j.reservation != "":
			if slices.Contains(strings.Split(j.reservation, ","), r.name) {
				return r
			}
		case !r.admits(j.Origin) || r.has("TIME_FLOAT"):
		case r.has("MAGNETIC"):
			return r
		case j.hasDetail:
		case j.Reason == "Reservation" || r.start <= j.Start && j.Start < r.end && r.cpus == nil && b.spans(r, j):
			return r
		}
	}
	return nil
}

// spans reports whether a reservation has every node of a job's partitions.
func (b *builder) spans(r *reservation, j *Job) bool {
	return !slices.ContainsFunc(b.nodesOf(j.Partitions()), func(number int) bool { return !slices.Contains(r.nodes, number) })
}

// confines reports whether a job must run on a reservation's nodes and in its time.
func (r *reservation) confines(j *Job) bool {
	return r != nil && !r.has("FLEX") && (j.reservation != "" || !r.has("MAGNETIC"))
}

// shortened returns the time limit to book for a job that Slurm may start with less, so that it ends before a reservation.
func (b *builder) shortened(j *Job, limit int64, own *reservation) int64 {
	from := max(b.now, j.Start)
	for i := range b.reservations {
		r := &b.reservations[i]
		switch {
		case j.hasDetail && j.minTime == 0:
		case r == own || r.cpus != nil || len(r.nodes) == 0 || r.has("TIME_FLOAT") || r.start <= b.now || limit > 0 && r.start >= from+limit:
		case j.minTime > 0 && slices.ContainsFunc(b.nodesOf(j.Partitions()), func(number int) bool { return slices.Contains(r.nodes, number) }):
			return j.minTime
		case j.Start > b.now && j.Start < r.start && b.spans(r, j):
			return r.start - j.Start
		}
	}
	return limit
}
