package shopfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/shop"
)

// assembly is a draft on its way into a builder.
type assembly struct {
	*Draft
	scale scale
	b     shop.Builder
	err   error
}

// Build returns the shop, once all its files have been read. An error is in the first file, if in any one.
func (d *Draft) Build() (*shop.Problem, error) {
	if d.numeric != nil {
		return d.numeric, nil
	}
	clock, err := d.clock()
	if err != nil {
		return nil, err
	}
	a := assembly{Draft: d, scale: scale{&d.times, clock}}
	if d.changeovers != nil {
		a.err = d.misspelled
	}
	a.b.Clock(clock)
	if d.now.line > 0 {
		a.b.Now(a.scale.instant(moment{d.now.value, d.now.value}))
	}
	for _, r := range d.resources {
		a.from(r.instances.line, a.b.Resource(r.name, int(r.instances.value)))
		a.addCalendar(r)
	}
	for _, job := range d.jobs {
		a.addJob(job)
	}
	for _, c := range d.changeovers {
		a.b.Changeover(c.key[0], c.key[1], c.key[2], a.scale.length(c.duration))
	}
	if a.err != nil {
		return nil, a.err
	}
	return a.b.Build()
}

// work is the duration of a choice for all its pieces.
func (j *draftJob) work(c *draftChoice) float64 {
	return c.duration * cmp.Or(c.quantity, j.quantity, 1)
}

// clock settles the ticks and, in a shop with dates, time 0.
func (d *Draft) clock() (shop.Clock, error) {
	t, multiplied := &d.times, false
	for _, job := range d.jobs {
		for i := 0; job.quantity > 0 && i < len(job.choices); i++ {
			t.admit(job.work(&job.choices[i]))
			multiplied = true
		}
	}
	if multiplied {
		d.Notes = append(d.Notes, "each duration is for one piece, and was multiplied by its quantity; if they are totals, --ignore that column")
	}
	if t.unit == 0 && t.plain != "" && (t.date != "" || d.hasShifts()) {
		d.Notes = append(d.Notes, "plain numbers were read as hours; --unit names another unit")
	}
	if t.date != "" {
		origin, err := d.origin()
		return shop.Clock{Ticks: int64(t.seconds()), Origin: time.Unix(int64(origin), 0).UTC()}, err
	}
	for _, r := range append(d.resources, &d.everyResource) {
		for _, shift := range r.shifts {
			t.admit(float64(shift.Start) / t.seconds())
			t.admit(float64(shift.End) / t.seconds())
		}
	}
	if t.fraction == finest {
		return shop.Clock{}, nil
	}
	return shop.Clock{Ticks: finest / t.fraction}, nil
}

func (d *Draft) hasShifts() bool {
	return d.everyResource.shifts != nil || slices.ContainsFunc(d.resources, func(r *draftResource) bool { return r.shifts != nil })
}

// origin is the earliest time at which anything may start.
func (d *Draft) origin() (float64, error) {
	origin, released := math.Inf(1), true
	lower := func(s setting[moment]) {
		if s.line > 0 {
			origin = min(origin, d.times.settle(s.value))
		}
	}
	for _, job := range d.jobs {
		for _, c := range job.choices {
			lower(c.start)
		}
		if d.now.line == 0 {
			lower(job.release)
			released = released && (job.release.line > 0 || job.after != nil || job.choices[0].start.line > 0)
		}
	}
	if d.now.line > 0 {
		return min(origin, d.now.value), nil
	}
	for _, row := range d.start {
		lower(row.start)
	}
	cause := "the earliest date given"
	if today := d.options.Today; !today.IsZero() && (!released || math.IsInf(origin, 1)) {
		_, offset := today.Zone()
		if next := float64((today.Unix()+int64(offset))/hour+1) * hour; next < origin {
			origin, cause = next, "the next full hour"
		}
	}
	if math.IsInf(origin, 1) {
		return 0, errors.New("the shop has dates, but none at which it begins; give --now, or a release")
	}
	if !released {
		d.Notes = append(d.Notes, fmt.Sprintf("the plan begins at %s, %s; --now names another time", time.Unix(int64(origin), 0).UTC().Format(time.DateTime), cause))
	}
	return origin, nil
}

// from places the builder's first mistake.
func (a *assembly) from(line int, b *shop.Builder) {
	if a.err == nil {
		a.fail(line, b.Err())
	}
}

func (a *assembly) fail(line int, err error) {
	if a.err == nil && err != nil {
		a.err = format.At(max(1, line), err)
	}
}

