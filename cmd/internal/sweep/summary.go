package sweep

import (
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/gridsched/gridsched/cmd/internal/disk"
)

// Summary is a campaign's results so far.
type Summary struct {
	Score            string // the figure that ranks runs; lower is better
	Groups           []Group
	Failures         []*Record
	Done, Unfinished int
	// Versions lists those that did the runs. Apart says that each has its own groups and problems.
	Versions []string
	Apart    bool
}

// Group is the runs that differ only in their seed.
type Group struct {
	Setting
	Version string              `json:"version"` // or several, if they were mixed
	Runs    int                 `json:"runs"`    // that succeeded
	Failed  int                 `json:"failed"`
	Figures map[string]Estimate `json:"figures"`
	// Problem names the input and the parameters that change the question, and the version if those are apart.
	// Label names the group among those of its problem.
	Problem string `json:"problem"`
	Label   string `json:"label"`
	// Best is set on the group that has the best run of its problem.
	Best *Best `json:"best,omitempty"`

	positions []int // of its records
}

// Estimate is a mean over seeds. Margin is half of its 95% confidence interval by Student's t, and nil for one run.
type Estimate struct {
	Mean   float64  `json:"mean"`
	Margin *float64 `json:"ci95"`
}

// Best is the best run of a problem.
type Best struct {
	Seed  string  `json:"seed,omitempty"`
	Score float64 `json:"score"`
	File  string  `json:"file,omitempty"` // in the results folder
}

// Summarize writes summary.csv and runs.csv, and copies each problem's best answer to the folder best.
func (s *Sweep) Summarize() (*Summary, error) {
	summary := &Summary{Score: s.jobs[0].Score, Versions: s.versions(s.recorded(0, len(s.jobs)))}
	summary.Apart = len(summary.Versions) > 1 && !s.MixVersions
	summary.Groups = s.groups(summary.Apart)
	problems := make([]string, len(s.jobs))
	for _, g := range summary.Groups {
		for _, position := range g.positions {
			problems[position] = g.Problem
		}
	}
	leaders := s.leaders(func(position int) contest { return contest{problem: problems[position]} })
	names, current := fileNames(summary.Groups, s.jobs[0].Extension), map[string]bool{}
	for i := range summary.Groups {
		g := &summary.Groups[i]
		summary.Failures = append(summary.Failures, s.sumUp(g)...)
		summary.Done += g.Runs
		best := leaders[contest{problem: g.Problem}]
		if best == nil || !slices.Contains(g.positions, best.Place) {
			continue
		}
		j := &s.jobs[best.Place]
		g.Best = &Best{Seed: j.Seed, Score: best.Score}
		if s.hasAnswer(j) {
			g.Best.File, current[names[g.Problem]] = path.Join(bestDir, names[g.Problem]), true
			err := disk.Copy(s.answerPath(j), s.path(g.Best.File))
			if err != nil {
				return nil, err
			}
		}
	}
	summary.Unfinished = len(s.jobs) - summary.Done - len(summary.Failures)
	s.removeStale(current)
	order := map[string]int{}
	for i, g := range slices.Backward(summary.Groups) {
		order[g.Problem] = i
	}
	slices.SortStableFunc(summary.Groups, func(a, b Group) int { return order[a.Problem] - order[b.Problem] })
	label(summary.Groups)
	if summary.Unfinished == 0 {
		s.removeDrafts()
	}
	return summary, s.writeTables(summary)
}

// recorded lists the places within a range that have a record.
func (s *Sweep) recorded(from, to int) (positions []int) {
	for position := from; position < to; position++ {
		if s.records[position] != nil {
			positions = append(positions, position)
		}
	}
	return positions
}

func (r *Record) versionName() string { return cmp.Or(r.Version, "unrecorded") }

func (s *Sweep) versions(positions []int) []string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = s.records[position].versionName()
	}
	return distinct(names)
}

