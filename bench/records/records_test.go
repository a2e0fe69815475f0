package records_test

import (
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/shop"
)

func TestEveryRecordIsValidAndBeatsTheBestKnown(t *testing.T) {
	all := shoptest.Instances(t, "")
	maps.Copy(all, shoptest.Instances(t, "tardiness"))
	paths, err := filepath.Glob("*.csv.gz")
	if err != nil || len(paths) == 0 {
		t.Fatal("no record is found: ", err)
	}
	for _, path := range paths {
		i := all[strings.TrimSuffix(filepath.Base(path), ".csv.gz")]
		p := shoptest.Read(t, i.Path, "")
		s, err := shopfile.ReadSchedule(testkit.Open(t, path), p)
		if err == nil {
			err = shop.Check(p, s)
		}
		if err != nil || float64(reference.ShopValue(p, p.DefaultObjective(), s.JobEnds(p))) >= i.Best {
			t.Errorf("%s is not below %v: %v", path, i.Best, err)
		}
	}
}
