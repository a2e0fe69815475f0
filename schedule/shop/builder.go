package shop

import (
	"errors"
	"fmt"
)

// Builder makes a Problem from names. The zero value is ready.
// Release, Due, Weight, Deadline, After, Stage and Task apply to the last job added; Or, Named, StartsAt, OnInstance and
// WaitsFor to the last stage; and Setup, Family and Needs to its last choice.
// After a mistake the calls do nothing, and Err and Build report it.
type Builder struct {
	p         Problem
	resources map[string]int32
	jobs      map[string]int
	families  map[string]int32
	links     []namedArc
	sum       tally
	err       error
}

// Resource adds a resource, of which that many operations may each hold an instance at one time.
func (b *Builder) Resource(name string, instances int) *Builder {
	if b.err != nil {
		return b
	}
	switch _, taken := b.resources[name]; {
	case taken:
		b.err = fmt.Errorf("two resources are named %.40q; give each its own name", name)
	case len(b.resources) == MaxResources:
		b.err = fmt.Errorf("the shop has more than %d resources; split it", MaxResources)
	default:
		b.err = checkInstances(name, int64(instances))
	}
	if b.resources == nil {
		b.resources = map[string]int32{}
	}
	r := &b.p.Resources
	b.resources[name] = int32(r.Len())
	r.Name, r.Instances = append(r.Name, name), append(r.Instances, int32(instances))
	return b
}

// Job adds a job that is released at 0, is never late and has weight 1.
func (b *Builder) Job(name string) *Builder {
	if b.err != nil {
		return b
	}
	if _, taken := b.jobs[name]; taken {
		b.err = fmt.Errorf("two jobs are named %.40q; give each its own name", name)
	}
	j := &b.p.Jobs
	if b.jobs == nil {
		b.jobs, j.First, b.p.Operations.First = map[string]int{}, []int32{0}, []int32{0}
	}
	b.jobs[name] = j.Len()
	j.Name, j.First = append(j.Name, name), append(j.First, int32(b.p.Operations.Len()))
	j.Release, j.Due, j.Weight = append(j.Release, 0), append(j.Due, NoDue), append(j.Weight, 1)
	return b
}

// Release sets the time before which the job may not start.
func (b *Builder) Release(time int64) *Builder {
	return b.set(b.p.Jobs.Release, time, b.sum.release)
}

// Due sets the time after which the job is late.
func (b *Builder) Due(time int64) *Builder { return b.set(b.p.Jobs.Due, time, checkDue) }

// Weight sets the job's factor in the weighted objectives.
func (b *Builder) Weight(weight int64) *Builder { return b.set(b.p.Jobs.Weight, weight, checkWeight) }

// Stage adds the job's next stage.
func (b *Builder) Stage(resource string, duration int64) *Builder {
	return b.addStage().Or(resource, duration)
}

func (b *Builder) addStage() *Builder {
	if b.hasJob() {
		ops := &b.p.Operations
		ops.First = append(ops.First, ops.First[ops.Len()])
		b.p.Jobs.First[b.p.Jobs.Len()]++
	}
	return b
}

// Or lets the stage use another resource instead.
func (b *Builder) Or(resource string, duration int64) *Builder {
	if !b.hasStage() {
		return b
	}
	r, err := b.resource(resource)
	return b.fail(err).choose(r, duration)
}

func (b *Builder) resource(name string) (int32, error) {
	r, known := b.resources[name]
	if !known {
		return 0, fmt.Errorf("resource %.40q is unknown; add it first", name)
	}
	return r, nil
}

func (b *Builder) choose(r int32, duration int64) *Builder {
	if b.err != nil {
		return b
	}
	c, ops := &b.p.Choices, &b.p.Operations
	c.Resource, c.Duration = append(c.Resource, r), append(c.Duration, duration)
	ops.First[ops.Len()]++
	return b.fail(b.sum.choice(b.p.Resources.Name, int32(ops.Len()-1), r, duration))
}

// Named gives the stage a name in place of its number.
func (b *Builder) Named(name string) *Builder {
	if b.hasStage() {
		put(&b.p.Operations.Name, b.p.Operations.Len()-1, name, "")
	}
	return b
}

// Err returns the first mistake.
func (b *Builder) Err() error { return b.err }

// Build returns the problem, and leaves the builder empty.
func (b *Builder) Build() (*Problem, error) {
	defer func() { *b = Builder{} }()
	for _, step := range []func() error{b.Err, b.finish, b.p.validateShape, b.p.validateFeatures} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return new(b.p), nil
}

func (b *Builder) set(field []int64, value int64, check func(int64) error) *Builder {
	if !b.hasJob() {
		return b
	}
	field[len(field)-1] = value
	return b.fail(check(value))
}

func (b *Builder) hasJob() bool {
	if b.err == nil && b.p.Jobs.Len() == 0 {
		b.err = errors.New("there is no job yet; call Job first")
	}
	return b.err == nil
}

func (b *Builder) hasStage() bool {
	if j := &b.p.Jobs; b.hasJob() && j.First[j.Len()-1] == j.First[j.Len()] {
		b.fail(errors.New("there is no stage yet; call Stage first"))
	}
	return b.err == nil
}

func (b *Builder) fail(err error) *Builder {
	if err != nil {
		b.err = fmt.Errorf("job %.40q: %w", b.p.Jobs.Name[b.p.Jobs.Len()-1], err)
	}
	return b
}
