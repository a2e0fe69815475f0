package workload

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gridsched/gridsched/schedule/tasks"
)

// Matrix describes expected times in the manner of Braun et al.: each is a task's own factor times a random one.
type Matrix struct {
	Tasks, Machines int
	// Class is as in their files, such as c_hilo. The letter says whether a machine that is faster for one task is
	// faster for all (c), only among the even machines (s) or not (i). The rest says how much tasks, and machines, vary.
	Class string
	Seed  uint64
}

// MatrixClasses lists the twelve classes.
func MatrixClasses() (classes []string) {
	for _, consistency := range []string{"c_", "i_", "s_"} {
		for _, spread := range []string{"hihi", "hilo", "lohi", "lolo"} {
			classes = append(classes, consistency+spread)
		}
	}
	return classes
}

// Validate refuses an unknown class, and a shape past the limits.
func (m Matrix) Validate() error {
	if !slices.Contains(MatrixClasses(), m.Class) {
		return fmt.Errorf("the class %q is not one of %v", m.Class, MatrixClasses())
	}
	return tasks.CheckShape(m.Tasks, m.Machines, true)
}

// Generate makes the matrix, with times of two decimals.
func (m Matrix) Generate() (*tasks.Problem, error) {
	if err := m.Validate(); err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(m.Seed, 0))
	taskRange, machineRange := map[string]float64{"hi": 3000, "lo": 100}[m.Class[2:4]], map[string]float64{"hi": 1000, "lo": 10}[m.Class[4:]]
	upTo := func(most float64) float64 { return 1 + float64((most-1)*random.Float64()) }
	p := &tasks.Problem{Tasks: m.Tasks, Machines: m.Machines, Times: make([]float64, m.Tasks*m.Machines)}
	var sorted []float64
	for row := range slices.Chunk(p.Times, m.Machines) {
		own := upTo(taskRange)
		for i := range row {
			row[i] = math.Round(100*own*upTo(machineRange)) / 100
		}
		stride := map[byte]int{'c': 1, 's': 2, 'i': len(row)}[m.Class[0]]
		sorted = sorted[:0]
		for i := 0; i < len(row); i += stride {
			sorted = append(sorted, row[i])
		}
		slices.Sort(sorted)
		for i, time := range sorted {
			row[i*stride] = time
		}
	}
	return p, nil
}
