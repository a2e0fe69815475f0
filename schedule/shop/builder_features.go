package shop

import (
	"cmp"
	"fmt"
)

// namedArc is an arc by names, which may be those of a later job. An empty stage is the job's last.
type namedArc struct {
	job, stage string
	after      int32 // the operation that waits
	owner      int   // its job
}

// put sets element i of an optional array, which grows with the given blank as needed.
func put[T int32 | int64 | string | Calendar | []Need](values *[]T, i int, value, blank T) {
	for len(*values) <= i {
		*values = append(*values, blank)
	}
	(*values)[i] = value
}

// pad gives an optional array that is in use its full length.
func pad[T int32 | int64 | string | Calendar | []Need](values *[]T, length int, blank T) {
	if *values != nil && len(*values) < length {
		put(values, length-1, blank, blank)
	}
}

// Deadline sets the time by which the job must have ended.
func (b *Builder) Deadline(time int64) *Builder {
	if b.hasJob() {
		put(&b.p.Jobs.Deadline, b.p.Jobs.Len()-1, time, NoDue)
	}
	return b
}

// After lets the job start only once the named jobs have ended. They may be added later.
func (b *Builder) After(jobs ...string) *Builder {
	for i := 0; i < len(jobs) && b.hasJob(); i++ {
		j := b.p.Jobs.Len() - 1
		b.links = append(b.links, namedArc{job: jobs[i], after: b.p.Jobs.First[j], owner: j})
	}
	return b
}

// WaitsFor lets the stage start only once a stage of some job has ended. That goes by its name, or else its number
// from 0; an empty one is the job's last.
func (b *Builder) WaitsFor(job, stage string) *Builder {
	if b.hasStage() {
		b.links = append(b.links, namedArc{job, stage, int32(b.p.Operations.Len() - 1), b.p.Jobs.Len() - 1})
	}
	return b
}

// Task adds the job's next stage, which holds no machine.
func (b *Builder) Task(duration int64) *Builder { return b.addStage().choose(NoResource, duration) }

// StartsAt fixes the start of the stage.
func (b *Builder) StartsAt(time int64) *Builder {
	if !b.hasStage() {
		return b
	}
	put(&b.p.Operations.Start, b.p.Operations.Len()-1, time, Unplanned)
	return b.fail(checkRange("fixed start", time, 0, MaxTime))
}

// OnInstance says which instance of its machine a stage with a fixed start takes if there is room, counting from 0.
func (b *Builder) OnInstance(instance int) *Builder {
	if !b.hasStage() {
		return b
	}
	put(&b.p.Operations.Instance, b.p.Operations.Len()-1, int32(instance), 0)
	return b.fail(checkRange("instance", int64(instance), 0, MaxInstances))
}

// Setup sets the open time that the last choice needs on its resource beforehand.
func (b *Builder) Setup(duration int64) *Builder {
	if !b.hasStage() {
		return b
	}
	put(&b.p.Choices.Setup, len(b.p.Choices.Resource)-1, duration, 0)
	return b.fail(checkRange("setup", duration, 0, MaxTime))
}

// Family sets the kind of the last choice, for changeovers.
func (b *Builder) Family(name string) *Builder {
	if !b.hasStage() {
		return b
	}
	if b.families == nil {
		b.families = map[string]int32{}
	}
	if _, known := b.families[name]; !known {
		b.families[name], b.p.Families = int32(len(b.p.Families)), append(b.p.Families, name)
	}
	put(&b.p.Choices.Family, len(b.p.Choices.Resource)-1, b.families[name], NoFamily)
	return b
}

// Needs lets the last choice hold so many instances of a second resource.
func (b *Builder) Needs(resource string, amount int) *Builder {
	if !b.hasStage() {
		return b
	}
	r, err := b.resource(resource)
	c := len(b.p.Choices.Resource) - 1
	pad(&b.p.Choices.Needs, c+1, nil)
	put(&b.p.Choices.Needs, c, append(b.p.Needs(int32(c)), Need{r, int32(amount)}), nil)
	return b.fail(cmp.Or(err, checkRange("need", int64(amount), 1, MaxInstances)))
}

