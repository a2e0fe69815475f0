// Package serve offers a live planner as lines of JSON, with one reply for each request.
package serve

import (
	"bufio"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/search/planner"
)

// Server keeps a planner between requests.
type Server struct {
	lock    sync.Mutex
	planner *planner.Planner
	options planner.Options
	store   func(*planner.Planner) error
	closed  bool
}

// New returns a server for a planner that was made with the given options. store, if not nil, saves the planner.
func New(p *planner.Planner, options planner.Options, store func(*planner.Planner) error) *Server {
	return &Server{planner: p, options: options, store: store}
}

// request has the arguments of every operation.
type request struct {
	Op          string             `json:"op"`
	Now         *int64             `json:"now"`
	ID          string             `json:"id"`
	Name        string             `json:"name"`
	Names       []string           `json:"names"`
	Job         planner.Job        `json:"job"`
	Jobs        []planner.Job      `json:"jobs"`
	Running     batch.Running      `json:"running"`
	End         int64              `json:"end"`
	Nodes       []batch.Node       `json:"nodes"`
	Limits      []batch.Limit      `json:"limits"`
	Reservation *batch.Reservation `json:"reservation"`
	Victims     []string           `json:"victims"`
	Shares      float64            `json:"shares"`
	Usage       float64            `json:"usage"`
	Iterations  int64              `json:"iterations"`
	Seconds     float64            `json:"seconds"`
	Snapshot    jsontext.Value     `json:"snapshot"`
}

// reply has the results of every operation.
type reply struct {
	OK          bool                `json:"ok"`
	Error       *failure            `json:"error,omitzero"`
	Job         *planner.Booking    `json:"job,omitzero"`
	Jobs        []planner.Booking   `json:"jobs,omitzero"`
	NextStart   *int64              `json:"next_start,omitzero"`
	Victims     []string            `json:"victims,omitzero"`
	Unplaceable []batch.Unplaceable `json:"unplaceable,omitzero"`
	Warnings    []batch.Warning     `json:"warnings,omitzero"`
	Cost        *float64            `json:"cost,omitzero"`
	Counters    *planner.Counters   `json:"counters,omitzero"`
	Snapshot    *batch.Snapshot     `json:"snapshot,omitzero"`
	*batch.Forecast
}

type failure struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// Serve answers each line of in until that ends. Once ctx is done, searches return at once.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	lines, replies := bufio.NewScanner(in), json.NewEncoder(out)
	lines.Buffer(make([]byte, 64<<10), format.MaxFile)
	for lines.Scan() {
		if err := replies.Encode(s.answer(ctx, lines.Bytes())); err != nil {
			return err
		}
	}
	return lines.Err()
}

// Close waits for the request in hand, refuses any more, and saves the planner. Any goroutine may call it.
func (s *Server) Close() error {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.closed = true
	if s.store == nil {
		return nil
	}
	return s.store(s.planner)
}

func (s *Server) answer(ctx context.Context, line []byte) reply {
	s.lock.Lock()
	defer s.lock.Unlock()
	q, r := request{Running: batch.Running{End: batch.Never}}, reply{OK: true}
	err := jsonv2.Unmarshal(line, &q, jsonv2.RejectUnknownMembers(true))
	switch {
	case s.closed:
		err = errors.New("the server is stopping")
	case err != nil:
		err = fmt.Errorf("%w; give one JSON object on each line", err)
	default:
		err = s.perform(ctx, &q, &r)
	}
	if err != nil {
		return reply{Error: &failure{kindOf(err), err.Error()}}
	}
	return r
}

func kindOf(err error) string {
	for kind, sentinel := range map[string]error{
		"duplicate": planner.ErrDuplicate, "not_found": planner.ErrNotFound, "cycle": planner.ErrCycle, "clock": planner.ErrClock,
		"unplaceable": planner.ErrUnplaceable, "horizon": planner.ErrHorizon, "not_saved": errNotSaved,
	} {
		if errors.Is(err, sentinel) {
			return kind
		}
	}
	return "invalid"
}
