// Package snapshot reads a scheduler's state as JSON. A fault in the text is a *format.Error.
package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
)

// MaxBytes is the size of the largest snapshot.
const MaxBytes = format.MaxFile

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
	Running []struct {
		batch.Running
		End *int64 `json:"end"` // to tell a missing end from 0
	} `json:"running"`
	Queue []struct {
		batch.Queued
		batch.Forecast
		End     int64  `json:"end"`
		Reason  string `json:"reason"`
		TakenBy string `json:"taken_by"`
	} `json:"queue"`
}

// Read reads a snapshot. If an earlier answer is merged into it, its jobs are remembered.
func Read(r io.Reader) (*batch.Snapshot, error) {
	d, err := decode(r)
	if err != nil {
		return nil, err
	}
	for _, r := range d.Running {
		r.Running.End = batch.Never
		if r.End != nil {
			r.Running.End = *r.End
		}
		d.Snapshot.Running = append(d.Snapshot.Running, r.Running)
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
	for _, u := range earlier.Unplaceable {
		if u.Promise != nil {
			bookings[u.ID] = &batch.Booking{Promise: *u.Promise}
		}
	}
	nodes := make(map[string]bool, len(s.Nodes))
	for _, node := range s.Nodes {
		nodes[node.Name] = true
	}
	for i := range s.Queue {
		if q, b := &s.Queue[i], bookings[s.Queue[i].ID]; b != nil {
			if b.Promise != batch.NoPromise {
				q.Promise = &b.Promise
			}
			if !slices.ContainsFunc(b.Nodes, func(name string) bool { return !nodes[name] }) {
				q.Start, q.Nodes, q.Shares, q.Devices = &b.Start, b.Nodes, b.Shares, b.Devices
			}
		}
	}
}

func decode(r io.Reader) (*document, error) {
	text, err := format.ReadAll(r)
	if err != nil {
		return nil, err
	}
	at := func(offset int64, err error) error {
		return format.At(1+bytes.Count(text[:min(max(offset, 0), int64(len(text)))], []byte("\n")), err)
	}
	decoder, d := json.NewDecoder(bytes.NewReader(text)), new(document)
	decoder.DisallowUnknownFields()
	err = decoder.Decode(d)
	if err == nil {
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
		return nil, at(mismatch.Offset, fmt.Errorf("%q cannot be the %s; give it %s", name, mismatch.Value, describe(mismatch.Type)))
	}
	if name, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return nil, at(int64(bytes.Index(text, []byte(name))), fmt.Errorf("%w %s; check its spelling and where it stands", ErrUnknownField, name))
	}
	return nil, at(int64(len(text)), errors.New("the text ends before the object does; give a whole JSON object"))
}

func describe(t reflect.Type) string {
	kinds := map[reflect.Kind]string{
		reflect.String: "text in quotes", reflect.Bool: "true or false", reflect.Float64: "a number", reflect.Slice: "a list",
		reflect.Int: "a whole number", reflect.Int32: "a whole number below 2^31, with no point", reflect.Int64: "a whole number, with no point",
	}
	return cmp.Or(kinds[t.Kind()], "an object")
}
