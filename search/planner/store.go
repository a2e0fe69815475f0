package planner

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner/internal/image"
)

// stateVersion is that of the form which Save writes: a line of JSON for the header, one for the state, and an image.
// The state is for any later release. The image is the planner's memory, with which the same build goes on exactly where it was.
const stateVersion = 1

type savedHeader struct {
	Version  int    `json:"gridsched_state"`
	HalfLife int64  `json:"half_life,omitempty"`
	Build    string `json:"build"`  // and the options, which the image suits
	Sum      string `json:"sha256"` // of all that follows
}

type savedState struct {
	Snapshot *batch.Snapshot `json:"snapshot"`
	Learned  *learned        `json:"learned"`
}

// Save writes the planner's whole state, and changes nothing.
func (p *Planner) Save(w io.Writer) error {
	c := p.Clone()
	c.options.Search = search.Options{Tuning: p.options.Search.Tuning}
	memory := image.Append(nil, reflect.ValueOf(c))
	c.options = p.options
	state, err := json.Marshal(savedState{c.Snapshot(), c.learned()})
	if err != nil {
		return err
	}
	state = append(state, '\n')
	err = json.NewEncoder(w).Encode(savedHeader{stateVersion, p.options.HalfLife, build(&p.options), checksum(state, memory)})
	for _, part := range [][]byte{state, memory} {
		if err == nil {
			_, err = w.Write(part)
		}
	}
	return err
}

// Restore returns the planner that Save wrote. With the same build of the program and the same options, it answers every call as
// that one would have. Otherwise it has the same jobs, plan, promises, usage and learning, but may go on to other decisions.
// Fair share stays on if it was. The state must come from a source that you trust as you do the program.
func Restore(r io.Reader, options Options) (*Planner, error) {
	fault := func(cause string) error { return &Error{ErrInvalid, "saved state", cause} }
	if err := options.validate(); err != nil {
		return nil, &Error{ErrInvalid, "options", err.Error()}
	}
	var h savedHeader
	in := bufio.NewReader(r)
	first, _ := in.ReadSlice('\n') // a failure leaves no header
	if json.Unmarshal(first, &h) != nil || h.Version < 1 {
		return nil, fault("it does not begin as one does; give what Save wrote")
	}
	if h.Version > stateVersion {
		return nil, fault(fmt.Sprintf("it is of version %d, and this release reads up to %d; use a later one", h.Version, stateVersion))
	}
	options.HalfLife = cmp.Or(options.HalfLife, max(h.HalfLife, 0))
	rest, err := io.ReadAll(in)
	if err != nil {
		return nil, err
	}
	text, memory, _ := bytes.Cut(rest, []byte("\n"))
	if h.Build == build(&options) && h.Sum == checksum(rest) {
		var p Planner
		image.Read(memory, reflect.ValueOf(&p))
		p.options = options
		return p.Clone(), nil // which ties the pointers into the middle of things again
	}
	var state savedState
	if err := json.Unmarshal(text, &state); err != nil || state.Snapshot == nil || state.Learned == nil {
		return nil, fault("it is cut short or damaged; use an earlier one")
	}
	return resume(state.Snapshot, state.Learned, options)
}

func checksum(parts ...[]byte) string {
	sum := sha256.New()
	for _, part := range parts {
		sum.Write(part)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// build names the layout of a planner's memory, the release that gives it its meaning, and the options that shaped it.
func build(o *Options) string {
	const module = "github.com/gridsched/gridsched"
	release := ""
	if info, known := debug.ReadBuildInfo(); known {
		modules := append(info.Deps, &info.Main)
		if i := slices.IndexFunc(modules, func(m *debug.Module) bool { return m.Path == module }); i >= 0 {
			release = modules[i].Version
		}
	}
	return fmt.Sprintf("%s %s %d %v %d", image.Fingerprint(reflect.TypeFor[Planner]()), release, o.Grace, o.Objective, o.HalfLife)
}
