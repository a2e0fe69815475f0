package sweep

import (
	"context"
	"encoding/json"
	"io"
)

// Solver gives meaning to runs. A run is a command line of gridsched, so that a campaign's parameters are its flags.
type Solver interface {
	// Describe fails for an unknown command.
	Describe(command string) (Traits, error)
	// Check refuses a command line that could not run. It reads no file.
	Check(args []string) error
	// Open returns a function for runs on one input, which may share what they read. It is safe for concurrent use.
	Open() func(ctx context.Context, args []string) (Outcome, error)
}

// Traits are what a campaign must know of a command.
type Traits struct {
	MethodFlag     string            // or none
	DefaultMethods []string          // for a campaign that names none
	FileFlags      []string          // name files to read
	ProblemFlags   []string          // change the question, so that answers under two values cannot be compared
	Defaults       map[string]string // of some of those, which change nothing when they are spelt out
	// Follows is the one of those, if any, that follows the input where it is not given. The result has a field of that name.
	Follows   string
	Score     string // the field of the result that is better when lower
	Extension string // of an answer
}

// Outcome is what a run found.
type Outcome struct {
	Result json.RawMessage // an object
	Notes  []string
	Write  func(io.Writer) error // the whole answer
}