// groups has one for each setting and each problem that its runs have answered. If versions are kept apart, each has its own.
func (s *Sweep) groups(apart bool) (groups []Group) {
	seeds := len(s.campaign.seeds)
	for first := 0; first < len(s.jobs); first += seeds {
		j, from := &s.jobs[first], len(groups)
		positions := s.recorded(first, first+seeds)
		for _, position := range positions {
			r := s.records[position]
			problem := j.problemOf(s.witness(r, positions))
			if apart {
				problem += " version=" + r.versionName()
			}
			i := slices.IndexFunc(groups[from:], func(g Group) bool { return g.Problem == problem })
			if i < 0 {
				i, groups = len(groups)-from, append(groups, Group{Setting: j.Setting, Problem: problem})
			}
			groups[from+i].positions = append(groups[from+i].positions, position)
		}
		if positions == nil {
			groups = append(groups, Group{Setting: j.Setting, Problem: j.Problem})
		}
	}
	for i := range groups {
		groups[i].Version = strings.Join(s.versions(groups[i].positions), " ")
	}
	return groups
}

// witness is the record that tells the problem of another: itself or, if it failed, one of its version that did not.
func (s *Sweep) witness(r *Record, positions []int) *Record {
	for i := 0; !r.succeeded() && i < len(positions); i++ {
		if other := s.records[positions[i]]; other.succeeded() && other.Version == r.Version {
			return other
		}
	}
	return r
}

// sumUp gives a group its counts and figures.
func (s *Sweep) sumUp(g *Group) (failures []*Record) {
	samples := map[string][]float64{}
	for _, position := range g.positions {
		r := s.records[position]
		if !r.succeeded() {
			failures = append(failures, r)
			continue
		}
		for name, value := range r.figures {
			samples[name] = append(samples[name], value)
		}
	}
	g.Runs, g.Failed, g.Figures = len(g.positions)-len(failures), len(failures), estimate(samples)
	return failures
}

func estimate(samples map[string][]float64) map[string]Estimate {
	figures := make(map[string]Estimate, len(samples))
	for name, sample := range samples {
		e, n := Estimate{Mean: sample[0]}, float64(len(sample))
		if n > 1 {
			e.Margin = new(0.0)
		}
		if slices.Min(sample) < slices.Max(sample) { // equal values would gain a rounding error
			var deviation float64
			e.Mean, deviation = stat.MeanStdDev(sample, nil)
			*e.Margin = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
		}
		figures[name] = e
	}
	return figures
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN._=]+`)

// fileNames names each problem's best answer after it.
func fileNames(groups []Group, extension string) map[string]string {
	const longest = 50 // characters
	names, taken := map[string]string{}, map[string]bool{"": true}
	for _, g := range groups {
		if names[g.Problem] == "" {
			plain := []rune(strings.TrimLeft(unsafeInName.ReplaceAllString(path.Base(g.Input)+strings.TrimPrefix(g.Problem, g.Input), "-"), ".-="))
			name := string(plain[:min(len(plain), longest)])
			if taken[strings.ToLower(name)] {
				name += digest([]byte(g.Problem))[:8]
			}
			names[g.Problem], taken[strings.ToLower(name)] = name+extension, true
		}
	}
	return names
}

// label gives each group its method, and those of its parameters that vary within its problem.
func label(groups []Group) {
	type parameter struct{ problem, name string }
	first, varies := map[parameter]string{}, map[parameter]bool{}
	for _, g := range groups {
		for name, value := range g.Parameters {
			p := parameter{g.Problem, name}
			first[p] = cmp.Or(first[p], value)
			varies[p] = varies[p] || first[p] != value
		}
	}
	for i, g := range groups {
		words := []string{g.Method}
		for _, name := range slices.Sorted(maps.Keys(g.Parameters)) {
			if varies[parameter{g.Problem, name}] {
				words = append(words, name+"="+g.Parameters[name])
			}
		}
		groups[i].Label = cmp.Or(strings.TrimSpace(strings.Join(words, " ")), "default")
	}
}
