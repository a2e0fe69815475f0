package shopfile_test

import (
	"reflect"
	"testing"

	"github.com/gridsched/gridsched/internal/testkit"
	"github.com/gridsched/gridsched/internal/testkit/shoptest"
)

func TestEveryDialectGivesTheSameShop(t *testing.T) {
	all := shoptest.Instances(t, "")
	for _, c := range [][3]string{
		{"bel00", "bel00.ragged.txt"}, {"ft06", "ft06.hash-comments.txt"}, {"ft06", "ft06.standard.txt"},
		{"abz5", "jobshop1.orlib-multi.txt", "1"}, {"orb07", "jobshop1.orlib-multi.txt", "ORB07"}, {"yn2", "jobshop1.orlib-multi.txt", "yn2"},
		{"la01_edata", "la01_edata.3header-float.fjs"}, {"mk01", "mk01.2header-0based.txt"}, {"mk01", "mk01.3header-1based-tabs.fjs"},
		{"ta01", "tai15_15.taillard-multi-crlf.txt", "1"}, {"ta05", "tai15_15.taillard-multi-crlf.txt", "5"},
	} {
		got, want := shoptest.Read(t, testkit.DataPath(t, "shop", "dialects", c[1]), c[2]), shoptest.Read(t, all[c[0]].Path, "")
		got.Resources.Name = want.Resources.Name
		if !reflect.DeepEqual(got, want) { // some count machines from 1
			t.Errorf("%s %s differs from %s", c[1], c[2], c[0])
		}
	}
	if p := shoptest.Read(t, testkit.DataPath(t, "shop", "dialects", "dct-long-100-10000-1.terminators.txt"), ""); p.Operations.Len() != 10_000 {
		t.Errorf("got %d operations", p.Operations.Len())
	}
}
