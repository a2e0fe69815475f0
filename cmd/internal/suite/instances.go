package suite

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gridsched/gridsched/cmd/internal/disk"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/format/taskfile"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/schedule/tasks"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/mapper"
	"github.com/gridsched/gridsched/search/sequencer"
)

// Instance is a file, and what is known of its makespan. No solver is told of that.
type Instance struct {
	Name, Path  string
	Lower, Best float64 // 0 where unknown
	Matrix      bool    // the bounds file has a column of tasks
}

// ReadInstances finds the files that a bounds file names, in a folder or below. An empty bounds is the folder's bounds.csv.
func ReadInstances(dir, bounds string) (instances []Instance, err error) {
	bounds = cmp.Or(bounds, filepath.Join(dir, "bounds.csv"))
	files := map[string][]string{}
	if err := fs.WalkDir(os.DirFS(dir), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			plain := strings.TrimSuffix(file, ".gz")
			stem := strings.TrimSuffix(plain, path.Ext(plain))
			names := []string{file, plain, stem, path.Base(file), path.Base(plain), path.Base(stem)}
			for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
				files[table.Fold(name)] = append(files[table.Fold(name)], filepath.Join(dir, file))
			}
		}
		return err
	}); err != nil {
		return nil, fmt.Errorf("%s: %w; give a folder of instances", dir, err)
	}
	columns := table.Columns{Required: []string{"name"}, Optional: []string{"lower", "upper"}, Aliases: map[string]string{
		"instance": "name", "file": "name", "lp_bound": "lower", "lower_bound": "lower", "lb": "lower",
		"best_published": "upper", "best_known": "upper", "best": "upper", "optimum": "upper", "upper_bound": "upper", "ub": "upper",
	}}
	seen := table.Names{}
	err = disk.Read(bounds, func(r io.Reader) error {
		return table.Read(r, columns, func(row *table.Row) error {
			const most = 1_000_000
			name, err := seen.Add(row, most)
			paths, i := files[table.Fold(name)], Instance{Name: name, Lower: row.FloatOr("lower", 0), Best: row.FloatOr("upper", 0), Matrix: row.Has("tasks")}
			if exact := filepath.Join(dir, name); slices.Contains(paths, exact) {
				paths = []string{exact}
			}
			switch {
			case err != nil:
				return err
			case len(paths) != 1:
				return fmt.Errorf("%d files in %s go by %.40q; name one by its path from there", len(paths), dir, name)
			case i.Best > 0 && i.Lower > i.Best*(1+1e-6):
				return fmt.Errorf("the lower bound of %.40q is above its best known value; correct one", name)
			case max(i.Lower, i.Best) <= 0 && !row.Has("upper"):
				return fmt.Errorf("%.40q has no positive bound; give it one under lower or upper", name)
			}
			i.Path = paths[0]
			instances = append(instances, i)
			return nil
		})
	})
	return instances, err
}

// Case solves the instance within the budget of the options.
func (i Instance) Case() Case {
	name := strings.Map(func(r rune) rune {
		if r == '/' || unicode.IsSpace(r) || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}, i.Name)
	family := "Shop"
	if i.Matrix {
		family = "Map"
	}
	return Case{family + "/instance=" + name, allCores(), Quick, func(t *trial) error {
		solve, err := i.open(t)
		if err != nil {
			return err
		}
		return t.time(func() error {
			found, err := solve(t.Search)
			t.report(found.Cost, "makespan")
			t.report(float64(found.Iterations)/found.Elapsed.Seconds(), "iterations/s")
			for unit, known := range map[string]float64{"%-above-lower": i.Lower, "%-above-best": i.Best} {
				if known > 0 {
					t.report(excess(found.Cost, known), unit)
				}
			}
			return err
		})
	}}
}

func excess(value, over float64) float64 { return 100 * (value/over - 1) }

func (i Instance) shop() (p *shop.Problem, err error) {
	err = disk.Read(i.Path, func(r io.Reader) (err error) {
		ext, _ := disk.Extension(i.Path)
		p, err = shopfile.Read(r, shopfile.Options{Flexible: ext == ".fjs"})
		return err
	})
	return p, err
}

// open reads the instance, and returns what solves it and checks the answer.
func (i Instance) open(t *trial) (func(search.Options) (search.Result, error), error) {
	if !i.Matrix {
		p, err := i.shop()
		return func(options search.Options) (search.Result, error) {
			found, err := t.sequence(p, sequencer.Options{Search: options, Objective: p.DefaultObjective()})
			return found.Result, err
		}, err
	}
	var p *tasks.Problem
	return func(options search.Options) (search.Result, error) {
			found, err := t.assign(p, options)
			return found.Result, err
		}, disk.Read(i.Path, func(r io.Reader) (err error) {
			p, err = taskfile.Read(r, taskfile.Options{})
			return err
		})
}

func (t *trial) sequence(p *shop.Problem, options sequencer.Options) (sequencer.Result, error) {
	found, err := sequencer.Solve(t.ctx, p, options)
	if err == nil {
		err = t.untimed(func() error { return shop.Check(p, found.Schedule) })
	}
	return found, err
}

func (t *trial) assign(p *tasks.Problem, options search.Options) (mapper.Result, error) {
	return t.optimise(p, mapper.Options{Search: options})
}

func (t *trial) optimise(p *tasks.Problem, options mapper.Options) (mapper.Result, error) {
	found, err := mapper.Solve(t.ctx, p, options)
	if err == nil {
		err = t.untimed(func() error { return tasks.Check(p, found.Machine) })
	}
	return found, err
}

// publicInstances are those of a folder of the data whose names are listed, or that are in a folder that is.
func (t *trial) publicInstances(dir string, names ...string) ([]Instance, error) {
	all, err := ReadInstances(t.path(dir), "")
	if names != nil {
		all = slices.DeleteFunc(all, func(i Instance) bool {
			return !slices.Contains(names, i.Name) && !slices.Contains(names, path.Dir(i.Name))
		})
	}
	if err == nil && len(all) < len(names) {
		err = fmt.Errorf("%s lacks some of %v", t.path(dir), names)
	}
	return all, err
}

// quality is the mean excess of a set of public instances, over three seeds.
func quality(family, set, dir string, budget time.Duration, names ...string) Case {
	const seeds = 3
	return Case{fmt.Sprint(family, "/set=", set, "/time=", budget), allCores(), Data | Time, func(t *trial) error {
		instances, err := t.publicInstances(dir, names...)
		if err != nil {
			return err
		}
		return t.time(func() error {
			var aboveLower, aboveBest, known, records float64
			for _, i := range instances {
				solve, err := i.open(t)
				options, best := t.budget(cmp.Or(t.Search.Budget, search.Budget{Time: budget})), i.Best
				for ; options.Seed < t.Search.Seed+seeds && err == nil; options.Seed++ {
					var found search.Result
					found, err = solve(options)
					aboveLower, aboveBest, best = aboveLower+excess(found.Cost, i.Lower)/seeds, aboveBest+excess(found.Cost, i.Best)/seeds, min(best, found.Cost)
				}
				known += excess(i.Best, i.Lower)
				if err != nil {
					return err
				} else if best < i.Best*(1-1e-7) {
					records++
				}
			}
			n := float64(len(instances))
			t.report(aboveLower/n, "%-above-lower")
			t.report(aboveBest/n, "%-above-best")
			t.report(known/n, "%-best-above-lower")
			t.report(records, "records")
			return nil
		})
	}}
}