// Changeover sets the open time that a resource needs between two families, once stages have named those.
// An empty resource stands for all that have no changeover of their own for the pair.
func (b *Builder) Changeover(resource, from, to string, duration int64) *Builder {
	if b.err != nil {
		return b
	}
	r := int32(AnyResource)
	if resource != "" {
		r, b.err = b.resource(resource)
	}
	for _, name := range []string{from, to} {
		if _, known := b.families[name]; !known {
			b.err = fmt.Errorf("family %.40q is unknown; give it to an operation, or remove its setups", name)
		}
	}
	b.p.Changeovers = append(b.p.Changeovers, Changeover{r, b.families[from], b.families[to], duration})
	b.err = cmp.Or(b.err, checkRange("setup", duration, 0, MaxTime))
	return b
}

// Closed closes a resource for a period.
func (b *Builder) Closed(resource string, start, end int64) *Builder {
	if c := b.calendar(resource); c != nil {
		c.Closed = append(c.Closed, Period{start, end})
	}
	return b
}

// Shift opens a resource for a period of every week. One with shifts is closed outside them.
func (b *Builder) Shift(resource string, start, end int64) *Builder {
	if c := b.calendar(resource); c != nil {
		c.Shifts = append(c.Shifts, Period{start, end})
	}
	return b
}

// Week sets the time after which shifts repeat.
func (b *Builder) Week(length int64) *Builder {
	b.p.Week = length
	return b
}

// Now sets the time before which only what is fixed may start.
func (b *Builder) Now(time int64) *Builder {
	b.p.Now = time
	return b
}

// Clock sets how times are written.
func (b *Builder) Clock(c Clock) *Builder {
	b.p.Clock = c
	return b
}

func (b *Builder) calendar(resource string) *Calendar {
	r, err := b.resource(resource)
	b.err = cmp.Or(b.err, err)
	if b.err != nil {
		return nil
	}
	if int(r) >= len(b.p.Resources.Calendar) {
		put(&b.p.Resources.Calendar, int(r), Calendar{}, Calendar{})
	}
	return &b.p.Resources.Calendar[r]
}

// finish pads the optional arrays, and turns the links into arcs.
func (b *Builder) finish() error {
	p, choices := &b.p, len(b.p.Choices.Resource)
	pad(&p.Jobs.Deadline, p.Jobs.Len(), NoDue)
	pad(&p.Operations.Name, p.Operations.Len(), "")
	pad(&p.Operations.Start, p.Operations.Len(), Unplanned)
	pad(&p.Operations.Instance, p.Operations.Len(), 0)
	pad(&p.Choices.Setup, choices, 0)
	pad(&p.Choices.Family, choices, NoFamily)
	pad(&p.Choices.Needs, choices, nil)
	pad(&p.Resources.Calendar, p.Resources.Len(), Calendar{})
	for _, l := range b.links {
		before, err := b.operation(l.job, l.stage)
		if err == nil && l.after == p.Jobs.First[l.owner+1] {
			err = fmt.Errorf("it has no stage that could wait for job %.40q; add one", l.job)
		}
		if err != nil {
			return fmt.Errorf("job %.40q: %w", p.Jobs.Name[l.owner], err)
		}
		p.Arcs = append(p.Arcs, Arc{before, l.after})
	}
	return nil
}

func (b *Builder) operation(job, stage string) (int32, error) {
	j, known := b.jobs[job]
	if !known {
		return 0, fmt.Errorf("it waits for job %.40q, which is unknown; add that, or correct the name", job)
	}
	for op := b.p.Jobs.First[j+1] - 1; op >= b.p.Jobs.First[j]; op-- {
		if stage == "" || b.p.Stage(j, op) == stage {
			return op, nil
		}
	}
	return 0, fmt.Errorf("it waits for stage %.40q of job %.40q, which has none such; correct the name", stage, job)
}
