package shoptest

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Instance is a public shop, with the best bounds known on its default objective.
type Instance struct {
	Name, Path  string
	Lower, Best float64
}

// Instances has the shops that bounds.csv lists in a folder below the public one of shops, or in that itself.
func Instances(t testing.TB, folder string) map[string]Instance {
	t.Helper()
	dir, paths := testkit.DataPath(t, "shop", folder), map[string][]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			plain := strings.TrimSuffix(entry.Name(), ".gz")
			name := strings.TrimSuffix(plain, filepath.Ext(plain))
			paths[name] = append(paths[name], path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]Instance{}
	err = table.Read(testkit.Open(t, filepath.Join(dir, "bounds.csv")), table.Columns{Required: []string{"name", "lower", "upper"}}, func(row *table.Row) error {
		name := row.Text("name")
		if len(paths[name]) != 1 {
			return fmt.Errorf("%d files go by %s", len(paths[name]), name)
		}
		all[name] = Instance{Name: name, Path: paths[name][0], Lower: row.FloatOr("lower", 0), Best: row.FloatOr("upper", 0)}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// CheckMakespan is CheckAnswer, and also holds the makespan and its bound to what is known of the instance's problem.
func (i Instance) CheckMakespan(t testing.TB, p *shop.Problem, answer shop.Answer) {
	t.Helper()
	CheckAnswer(t, p, shop.Makespan, answer)
	if float64(answer.Value) < i.Lower || float64(answer.Bound) > i.Best {
		t.Errorf("%s: makespan %d and bound %d, but the optimum is from %v to %v", i.Name, answer.Value, answer.Bound, i.Lower, i.Best)
	}
}

// Read reads a shop from a file, by its name if the file has several.
func Read(t testing.TB, path, name string) *shop.Problem {
	return testkit.Must(shopfile.Read(testkit.Open(t, path), shopfile.Options{Instance: name}))(t)
}
