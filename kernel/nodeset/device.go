package nodeset

import (
	"fmt"
	"slices"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/batch"
)

// deviceKind is a resource that is cut into devices. Each device has a row of its own, beside the row of all.
type deviceKind struct {
	row, first int   // of all, and of device 0
	size       int64 // of one device
	most       int   // on a node
}

// findDevices gives the machine the rows of its devices, after those of its resources.
func (m *Machine) findDevices(nodes []batch.Node) *NodeError {
	for row, name := range m.Resources {
		kind := deviceKind{row: row, first: len(m.Resources)}
		if !slices.ContainsFunc(nodes, func(node batch.Node) bool { return node.Devices[name] != 0 }) {
			continue
		}
		for _, node := range nodes {
			count, amount := node.Devices[name], node.Resources[name]
			if count == 0 && amount == 0 {
				continue
			}
			if count < 1 || count > batch.MaxDevices || amount < 1 || amount%int64(count) != 0 || kind.size != 0 && amount/int64(count) != kind.size {
				return &NodeError{Node: node.Name, Cause: fmt.Sprintf(
					"its %d %s are cut into %d devices; give up to %d, of one size on all nodes", amount, name, count, batch.MaxDevices)}
			}
			kind.size, kind.most = amount/int64(count), max(kind.most, count)
		}
		for device := range kind.most {
			m.Resources = append(m.Resources, fmt.Sprintf("%s on device %d", name, device))
		}
		m.devices = append(m.devices, kind)
	}
	if len(m.devices) > 1 || len(m.Resources) > batch.MaxResources {
		return &NodeError{Node: nodes[0].Name, Cause: fmt.Sprintf("cut only one resource into devices, with up to %d devices and resources in all", batch.MaxResources)}
	}
	return nil
}

// deviceOf returns the kind of device that a size must choose, or nil.
func (m *Machine) deviceOf(s *Size) *deviceKind {
	if s == nil || len(m.devices) == 0 || s.exclusive || s.amounts[m.devices[0].row] == 0 {
		return nil
	}
	return &m.devices[0]
}

// deviceForms returns a demand on each device, or on each run of neighbours if it needs several.
func (s *Sizer) deviceForms(d Demand, kind *deviceKind) (forms []Demand) {
	count := int(min(ceil.Div(d.asked[kind.row], kind.size), batch.MaxDevices+1))
	for first := 0; first < kind.most && count <= kind.most && (first == 0 || count < kind.most); first++ {
		devices := make([]int, count)
		for i := range devices {
			devices[i] = (first + i) % kind.most
		}
		slices.Sort(devices)
		if form := s.onDevices(d, kind, devices); form.FitsAny() {
			forms = append(forms, form)
		}
	}
	return forms
}

// onDevices gives a simple demand a share of one device, or the whole of several.
func (s *Sizer) onDevices(d Demand, kind *deviceKind, devices []int) Demand {
	copy(s.asked, d.asked)
	for _, device := range devices {
		s.asked[kind.first+device] = min(d.asked[kind.row], kind.size)
	}
	t := new(*d.Terms)
	t.devices = devices
	return Demand{s.size(&d.request, d.spread), d.Shares, t}
}
