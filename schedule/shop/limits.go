package shop

import (
	"errors"
	"fmt"
)

func checkRange(what string, value, least, most int64) error {
	if value < least || value > most {
		return fmt.Errorf("the %s is %d; give from %d to %d", what, value, least, most)
	}
	return nil
}

func checkWeight(weight int64) error { return checkRange("weight", weight, 0, MaxWeight) }

func checkDue(due int64) error {
	if due == NoDue {
		return nil
	}
	return checkRange("due date", due, -MaxTime, MaxTime)
}

func checkInstances(name string, instances int64) error {
	if err := checkRange("number of instances", instances, 1, MaxInstances); err != nil {
		return fmt.Errorf("resource %.40q: %w", name, err)
	}
	return nil
}

// tally checks a shop piece by piece, so that an error belongs to the piece that passes a limit.
// The choices of one operation must come together.
type tally struct {
	choices       int
	latest, total int64   // the latest release, and the sum of each operation's longest choice
	op            int32   // of the last choice
	longest       int64   // among the choices of op
	usedBy        []int32 // for each resource, the last operation that named it, plus 1
	bare          int32   // and likewise for none
}

func (t *tally) release(time int64) error {
	if err := checkRange("release time", time, 0, MaxTime); err != nil {
		return err
	}
	t.latest = max(t.latest, time)
	return t.checkHorizon()
}

func (t *tally) choice(resources []string, op, resource int32, duration int64) error {
	if more := len(resources) - len(t.usedBy); more > 0 {
		t.usedBy = append(t.usedBy, make([]int32, more)...)
	}
	t.choices++
	switch {
	case t.choices > MaxChoices:
		return fmt.Errorf("the shop has more than %d choices of a resource; split it", MaxChoices)
	case resource == NoResource && t.bare == op+1:
		return errors.New("one stage has two choices without a machine; keep one")
	case resource == NoResource:
		t.bare = op + 1
	case resource < 0 || int(resource) >= len(resources):
		return fmt.Errorf("resource %d is unknown; give from 0 to %d", resource, len(resources)-1)
	case t.usedBy[resource] == op+1:
		return fmt.Errorf("one stage names resource %.40q twice; keep one", resources[resource])
	default:
		t.usedBy[resource] = op + 1
	}
	if err := checkRange("duration", duration, 0, MaxTime); err != nil {
		return err
	}
	if op != t.op {
		t.op, t.longest = op, 0
	}
	t.total += max(0, duration-t.longest)
	t.longest = max(t.longest, duration)
	return t.checkHorizon()
}

func (t *tally) checkHorizon() error {
	if t.latest+t.total > MaxTime {
		return fmt.Errorf("the durations and the latest release add up to more than %d; use a larger unit of time", int64(MaxTime))
	}
	return nil
}
