package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/gridsched/gridsched/bench/workload"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/result"
	"github.com/gridsched/gridsched/schedule/shop"
	"github.com/gridsched/gridsched/search"
	"github.com/gridsched/gridsched/search/planner"
	"github.com/gridsched/gridsched/search/sequencer"
)

// checkPage holds each figure to be well-formed SVG with finite coordinates, and the page to a size.
func checkPage(t *testing.T, figures []Figure, megabytes int) {
	t.Helper()
	var page bytes.Buffer
	if err := (Page{Figures: figures}).Write(&page); err != nil || page.Len() > megabytes*1e6 {
		t.Fatalf("%v, with %d bytes", err, page.Len())
	}
	for _, f := range figures {
		svg, err := f.svg()
		for decoder := xml.NewDecoder(bytes.NewReader(svg)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
			t.Errorf("%s: %v\n%.300s", f.Title, err, svg)
		}
	}
}

func TestShopsOfEveryShapeMakeSmallPagesAndHaveAnUnbrokenCriticalPath(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {50, 60}, {316, 316}, {5, 4000}, {20_000, 1}} {
		p, err := workload.Shop{Jobs: size[0], Machines: size[1], Longest: 99}.Generate()
		if err != nil {
			t.Fatal(err)
		}
		p.Jobs.Name[0], p.Resources.Name[0] = "<\x00\xff&", "]]>\uffff"
		var history search.History
		found, err := sequencer.Solve(t.Context(), p, sequencer.Options{Search: search.Options{Budget: search.Budget{Iterations: 10}, History: &history}})
		if err != nil {
			t.Fatal(err)
		}
		checkPage(t, append(Shop(p, found.Schedule), Search("makespan", &history, found.Elapsed)), 5)
		if cost, bound := history.Costs[len(history.Costs)-1].Value, history.Bounds[len(history.Bounds)-1].Value; cost != found.Cost || bound != float64(found.Bound) {
			t.Errorf("the history ends at %v and %v, not at %+v", cost, bound, found.Answer)
		}
		checkCriticalPath(t, p, found.Schedule)
	}
}

func checkCriticalPath(t *testing.T, p *shop.Problem, s *shop.Schedule) {
	var now int64
	for _, op := range criticalPath(p, s) {
		if s.Start[op] != now {
			t.Fatalf("operation %d starts at %d, not %d", op, s.Start[op], now)
		}
		now = s.End[op]
	}
	if now != slices.Max(s.End) {
		t.Errorf("the path ends at %d", now)
	}
}

func TestPlansOfEveryShapeMakeSmallPages(t *testing.T) {
	for _, s := range []*batch.Snapshot{workload.MixedNodes(5, 0, 1), workload.MixedNodes(300, 2000, 1), workload.OnePool(2900, 1)} {
		found, err := planner.Solve(t.Context(), s, planner.Options{Search: search.Options{Budget: search.Budget{Iterations: search.NoIterations}}})
		if err != nil {
			t.Fatal(err)
		}
		checkPage(t, append(Plan(s, &found.Plan), Search("cost", new(search.History), 0)), 5)
	}
}

func TestAReplayOfOneJobCanBeDrawn(t *testing.T) {
	p, s := &batch.Problem{Clusters: batch.SingleCluster(1), RecordedWait: []int32{0}}, batch.NewSchedule(1)
	p.Jobs.Append(batch.Job{ID: "1", Submit: 5, Run: 1, Estimate: 1, Procs: 1, User: batch.UnknownUser})
	s.Append(0, 0, 5, 6)
	checkPage(t, Replay(p, []result.Run{{Policy: "easy", Schedule: s}}), 1)
}

func TestLongNamesThatDifferOnlyInTheMiddleGetDistinctLabels(t *testing.T) {
	got := distinctLabels([]string{
		"ann", "", "",
		"physics-department-user-101@university.example.org",
		"physics-department-user-102@university.example.org",
		"chemistry-department-user-7@university.example.org",
	}, labelRunes)
	want := []string{"ann", "", "", "physic…ser-101@university.example.o…", "physic…ser-102@university.example.o…", "chemistry-department-…ty.example.org"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	got = countedLabels([]string{"physics-department-user-101@university.example.org", "physics-department-user-102@university.example.org"}, []float64{239, 7})
	if !slices.Equal(got, []string{"physic…ser-101@university.exa… (239)", "physic…ser-102@university.exa… (7)"}) {
		t.Errorf("with counts, got %q", got)
	}
}

func TestAProfileHasTheMeanOfEachSpan(t *testing.T) {
	p := newProfile(100, 10, 4)
	p.add(105, 130, 2)
	p.add(112, 114, 5)
	p.add(138, 140, 1)
	if got := p.means(); !slices.EqualFunc(got, []float64{1, 3, 2, 0.2}, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
		t.Error(got)
	}
}
