package sweep

import (
	"regexp"
	"slices"
	"time"
)

// arrayState is the reason that squeue gives for some tasks of an array.
type arrayState struct{ array, reason string }

// settling is how long a reason must last to count. Slurm shows some in passing, and corrects them in its next cycles.
const settling = 10 * time.Second

var (
	// active are the reasons of tasks that do not wait.
	active = regexp.MustCompile(`^(None|Prolog|)$`)
	// hopeless are the reasons for which a job waits for ever. InvalidAccount is not one: without accounting,
	// Slurm 23.11 shows it for sound jobs until it starts them.
	hopeless = regexp.MustCompile(`^(Partition(Config|NodeLimit|TimeLimit)|BadConstraints|InvalidQOS|(QOS|Account)NotAllowed|QOSMin.*|` +
		`.*Per(Job|Node)(Limit)?|MaxMemPerLimit|JobHoldMaxRequeue|launch.failed.*|.*requeued.*held.*)$`)
)

// watch follows the reasons for which whole arrays wait.
type watch struct{ since map[arrayState]time.Time }

// see takes the present states. It returns those that have settled in arrays of which no task runs, and whether all are
// such and hopeless, so that nothing is lost by giving up.
func (w *watch) see(states []arrayState, now time.Time) (lasting []arrayState, stuck bool) {
	running, since := map[string]bool{}, map[arrayState]time.Time{}
	for _, s := range states {
		running[s.array] = running[s.array] || active.MatchString(s.reason)
	}
	for _, s := range states {
		if running[s.array] {
			continue
		}
		first, seen := w.since[s]
		if !seen {
			first = now
		}
		since[s] = first
		if now.Sub(first) >= settling {
			lasting = append(lasting, s)
		}
	}
	w.since = since
	hasHope := func(s arrayState) bool { return !hopeless.MatchString(s.reason) }
	return lasting, len(states) > 0 && len(lasting) == len(states) && !slices.ContainsFunc(lasting, hasHope)
}