func (a *assembly) addCalendar(r *draftResource) {
	for _, period := range slices.Concat(r.closed, a.everyResource.closed) {
		a.b.Closed(r.name, a.scale.instant(period[0]), a.scale.instant(period[1]))
	}
	shifts, sinceMonday := r.shifts, int64(0)
	if shifts == nil {
		shifts = a.everyResource.shifts
	}
	if a.scale.IsDated() {
		const monday = 4 * day // the first after Unix's time 0
		sinceMonday = (a.scale.Origin.Unix() - monday) % (7 * day)
	}
	ticks := func(seconds int64) int64 { return a.scale.length(float64(seconds) / a.times.seconds()) }
	for _, shift := range shifts {
		a.b.Week(ticks(7*day)).Shift(r.name, ticks(shift.Start-sinceMonday), ticks(shift.End-sinceMonday))
	}
}

func (a *assembly) addJob(job *draftJob) {
	set := func(s setting[moment], to func(int64) *shop.Builder) {
		if s.line > 0 {
			a.from(s.line, to(a.scale.instant(s.value)))
		}
	}
	a.b.Job(job.name)
	set(job.release, func(time int64) *shop.Builder {
		if a.scale.IsDated() {
			time = max(0, time)
		}
		return a.b.Release(time)
	})
	set(job.due, a.b.Due)
	set(job.deadline, a.b.Deadline)
	if job.weight.line > 0 {
		a.from(job.weight.line, a.b.Weight(job.weight.value))
	}
	for i, choices := range job.stages {
		a.addStage(job, choices)
		for k := 0; i == 0 && k < len(job.after); k++ {
			a.addArcs(job.after[k].line, job.after[k].value)
		}
	}
}

// addStage keeps only the choices that have a fixed start, if any has. A choice without a family has that of another.
func (a *assembly) addStage(job *draftJob, choices []draftChoice) {
	var fixed *draftChoice
	family, first := "", true
	for i := range choices {
		c := &choices[i]
		family = cmp.Or(family, c.family)
		if c.start.line > 0 && fixed != nil && c.start.value != fixed.start.value {
			a.fail(c.line, fmt.Errorf("the stage starts at %s here and at %s on line %d; give one start", c.start.text, fixed.start.text, fixed.line))
		} else if c.start.line > 0 {
			fixed = c
		}
	}
	for i := range choices {
		c := &choices[i]
		if fixed != nil && c.start.line == 0 {
			continue
		}
		if c.resource == "" && len(choices) > 1 && fixed == nil {
			a.fail(c.line, errors.New("the stage has several rows, and this one has no machine; give it one, or a stage of its own"))
		}
		addChoice(&a.b, first, c.resource, a.scale.length(job.work(c)))
		first = false
		if c.setup != 0 {
			a.b.Setup(a.scale.length(c.setup))
		}
		if family != "" {
			a.b.Family(cmp.Or(c.family, family))
		}
		a.addNeeds(c)
		a.from(c.line, &a.b)
	}
	a.b.Named(choices[0].stage)
	if fixed != nil {
		a.from(fixed.line, a.b.StartsAt(a.scale.instant(fixed.start.value)).OnInstance(fixed.instance))
	}
	for _, c := range choices {
		a.addArcs(c.line, c.waitsFor)
	}
}

var spacedStar = regexp.MustCompile(`\s*\*\s*`)

func (a *assembly) addNeeds(c *draftChoice) {
	if c.needs == "" {
		return
	}
	cell := c.needs
	if strings.Contains(cell, " *") || strings.Contains(cell, "* ") {
		cell = spacedStar.ReplaceAllString(cell, "*")
	}
	split := func(need string) (*draftResource, int, error) {
		name, count, _ := strings.Cut(need, "*")
		amount, err := strconv.Atoi(cmp.Or(count, "1"))
		return a.resourcesByName[name], amount, err
	}
	for _, need := range items(cell, func(need string) bool { r, _, err := split(need); return r != nil && err == nil }) {
		switch r, amount, err := split(need); {
		case r == nil || err != nil:
			a.fail(c.line, fmt.Errorf("the need %.40q is unknown; write it as crane or crane*2, and list its capacity in --resources", need))
		case int64(amount) > r.instances.value:
			a.fail(c.line, fmt.Errorf("it needs %d of %.40q, which has a capacity of %d; lower the need or raise the capacity", amount, r.name, r.instances.value))
		case amount != 0:
			a.b.Needs(r.name, amount)
		}
	}
}

// addArcs lets the last stage wait for a list of jobs, and of stages as job:stage.
func (a *assembly) addArcs(line int, cell string) {
	find := func(item string) (job *draftJob, stage string) {
		name, stage, cut := strings.CutLast(item, ":")
		job = a.byName[item]
		if job != nil || !cut {
			return job, ""
		}
		job = a.byName[name]
		if job == nil || job.stage(stage) == nil {
			return nil, ""
		}
		return job, stage
	}
	for _, item := range items(cell, func(item string) bool { job, _ := find(item); return job != nil }) {
		if job, stage := find(item); job != nil {
			a.b.WaitsFor(job.name, stage)
		} else {
			a.fail(line, fmt.Errorf("it waits for %.40q, which is an unknown job or job:stage; correct the name, or remove it if that is done", item))
		}
	}
}
