package nodeset

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/batch"
)

// ErrUnknown is wrapped by the fault of a request that names a resource, a node or a limit that the machine lacks.
var ErrUnknown = errors.New("unknown")

type unknownError string

func (e unknownError) Error() string { return string(e) }

func (unknownError) Unwrap() error { return ErrUnknown }

// mostNodeCounts bounds the forms of a job with a range of nodes.
const mostNodeCounts = 6

// Demand reads a valid request.
func (s *Sizer) Demand(r *batch.Request) (Demand, error) {
	d, err := s.plain(r)
	device := s.deviceOf(d.Size)
	if err != nil || device == nil && len(r.On)+len(r.Avoid)+len(r.Limits)+r.MinNodes+r.MaxNodes == 0 && r.Within+r.Prefer+r.Reservation == "" {
		return d, err
	}
	key := termsKey{d, r.Within, r.Prefer, r.Reservation, join(r.On), join(r.Avoid), join(r.Limits), r.MinNodes, r.MaxNodes}
	if known, found := s.terms[key]; found {
		return known, nil
	}
	t := &Terms{request: r.Clone(), pass: r.Reservation}
	t.scope, err = s.scopeOf(r, d)
	if err != nil {
		return Demand{}, err
	}
	t.charges, t.claims, err = s.chargesOf(r.Limits, s.totalOf(d))
	if err != nil {
		return Demand{}, err
	}
	d.Terms = t
	d, err = s.withForms(d, device)
	if err != nil {
		return Demand{}, err
	}
	if len(s.terms) == mostTerms {
		clear(s.terms)
	}
	s.terms[key] = d
	return d, nil
}

// termsKey is equal for equal requests.
type termsKey struct {
	Demand
	within, prefer, pass, on, avoid, limits string
	minNodes, maxNodes                      int
}

func join(names []string) string { return strings.Join(names, "\x00") }

// Nowhere is the demand of a request that the machine cannot read. It fits no node.
func (s *Sizer) Nowhere(r *batch.Request) Demand {
	size := s.newSize(make([]int64, len(s.Resources)), false, false, func(*nodeClass) bool { return false })
	return Demand{size, 1, &Terms{request: r.Clone()}}
}

// Running returns the simple demand of a job that has its nodes.
// Without devices it gets the first that fits, by the given test, or else the very first.
func (s *Sizer) Running(r *batch.Request, nodes []int32, devices []int, fits func(Demand) bool) (Demand, error) {
	d, err := s.plain(r)
	device := s.deviceOf(d.Size)
	if err != nil || device == nil && len(r.Limits) == 0 && r.Reservation == "" {
		return d, err
	}
	d.Terms = &Terms{request: r.Clone(), pass: r.Reservation}
	total := s.totalOf(d)
	for row := 0; row < len(total) && r.Exclusive; row++ {
		total[row] = 0
		for _, node := range nodes {
			total[row] += s.classOf[node].declared[row]
		}
	}
	d.charges, d.claims, err = s.chargesOf(r.Limits, total)
	if err != nil || device == nil {
		return d, err
	}
	if slices.ContainsFunc(devices, func(i int) bool { return i < 0 || i >= device.most }) {
		return d, fmt.Errorf("it uses the devices %v; give numbers from 0 to %d", devices, device.most-1)
	}
	if len(devices) > 0 && !d.spread {
		return s.onDevices(d, device, devices), nil
	}
	forms := s.deviceForms(d, device)
	if len(forms) == 0 || d.spread {
		return d, nil
	}
	return forms[max(0, slices.IndexFunc(forms, fits))], nil
}

// Request returns what a demand of one job stands for. spread says whether its request did so.
func (m *Machine) Request(d Demand, spread bool) batch.Request {
	if d.Terms != nil {
		return d.request.Clone()
	}
	r, each := batch.Request{Exclusive: d.exclusive, Partitions: slices.Clone(d.partitions), Features: slices.Clone(d.features)}, batch.Resources{}
	times := int64(1)
	switch {
	case spread:
		r.Tasks, r.PerTask = int(d.Shares), each
	case d.spread: // in a pool
		r.PerNode, times = each, int64(d.Shares)
	default:
		r.NodeCount, r.PerNode = int(d.Shares), each
	}
	for _, need := range d.needs {
		each[m.Resources[need.Row]] = d.asked[need.Row] * times
	}
	return r
}

