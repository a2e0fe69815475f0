package taskfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// Machines is a table of what is known about machines besides their times.
type Machines struct {
	names                              []string
	place                              map[string]int // by the Fold of the name
	lines                              []int
	speed, ready, memory, price, limit []float64 // nil unless some row has a value
	group, region                      []string
}

// ReadMachines reads the column name and, optionally, speed, ready, memory, price, limit, group and region.
func ReadMachines(r io.Reader, options ...table.Option) (*Machines, error) {
	m := &Machines{place: map[string]int{}}
	var speeds, readies, memories, prices, limits int // rows that have one
	columns := table.Columns{
		Required: []string{"name"}, Optional: []string{"speed", "ready", "memory", "price", "limit", "group", "region"},
		Strict: true, Keys: []string{"name"},
		Aliases: table.Aliases("name machine machine_id host", "speed mips", "ready ready_time ready_at available", "memory memory_mb mem",
			"price cost unit_price", "limit deadline time_limit"),
		Fallbacks: table.Aliases("name machine_name resource id"),
	}
	err := table.Read(r, columns, func(row *table.Row) error {
		name, n := row.Text("name"), len(m.names)
		if earlier, taken := m.place[table.Fold(name)]; taken {
			return fmt.Errorf("machine %.40q is on line %d too; give each its own name", name, m.lines[earlier])
		}
		m.place[table.Fold(name)], m.names, m.lines = n, append(m.names, name), append(m.lines, row.Line)
		m.group, m.region = append(m.group, row.Optional("group")), append(m.region, row.Optional("region"))
		take := func(column string, values *[]float64, given *int, otherwise float64) float64 {
			*values = append(*values, row.FloatOr(column, otherwise))
			if !row.Has(column) {
				return 1
			}
			*given++
			return (*values)[n]
		}
		err := cmp.Or(tasks.CheckShape(1, n+1, false), tasks.CheckSpeed(take("speed", &m.speed, &speeds, 1)),
			tasks.CheckAmount("ready time", take("ready", &m.ready, &readies, 0)), tasks.CheckAmount("memory", take("memory", &m.memory, &memories, math.Inf(1))),
			tasks.CheckAmount("price", take("price", &m.price, &prices, 0)), tasks.CheckAmount("limit", take("limit", &m.limit, &limits, math.Inf(1))))
		if err == nil && speeds != 0 && speeds != n+1 {
			err = errors.New("only some machines have a speed; give each one")
		}
		if err == nil && prices != 0 && prices != n+1 {
			err = errors.New("only some machines have a price; give each one, and 0 to those that are free")
		}
		if err != nil {
			return fmt.Errorf("machine %.40q: %w", name, err)
		}
		return nil
	}, options...)
	for values, given := range map[*[]float64]int{&m.speed: speeds, &m.ready: readies, &m.memory: memories, &m.price: prices, &m.limit: limits} {
		if given == 0 {
			*values = nil
		}
	}
	return m, err
}

// apply gives the problem's machines their values. A matrix has its own times, so it takes no speeds.
func (m *Machines) apply(p *tasks.Problem) error {
	places, err := m.match(p)
	if err != nil {
		return err
	}
	pick := func(values []float64, otherwise float64) (picked []float64) {
		for i := 0; values != nil && i < len(places); i++ {
			picked = append(picked, otherwise)
			if places[i] >= 0 {
				picked[i] = values[places[i]]
			}
		}
		return picked
	}
	p.Ready, p.Capacity = pick(m.ready, 0), pick(m.memory, math.Inf(1))
	if p.Size != nil {
		p.Speed = m.speed
	}
	if unlisted := slices.Index(places, -1); unlisted >= 0 && m.price != nil {
		return fmt.Errorf("machine %.40q has no price; give it a row in the machines file", p.Machine(unlisted))
	}
	limits := pick(m.limit, math.Inf(1))
	for machine := 0; limits != nil && machine < len(p.Limit); machine++ {
		limits[machine] = min(limits[machine], p.Limit[machine])
	}
	p.Price = pick(m.price, 0)
	if limits != nil {
		p.Limit = limits
	}
	return nil
}

// match returns the row of each of the problem's machines, or -1.
func (m *Machines) match(p *tasks.Problem) (places []int, err error) {
	used := make([]bool, len(m.names))
	for machine := range p.Machines {
		place, listed := m.place[table.Fold(p.Machine(machine))]
		if !listed {
			places = append(places, -1)
			continue
		}
		places, used[place] = append(places, place), true
	}
	for place, name := range m.names {
		if !used[place] {
			return nil, fmt.Errorf("the machines file, %w", format.At(m.lines[place],
				fmt.Errorf("machine %.40q has no times; use the names of the tasks file, such as %.40q", name, p.Machine(0))))
		}
	}
	return places, nil
}

// Hierarchy returns the group and the region of each of the problem's machines.
func (m *Machines) Hierarchy(p *tasks.Problem) (groups, regions []string, err error) {
	places, err := m.match(p)
	for machine, place := range places {
		if place < 0 || m.group[place] == "" {
			return nil, nil, fmt.Errorf("machine %.40q has no group; give each a row with the columns group and region", p.Machine(machine))
		}
		groups, regions = append(groups, m.group[place]), append(regions, m.region[place])
	}
	return groups, regions, err
}
