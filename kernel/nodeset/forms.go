package nodeset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/kernel/timeline"
	"github.com/gridsched/gridsched/schedule/batch"
)

// withForms makes a demand compound if it has a choice of node counts or of devices.
func (s *Sizer) withForms(d Demand, device *deviceKind) (Demand, error) {
	r, forms := &d.request, []Demand{d}
	if device != nil && d.spread && d.asked[device.row]%device.size != 0 {
		return d, fmt.Errorf("it spreads shares of a %s device; give whole devices, or make its tasks a gang", s.Resources[device.row])
	}
	if r.MinNodes > 1 || r.MaxNodes > 0 && r.MaxNodes < int(d.Shares) || device != nil && d.spread {
		forms = s.evenForms(d)
	} else if d.exclusive && !d.spread && len(d.charges) > 0 {
		forms = append(s.modestForms(d), d)
	}
	if device == nil && len(forms) == 1 && forms[0] == d {
		return d, nil
	}
	if device != nil {
		simple := forms
		forms = nil
		for _, form := range simple {
			forms = append(forms, s.deviceForms(form, device)...)
		}
	}
	if len(forms) == 0 {
		return s.Nowhere(r), nil
	}
	t := &Terms{request: *r, forms: forms, members: [][]int32{nil}, memberOf: make([]int32, len(forms))}
	for form := range forms {
		t.members[0] = append(t.members[0], int32(form))
	}
	return Demand{d.Size, d.Shares, t}, nil
}

// modestForms keeps an exclusive job to smaller nodes than the largest, where that takes less of its limits.
func (s *Sizer) modestForms(d Demand) (forms []Demand) {
	for i, bound := range s.classes {
		if d.fits[i].shares == 0 || len(forms) == mostNodeCounts {
			continue
		}
		size := s.newSize(d.asked, false, true, func(c *nodeClass) bool {
			larger := slices.ContainsFunc(c.everything, func(all timeline.Need) bool { return all.Amount > bound.capacity[all.Row] })
			return d.fits[c.index].shares > 0 && !larger
		})
		form := Demand{size, d.Shares, new(*d.Terms)}
		form.charges, form.claims, _ = s.chargesOf(d.request.Limits, s.totalOf(form)) // its limits are known
		if form.FitsAny() && !slices.Equal(form.charges, d.charges) {
			forms = append(forms, form)
		}
	}
	return forms
}

// evenForms divides a demand's shares evenly over some numbers of nodes in its range, from the fewest that can hold them.
// Every node is booked for as many as the fullest gets.
func (s *Sizer) evenForms(d Demand) (forms []Demand) {
	r, room := &d.request, int32(1)
	for _, f := range d.fits {
		room = max(room, f.shares)
	}
	least, most := max(int32(r.MinNodes), ceil.Div(d.Shares, room)), int32(min(cmp.Or(r.MaxNodes, batch.MaxNodes), int(d.Shares), len(s.Names)))
	if d.on != nil && len(d.on.nodes) < len(r.On) { // it must not take others in place of those that have gone
		most = min(most, int32(len(d.on.nodes)))
	}
	var counts []int32
	for nodes := least; nodes <= most; nodes++ {
		if nodes == least || ceil.Div(d.Shares, nodes) < ceil.Div(d.Shares, nodes-1) {
			counts = append(counts, nodes)
		}
	}
	each, _ := r.Shares()
	for i, n := 0, min(len(counts), mostNodeCounts); i < n; i++ {
		nodes := counts[i*(len(counts)-1)/max(1, n-1)]
		even := batch.Request{NodeCount: int(nodes), PerNode: maps.Clone(each), Exclusive: r.Exclusive, Partitions: r.Partitions, Features: r.Features}
		for name := range even.PerNode {
			even.PerNode[name] = product(each[name], int64(ceil.Div(d.Shares, nodes)))
		}
		form, _ := s.plain(&even) // its resources are known
		form.Terms = d.Terms
		if r.Exclusive {
			form.Terms = new(*d.Terms)
			form.charges, form.claims, _ = s.chargesOf(r.Limits, s.totalOf(form)) // and so are its limits
		}
		if form.FitsAny() {
			forms = append(forms, form)
		}
	}
	return forms
}
