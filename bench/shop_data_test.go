package bench

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/cmd/internal/suite"
	"github.com/gridsched/gridsched/internal/reference"
	"github.com/gridsched/gridsched/schedule/format/shopfile"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search/sequencer"
	"github.com/gridsched/gridsched/search/trp"
)

// instances are the public shops, with the best bounds known on their makespans.
func instances(t testing.TB) map[string]suite.Instance {
	list, err := suite.ReadInstances(dataPath(t, "shop"), "")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]suite.Instance{}
	for _, i := range list {
		all[i.Name] = i
	}
	return all
}

func readShop(t testing.TB, path, name string) *shop.Problem {
	return must(shopfile.Read(openFile(t, path), shopfile.Options{Instance: name}))(t)
}

func TestEveryPublicShopIsSolvedWithinItsKnownBounds(t *testing.T) {
	for name, i := range instances(t) {
		p := readShop(t, i.Path, "")
		tabu := must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: iterations(1000)}))(t)
		for _, answer := range []shop.Answer{tabu.Answer, must(trp.Solve(t.Context(), p, trp.Options{Contenders: 6}))(t).Answer} {
			checkAnswer(t, p, shop.Makespan, answer)
			if float64(answer.Value) < i.Lower || float64(answer.Bound) > i.Best {
				t.Errorf("%s: makespan %d and bound %d, but the optimum is from %v to %v", name, answer.Value, answer.Bound, i.Lower, i.Best)
			}
		}
	}
}

func TestEveryDialectGivesTheSameShop(t *testing.T) {
	all := instances(t)
	for _, c := range [][3]string{
		{"bel00", "bel00.ragged.txt"}, {"ft06", "ft06.hash-comments.txt"}, {"ft06", "ft06.standard.txt"},
		{"abz5", "jobshop1.orlib-multi.txt", "1"}, {"orb07", "jobshop1.orlib-multi.txt", "ORB07"}, {"yn2", "jobshop1.orlib-multi.txt", "yn2"},
		{"la01_edata", "la01_edata.3header-float.fjs"}, {"mk01", "mk01.2header-0based.txt"}, {"mk01", "mk01.3header-1based-tabs.fjs"},
		{"ta01", "tai15_15.taillard-multi-crlf.txt", "1"}, {"ta05", "tai15_15.taillard-multi-crlf.txt", "5"},
	} {
		got, want := readShop(t, dataPath(t, "shop", "dialects", c[1]), c[2]), readShop(t, all[c[0]].Path, "")
		got.Resources.Name = want.Resources.Name
		if !reflect.DeepEqual(got, want) { // some count machines from 1
			t.Errorf("%s %s differs from %s", c[1], c[2], c[0])
		}
	}
	if p := readShop(t, dataPath(t, "shop", "dialects", "dct-long-100-10000-1.terminators.txt"), ""); p.Operations.Len() != 10_000 {
		t.Errorf("got %d operations", p.Operations.Len())
	}
}

func prove(t testing.TB, i suite.Instance, options sequencer.Options) {
	if result := must(sequencer.Solve(t.Context(), readShop(t, i.Path, ""), options))(t); float64(result.Value) != i.Best || !result.Optimal() {
		t.Errorf("%s: makespan %d and bound %d, want %v", filepath.Base(i.Path), result.Value, result.Bound, i.Best)
	}
}

func TestTheDefaultMethodProvesSmallPublicShops(t *testing.T) {
	all := instances(t)
	for _, name := range append(suite.Provable(), "ft06", "ft20", "orb07", "mk01", "mk04", "kacem3", "mt10x") {
		prove(t, all[name], sequencer.Options{})
	}
}

func TestPublicProjectsAndDueDateShopsStayWithinTheirKnownBounds(t *testing.T) {
	for _, dir := range []string{"rcpsp", "tardiness"} {
		list, err := suite.ReadInstances(dataPath(t, "shop", dir), "")
		if err != nil {
			t.Fatal(err)
		}
		for _, i := range list {
			p, budget := readShop(t, i.Path, ""), int64(500)
			small := strings.HasPrefix(i.Name, "j30")
			if small {
				budget = 30_000
			}
			result := must(sequencer.Solve(t.Context(), p, sequencer.Options{Search: iterations(budget), Objective: p.DefaultObjective()}))(t)
			checkAnswer(t, p, p.DefaultObjective(), result.Answer)
			if float64(result.Value) < i.Lower || float64(result.Bound) > i.Best || small && float64(result.Value) > i.Best {
				t.Errorf("%s: value %d and bound %d, but the optimum is from %v to %v", i.Name, result.Value, result.Bound, i.Lower, i.Best)
			}
		}
	}
}

func TestEveryRecordIsValidAndBeatsTheBestKnown(t *testing.T) {
	all := instances(t)
	dueDates, err := suite.ReadInstances(dataPath(t, "shop", "tardiness"), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, i := range dueDates {
		all[i.Name] = i
	}
	paths, _ := filepath.Glob("records/*.csv.gz")
	for _, path := range paths {
		i := all[strings.TrimSuffix(filepath.Base(path), ".csv.gz")]
		p := readShop(t, i.Path, "")
		s, err := shopfile.ReadSchedule(openFile(t, path), p)
		if err == nil {
			err = shop.Check(p, s)
		}
		if err != nil || float64(reference.ShopValue(p, p.DefaultObjective(), s.JobEnds(p))) >= i.Best {
			t.Errorf("%s is not below %v: %v", path, i.Best, err)
		}
	}
}
