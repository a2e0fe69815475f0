// Package snapshot reads a scheduler's state as JSON. A fault in the text is a *format.Error.
package snapshot

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
)

// MaxBytes is the size of the largest snapshot.
const MaxBytes = 1 << 30

// ErrUnknownField means that a name in the text is not part of the format, most likely because it is misspelt.
var ErrUnknownField = errors.New("unknown field")

// Answer is a plan as it is written.
type Answer struct {
	batch.Plan
	InitialCost float64 `json:"initial_cost"`
	Cost        float64 `json:"cost"`
	Iterations  int64   `json:"iterations"`
	Stopped     string  `json:"stopped"`
	Seconds     float64 `json:"seconds"`
}

// document lets an answer's fields stand beside a snapshot's, and a booking's beside a queued job's.
type document struct {
	batch.Snapshot
	Answer
	Queue []struct {
		batch.Queued
		End    int64  `json:"end"`
		Reason string `json:"reason"`
	} `json:"queue"`
}

// Read reads a snapshot. If an earlier answer is merged into it, its jobs are remembered.
func Read(r io.Reader) (*batch.Snapshot, error) {
	d, err := decode(r)
	if err != nil {
		return nil, err
	}
	for _, q := range d.Queue {
		d.Snapshot.Queue = append(d.Snapshot.Queue, q.Queued)
	}
	Remember(&d.Snapshot, &d.Plan)
	return &d.Snapshot, nil
}

// ReadAnswer reads an earlier answer.
func ReadAnswer(r io.Reader) (*Answer, error) {
	d, err := decode(r)
	if err == nil && d.Jobs == nil {
		err = format.At(1, errors.New(`there is no "jobs" list; give the JSON answer of an earlier plan`))
	}
	if err != nil {
		return nil, err
	}
	return &d.Answer, nil
}

// Remember gives each queued job the start, nodes and promise that it has in an earlier plan.
func Remember(s *batch.Snapshot, earlier *batch.Plan) {
	bookings := make(map[string]*batch.Booking, len(earlier.Jobs))
	for i, b := range earlier.Jobs {
		bookings[b.ID] = &earlier.Jobs[i]
	}
	nodes := make(map[string]bool, len(s.Nodes))
	for _, node := range s.Nodes {
		nodes[node.Name] = true
	}
	for i := range s.Queue {
		if q, b := &s.Queue[i], bookings[s.Queue[i].ID]; b != nil {
			if q.Promise = &b.Promise; !slices.ContainsFunc(b.Nodes, func(name string) bool { return !nodes[name] }) {
				q.Start, q.Nodes, q.Shares = &b.Start, b.Nodes, b.Shares
			}
		}
	}
}

func decode(r io.Reader) (*document, error) {
	text, err := io.ReadAll(io.LimitReader(format.Text(r), MaxBytes+1))
	if len(text) > MaxBytes {
		err = fmt.Errorf("the snapshot is larger than %d bytes; plan part of the queue", MaxBytes)
	}
	if err != nil {
		return nil, format.At(1, err)
	}
	at := func(offset int64, err error) error {
		return format.At(1+bytes.Count(text[:min(max(offset, 0), int64(len(text)))], []byte("\n")), err)
	}
	decoder, d := json.NewDecoder(bytes.NewReader(text)), new(document)
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(d); err == nil {
		if len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
			return nil, at(decoder.InputOffset(), errors.New("more text follows the object; give one object"))
		}
		return d, nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, at(syntax.Offset, fmt.Errorf("%w; give valid JSON", err))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := mismatch.Field[strings.LastIndex(mismatch.Field, ".")+1:]
		return nil, at(mismatch.Offset, fmt.Errorf("%q cannot be the %s; give it a value of type %s", name, mismatch.Value, mismatch.Type.Kind()))
	}
	if name, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return nil, at(int64(bytes.Index(text, []byte(name))), fmt.Errorf("%w %s; check its spelling and where it stands", ErrUnknownField, name))
	}
	return nil, at(int64(len(text)), errors.New("the text ends before the object does; give a whole JSON object"))
}
