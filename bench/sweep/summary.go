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

	"github.com/gridsched/gridsched/bench/disk"
)

// Summary is a campaign's results so far.
type Summary struct {
	Score            string // the figure that ranks runs; lower is better
	Groups           []Group
	Failures         []*Record
	Done, Unfinished int
}

// Group is the runs that differ only in their seed.
type Group struct {
	Setting
	Runs    int                 `json:"runs"` // that succeeded
	Failed  int                 `json:"failed"`
	Figures map[string]Estimate `json:"figures"`
	// Problem names the input and the parameters that change the question, and Label the group among those of its problem.
	Problem string `json:"problem"`
	Label   string `json:"label"`
	// Best is set on the group that has the best run of its problem.
	Best *Best `json:"best,omitempty"`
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
	summary, leaders, names := &Summary{Score: s.jobs[0].Score}, s.leaders(), s.fileNames()
	current := map[string]bool{}
	var samples []map[string][]float64
	for i, r := range s.records {
		j := &s.jobs[i]
		if j.Seed == s.jobs[0].Seed {
			summary.Groups, samples = append(summary.Groups, Group{Setting: j.Setting, Problem: j.Problem}), append(samples, map[string][]float64{})
		}
		g := &summary.Groups[len(samples)-1]
		switch {
		case r == nil:
			summary.Unfinished++
			continue
		case !r.succeeded():
			g.Failed, summary.Failures = g.Failed+1, append(summary.Failures, r)
			continue
		}
		g.Runs, summary.Done = g.Runs+1, summary.Done+1
		for name, value := range r.figures {
			samples[len(samples)-1][name] = append(samples[len(samples)-1][name], value)
		}
		if best := leaders[j.Problem]; best.Place == i {
			if g.Best = (&Best{Seed: j.Seed, Score: best.Score}); s.hasAnswer(j) {
				g.Best.File, current[names[j.Problem]] = path.Join(bestDir, names[j.Problem]), true
				if err := disk.Copy(s.answerPath(j), s.path(g.Best.File)); err != nil {
					return nil, err
				}
			}
		}
	}
	for i, sample := range samples {
		summary.Groups[i].Figures = estimate(sample)
	}
	s.removeStale(current)
	order := map[string]int{}
	for i, g := range slices.Backward(summary.Groups) {
		order[g.Problem] = i
	}
	slices.SortStableFunc(summary.Groups, func(a, b Group) int { return order[a.Problem] - order[b.Problem] })
	if label(summary.Groups); summary.Unfinished == 0 {
		s.removeDrafts()
	}
	return summary, s.writeTables(summary)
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
func (s *Sweep) fileNames() map[string]string {
	const longest = 50 // characters
	names, taken := map[string]string{}, map[string]bool{"": true}
	for i := range s.jobs {
		if j := &s.jobs[i]; names[j.Problem] == "" {
			plain := []rune(strings.TrimLeft(unsafeInName.ReplaceAllString(path.Base(j.Input)+strings.TrimPrefix(j.Problem, j.Input), "-"), ".-="))
			name := string(plain[:min(len(plain), longest)])
			if taken[strings.ToLower(name)] {
				name += digest([]byte(j.Problem))[:8]
			}
			names[j.Problem], taken[strings.ToLower(name)] = name+j.Extension, true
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