// Holding describes a simple demand on its nodes, apart from the job's name and times.
func (m *Machine) Holding(d Demand, nodes []batch.Part) batch.Running {
	r := batch.Running{Nodes: slices.Clone(m.NamesOf(nodes)), PerNode: batch.Resources{}, Exclusive: d.exclusive, Devices: slices.Clone(d.Devices())}
	for row, name := range m.Kinds() {
		if d.asked[row] > 0 {
			r.PerNode[name] = d.asked[row]
		}
	}
	for i := 0; d.spread && i < len(nodes); i++ {
		r.Shares = append(r.Shares, nodes[i].Shares)
	}
	if d.Terms != nil {
		r.Limits, r.Reservation = slices.Clone(d.request.Limits), d.pass
	}
	return r
}

// scopeOf does without a node that has gone, if the job can choose among the others.
func (s *Sizer) scopeOf(r *batch.Request, d Demand) (c scope, err error) {
	if r.Within != "" {
		c.within = topologyLevel{r.Within}
	}
	if r.Prefer != "" && r.Prefer != r.Within {
		c.prefer = topologyLevel{r.Prefer, r.Within}
	}
	c.on, c.avoid = s.listOf(r.On), s.listOf(r.Avoid)
	needed := int(d.Shares)
	if d.spread {
		needed = min(needed, max(1, r.MinNodes, r.MaxNodes))
	}
	for _, name := range r.On {
		if _, known := s.Numbers[name]; !known && (c.on == nil || len(c.on.nodes) < needed) {
			return c, unknownError(fmt.Sprintf("there is no node %q", name))
		}
	}
	return c, nil
}

// listOf leaves out the names that no node has.
func (s *Sizer) listOf(names []string) *nodeList {
	var nodes []int32
	for _, name := range names {
		if node, known := s.Numbers[name]; known {
			nodes = append(nodes, node)
		}
	}
	if nodes == nil {
		return nil
	}
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	var key []byte
	for _, node := range nodes {
		key = append(strconv.AppendInt(key, int64(node), 36), ' ')
	}
	return &nodeList{string(key), nodes}
}

// totalOf is the most that a simple demand holds of each resource, as the nodes count it.
func (m *Machine) totalOf(d Demand) []int64 {
	total := make([]int64, len(m.Resources))
	for row := range total {
		total[row] = product(d.asked[row], int64(d.Shares))
	}
	for row := 0; row < len(total) && d.exclusive; row++ {
		total[row] = max(total[row], m.mostOnWholeNodes(d, row))
	}
	return total
}

// mostOnWholeNodes bounds what an exclusive job holds of a resource. It fills all of its nodes but one.
func (m *Machine) mostOnWholeNodes(d Demand, row int) int64 {
	var largest, perShare int64
	var rooms []int32
	for i, c := range m.classes {
		if room := d.fits[i].shares; room > 0 {
			largest, perShare, rooms = max(largest, c.declared[row]), max(perShare, ceil.Div(c.declared[row], int64(room))), append(rooms, room)
		}
	}
	if len(rooms) == 0 {
		return 0
	}
	return min(product(largest, int64(ceil.Div(d.Shares, slices.Min(rooms)))), product(perShare, int64(d.Shares))-perShare+largest)
}

// product saturates well above any limit.
func product(amount, times int64) int64 { return min(amount, 4*batch.MaxQuantity/times) * times }

// Unplaceable says why no cluster could ever hold a request's demand, as far as its size and its limits tell, or returns "".
func (m *Machine) Unplaceable(d Demand, r *batch.Request) string {
	if d.FitsAny() {
		return m.OverLimit(d)
	}
	var amounts []string
	for _, need := range d.needs {
		amounts = append(amounts, fmt.Sprintf("%d %s", d.asked[need.Row], m.Resources[need.Row]))
	}
	switch share := strings.Join(amounts, ", "); {
	case len(amounts) == 0 && !d.exclusive:
		return "no number of nodes in its range, or no node's devices, could hold it"
	case !slices.ContainsFunc(d.fits, func(f fit) bool { return f.allowed }):
		return fmt.Sprintf("no node is in the partitions %q and has the features %q", r.Partitions, r.Features)
	case d.most == 0:
		return "no node that it may use has " + share
	case d.spread:
		return fmt.Sprintf("it needs %d shares of %s, and a cluster holds at most %d", d.Shares, share, d.most)
	}
	return fmt.Sprintf("it needs %d nodes, and a cluster has at most %d that suit it", d.Shares, d.most)
}
