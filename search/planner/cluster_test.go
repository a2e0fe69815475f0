package planner

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/batch"
)

func gpus(id string, n int64, limits ...string) Job {
	return Job{ID: id, Estimate: 100, PerNode: batch.Resources{"gpu": n}, Limits: limits}
}

func queueOf(jobs ...Job) (queue []batch.Queued) {
	for _, j := range jobs {
		queue = append(queue, batch.Queued{Submission: j})
	}
	return queue
}

func live(t *testing.T, nodes []batch.Node, grace int64, limits ...batch.Limit) *Planner {
	t.Helper()
	options := DefaultOptions()
	options.Grace = grace
	p, err := New(nodes, 0, options)
	must(t, err)
	must(t, p.SetLimits(limits))
	return p
}

// starts spells the plan as id@start.
func starts(bookings []Booking) string {
	var all []string
	for _, b := range bookings {
		all = append(all, fmt.Sprint(b.ID, "@", b.Start))
	}
	return strings.Join(all, " ")
}

func expect(t *testing.T, bookings []Booking, want string) {
	t.Helper()
	if got := starts(bookings); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAJobThatWaitsForALimitHasAStartAPromiseAndThatReason(t *testing.T) {
	nodes := alike(2, "n", batch.Resources{"gpu": 8})
	nodes[1].Cluster = "other" // a limit spans clusters
	plan := solved(t, &batch.Snapshot{
		Nodes: nodes, Limits: []batch.Limit{{Name: "team", Resources: batch.Resources{"gpu": 8}}, {Name: "licence", Jobs: new(1)}},
		Running: []batch.Running{{ID: "r", Nodes: []string{"n0"}, PerNode: batch.Resources{"gpu": 6}, End: 50, Limits: []string{"team"}}},
		Queue:   queueOf(gpus("a", 4, "team"), gpus("b", 1, "team", "licence"), gpus("c", 1, "licence")),
	})
	if a := plan["a"]; a.Start != 50 || a.Reason != batch.ForLimit || a.Promise == batch.NoPromise || plan["b"].Start+plan["c"].Start != 100 {
		t.Errorf("got %+v", plan)
	}
}

func TestAHigherTierTakesThePromiseOfALowerAndIsNamed(t *testing.T) {
	p, urgent := live(t, alike(1, "n", batch.Resources{"gpu": 8}), 0), gpus("urgent", 8)
	submitAll(t, p, gpus("runs", 8), gpus("next", 8))
	p.Dispatch()
	urgent.Tier = 1
	if b, err := p.Submit(urgent); err != nil || b.Start != 100 || b.Promise != 100 {
		t.Errorf("got %+v, %v", b, err)
	}
	if broken := p.Broken(); starts(broken) != "next@200" || broken[0].TakenBy != "urgent" || p.Counters().Broken != 1 {
		t.Errorf("got %+v", broken)
	}
}

// The small job is planned first, beside the running one. When that ends early, the higher tier must get the room.
func TestRoomThatOpensGoesToTheHigherTier(t *testing.T) {
	p, urgent, first := live(t, alike(1, "n", batch.Resources{"gpu": 8}), 1000), gpus("urgent", 8), gpus("first", 4)
	urgent.Tier, first.Estimate = 1, 500
	submitAll(t, p, first, gpus("second", 4))
	p.Dispatch()
	submitAll(t, p, gpus("small", 4), urgent)
	expect(t, p.Plan(), "small@100 urgent@500")
	must(t, errors.Join(p.Advance(10), p.Finish("first")))
	expect(t, p.Dispatch(), "")
	expect(t, p.Plan(), "urgent@100 small@200")
}

func TestATeamBorrowsIdleRoomAndGivesItBack(t *testing.T) {
	half := batch.Resources{"gpu": 4}
	p := live(t, alike(1, "n", batch.Resources{"gpu": 8}), 0, batch.Limit{Name: "a", Guaranteed: half}, batch.Limit{Name: "b", Guaranteed: half})
	submitAll(t, p, gpus("own", 4, "a"), gpus("borrowed", 4, "a"), gpus("more", 4, "a"))
	expect(t, p.Dispatch(), "own@0 borrowed@0")
	submitAll(t, p, gpus("due", 4, "b"), gpus("extra", 4, "b"))
	if victims, err := p.Victims("due"); err != nil || !slices.Equal(victims, []string{"borrowed"}) {
		t.Errorf("got %v, %v", victims, err)
	}
	if _, err := p.Victims("extra"); !errors.Is(err, ErrUnplaceable) {
		t.Errorf("a job that borrows may end another: %v", err)
	}
	must(t, p.Preempt("due", []string{"borrowed"}))
	expect(t, p.Dispatch(), "due@0")
}

func TestVictimsAreTheCheapestOfAllSets(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 9))
		p, costs := live(t, alike(3, "n", batch.Resources{"gpu": 8}), 0), map[string]float64{}
		var ids []string
		for node := range 3 {
			for left := int64(8); left > 1; {
				id, n, ran := fmt.Sprint("r", len(ids)), min(left, 2+random.Int64N(3)), random.Int64N(1000)
				must(t, p.Started(batch.Running{ID: id, Nodes: []string{fmt.Sprint("n", node)}, PerNode: batch.Resources{"gpu": n}, Start: new(-ran), End: 100}))
				ids, costs[id], left = append(ids, id), float64(n*(ran+restartCost)), left-n
			}
		}
		urgent := gpus("urgent", 2+random.Int64N(7))
		urgent.Tier, urgent.NodeCount = 1, 1+random.IntN(3)
		submitAll(t, p, urgent)
		cost := func(set []string) (total float64) {
			for _, id := range set {
				total += costs[id]
			}
			return total
		}
		least := math.Inf(1)
		for mask := range 1 << len(ids) {
			var set []string
			for i, id := range ids {
				if mask>>i&1 == 1 {
					set = append(set, id)
				}
			}
			if cost(set) < least && p.Clone().Preempt("urgent", set) == nil {
				least = cost(set)
			}
		}
		if victims, err := p.Victims("urgent"); err != nil || cost(victims) != least {
			t.Errorf("seed %d: %v cost %v, and the least is %v: %v", seed, victims, cost(victims), least, err)
		}
	}
}

func TestAGangStartsAtOnceAndItsMembersEndApart(t *testing.T) {
	p, launcher, workers, next := live(t, alike(2, "n", batch.Resources{"gpu": 8}), 0), gpus("launcher", 1), gpus("workers", 7), gpus("next", 1)
	launcher.Estimate, workers.NodeCount, next.After = 10, 2, []string{"launcher"}
	submitAll(t, p, gpus("runs", 2))
	gang, err := p.SubmitGang(launcher, workers)
	must(t, err)
	submitAll(t, p, next)
	expect(t, gang, "launcher@100 workers@100")
	p.Dispatch()
	must(t, errors.Join(p.Advance(100), p.Finish("runs")))
	expect(t, p.Dispatch(), "launcher@100 workers@100")
	expect(t, p.Plan(), "next@110")
}

func TestTasksSpreadWithinTheirRangeOfNodes(t *testing.T) {
	for nodes, want := range map[[2]int][]int32{{0, 0}: {8, 8, 4}, {4, 0}: {5, 5, 5, 5}, {3, 3}: {7, 7, 6}} {
		request := batch.Request{Tasks: 20, PerTask: batch.Resources{"cpu": 1}, MinNodes: nodes[0], MaxNodes: nodes[1]}
		plan := solved(t, &batch.Snapshot{Nodes: alike(5, "n", batch.Resources{"cpu": 8}), Queue: queueOf(Job{ID: "a", Estimate: 1, Request: request})})
		if !slices.Equal(plan["a"].Shares, want) {
			t.Errorf("on %v nodes: %+v", nodes, plan)
		}
	}
}

// Each rack has one node that is idle, and one that is busy until 50 or 70.
func TestARackIsRequiredOrPreferred(t *testing.T) {
	s := &batch.Snapshot{Nodes: alike(5, "n", batch.Resources{"gpu": 8})}
	for i := range s.Nodes {
		s.Nodes[i].Topology = map[string]string{"rack": fmt.Sprint(min(i/2, 1))}
	}
	whole := func(node string, end int64) batch.Running {
		return batch.Running{ID: node, Nodes: []string{node}, Exclusive: true, End: end}
	}
	for _, c := range []struct {
		request batch.Request
		busy    []batch.Running
		want    string
	}{
		{batch.Request{Within: "rack"}, []batch.Running{whole("n0", 70), whole("n2", 50), whole("n3", 90)}, "50 [n2 n4]"},
		{batch.Request{Prefer: "rack"}, []batch.Running{whole("n0", 70), whole("n2", 50), whole("n3", 90)}, "0 [n1 n4]"},
		{batch.Request{Prefer: "rack"}, []batch.Running{whole("n0", 70), whole("n2", 50)}, "0 [n3 n4]"},
		{batch.Request{On: []string{"n3"}, Avoid: []string{"n0", "n1"}}, []batch.Running{whole("n2", 50), whole("n3", 20)}, "20 [n3 n4]"},
	} {
		c.request.NodeCount, c.request.Exclusive = 2, true
		s.Running, s.Queue = c.busy, queueOf(Job{ID: "a", Estimate: 10, Request: c.request})
		if b := solved(t, s)["a"]; fmt.Sprint(b.Start, " ", b.Nodes) != c.want {
			t.Errorf("%+v: got %+v, want %s", c.request, b, c.want)
		}
	}
}

func TestThreeSharesOfSixTenthsDoNotFitTwoGPUs(t *testing.T) {
	plan := solved(t, &batch.Snapshot{
		Nodes: []batch.Node{{Name: "n", Resources: batch.Resources{"gpu": 2000}, Devices: map[string]int{"gpu": 2}}},
		Queue: queueOf(gpus("a", 600), gpus("b", 600), gpus("c", 600), gpus("d", 400), gpus("e", 400)),
	})
	if plan["a"].Start+plan["b"].Start+plan["c"].Start != 100 || plan["d"].Start+plan["e"].Start != 0 || slices.Equal(plan["d"].Devices, plan["e"].Devices) {
		t.Errorf("got %+v", plan)
	}
}

func TestAReservationHoldsPartOfANodeForItsOwnJobs(t *testing.T) {
	guest := gpus("guest", 6)
	guest.Reservation = "course"
	plan := solved(t, &batch.Snapshot{
		Nodes: alike(1, "n", batch.Resources{"gpu": 8}), Reservations: []batch.Reservation{{Name: "course", PerNode: batch.Resources{"gpu": 6}, End: 1000}},
		Queue: queueOf(gpus("large", 3), gpus("small", 2), guest),
	})
	if plan["large"].Start != 1000 || plan["large"].Reason != batch.ForReservation || plan["small"].Start != 0 || plan["guest"].Start != 0 {
		t.Errorf("got %+v", plan)
	}
}

func TestAnUpdateKeepsThePromiseAndTheDependant(t *testing.T) {
	p, later := live(t, alike(1, "n", batch.Resources{"gpu": 8}), 500), gpus("later", 1)
	later.After = []string{"changed"}
	submitAll(t, p, gpus("runs", 6), gpus("changed", 4), later, gpus("other", 4))
	p.Dispatch()
	must(t, errors.Join(p.Advance(10), p.Update(gpus("changed", 8))))
	plan := p.Plan()
	expect(t, plan, "other@100 changed@200 later@300")
	if plan[1].Promise != 500 {
		t.Errorf("got %+v", plan)
	}
}

func TestAJobWaitsForANodeThatFitsIt(t *testing.T) {
	p, patient := live(t, alike(1, "n", batch.Resources{"cpu": 8}), 0), gpus("patient", 4)
	patient.WaitForNodes = true
	if b, err := p.Submit(patient); err != nil || b.Start != batch.Never || b.Reason != batch.ForNodes {
		t.Errorf("got %+v, %v", b, err)
	}
	must(t, errors.Join(p.Advance(5), p.RemoveNodes("n0"), p.AddNodes(alike(1, "g", batch.Resources{"gpu": 8})...)))
	expect(t, p.Dispatch(), "patient@5")
	if err := p.RemoveNodes("g0"); !errors.Is(err, ErrInvalid) {
		t.Errorf("a busy node is removed: %v", err)
	}
}

func TestAnUntidySnapshotIsPlannedAndEachFaultNamed(t *testing.T) {
	const gib = 1 << 30
	run := func(id, node string, bytes, end int64) batch.Running {
		return batch.Running{ID: id, Nodes: []string{node}, PerNode: batch.Resources{"memory": bytes}, End: end}
	}
	job := func(id string, amounts batch.Resources, after ...string) Job {
		return Job{ID: id, Estimate: 10, PerNode: amounts, After: after}
	}
	s := &batch.Snapshot{
		Nodes: alike(1, "n", batch.Resources{"memory": 2048 * gib}), Down: []string{"lost"},
		Running: []batch.Running{run("first", "n0", 1500*gib, 100), run("excess", "n0", 1000*gib, 200), run("astray", "gone", gib, 300)},
		Queue: queueOf(job("fits", batch.Resources{"memory": 1048 * gib}), job("follows", batch.Resources{"memory": 1}, "astray"),
			job("odd", batch.Resources{"tpu": 1}), job("empty", nil), gpus("stranger", 0, "nobody")),
	}
	s.Queue[4].PerNode["memory"] = 1
	r, err := Solve(t.Context(), s, DefaultOptions())
	must(t, errors.Join(err, batch.CheckPlan(s, &r.Plan)))
	expect(t, r.Jobs, "fits@100 follows@300")
	for _, want := range []string{`"excess" it does not fit`, `"astray" there is no node "gone"`, `no node "lost"`, `odd no node has the resource "tpu"`, "empty it asks for nothing", `no limit "nobody"`} {
		if told := fmt.Sprint(r.Warnings, r.Unplaceable); !strings.Contains(told, want) {
			t.Errorf("%s lacks %q", told, want)
		}
	}
}

// busy has something of everything that a saved state holds.
func busy(t *testing.T) (*Planner, Options) {
	options := DefaultOptions()
	options.HalfLife = 3600
	p, err := New(alike(3, "n", batch.Resources{"gpu": 8}), 0, options)
	must(t, err)
	spread := Job{ID: "spread", User: "u", Estimate: 900, Total: batch.Resources{"gpu": 11}, Limits: []string{"team"}}
	must(t, errors.Join(p.SetLimits([]batch.Limit{{Name: "team", Resources: batch.Resources{"gpu": 12}}}), p.SetUser("u", 3, 500)))
	submitAll(t, p, spread, gpus("brief", 8))
	p.Dispatch()
	must(t, errors.Join(p.Advance(20), p.Finish("brief")))
	_, err = p.SubmitGang(gpus("g1", 8, "team"), gpus("g2", 2))
	must(t, err)
	return p, options
}

// The file is of version 1, without its image, as any other build sees it. UPDATE must never rewrite it.
func TestAStateOfAnotherBuildOpensWhole(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.state")
	must(t, err)
	p, options := busy(t)
	restored, err := Restore(bytes.NewReader(stored), options)
	must(t, err)
	want, got := p.learned(), restored.learned()
	want.Counters.Repairs = got.Counters.Repairs
	if !reflect.DeepEqual(restored.Snapshot(), p.Snapshot()) || !reflect.DeepEqual(got.Users, want.Users) || got.Counters != want.Counters || got.Used != want.Used {
		t.Errorf("got\n%+v\n%+v\nwant\n%+v\n%+v", restored.Snapshot(), got, p.Snapshot(), want)
	}
}

func TestADamagedStateIsRefusedOrReadWithoutItsImage(t *testing.T) {
	p, options := busy(t)
	var saved bytes.Buffer
	must(t, p.Save(&saved))
	whole := saved.Bytes()
	if restored, err := Restore(bytes.NewReader(whole[:len(whole)-9]), options); err != nil || starts(restored.Plan()) != starts(p.Plan()) {
		t.Errorf("with its image cut short: %v", err)
	}
	for want, text := range map[string][]byte{"cut short": whole[:400], "does not begin": nil, "version 7": []byte(`{"gridsched_state":7}` + "\n")} {
		if _, err := Restore(bytes.NewReader(text), options); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAGangFitsThoughItsLargestJobMustNotChooseFirst(t *testing.T) {
	nodes, launcher, worker := alike(2, "n", batch.Resources{"gpu": 8}), gpus("launcher", 1), gpus("worker", 8)
	launcher.On = []string{"n0"}
	bookings, err := live(t, nodes, 0).SubmitGang(launcher, worker)
	must(t, err)
	expect(t, bookings, "launcher@0 worker@0")
}

func TestAJobDoesWithoutAListedNodeThatHasGone(t *testing.T) {
	p, choosy := live(t, alike(3, "n", batch.Resources{"gpu": 8}), 0), gpus("choosy", 8)
	choosy.On = []string{"n1", "n2"}
	submitAll(t, p, choosy)
	must(t, p.RemoveNodes("n1"))
	if started := p.Dispatch(); starts(started) != "choosy@0" || started[0].Nodes[0] != "n2" {
		t.Errorf("got %+v", started)
	}
}

func TestPreemptionTakesAGangWholeSparesWhatIsAwaitedAndSurvivesAChange(t *testing.T) {
	p := live(t, alike(3, "n", batch.Resources{"gpu": 8}), 0)
	_, err := p.SubmitGang(gpus("g1", 8), gpus("g2", 8))
	must(t, err)
	dependant, first, second := gpus("dependant", 1), gpus("first", 8), gpus("second", 8)
	dependant.After, first.Tier, second.Tier, first.NodeCount, second.NodeCount = []string{"awaited"}, 1, 1, 2, 1
	submitAll(t, p, gpus("awaited", 8), dependant)
	p.Dispatch()
	submitAll(t, p, first, second)
	victims, err := p.Victims("second")
	if err != nil || !slices.Equal(victims, []string{"g1", "g2"}) || !errors.Is(p.Preempt("second", []string{"awaited"}), ErrInvalid) {
		t.Errorf("got %v, %v", victims, err)
	}
	must(t, errors.Join(p.Preempt("second", victims), p.AddNodes(alike(1, "c", batch.Resources{"cpu": 1})...)))
	expect(t, p.Dispatch(), "second@0")
}

func TestAnUpdateCanChangeADependencyButMakeNoCycle(t *testing.T) {
	p, a, b := live(t, alike(1, "n", batch.Resources{"gpu": 8}), 500), gpus("a", 1), gpus("b", 1)
	submitAll(t, p, a, b)
	a.After, b.After = []string{"b"}, []string{"a"}
	must(t, p.Update(a))
	if err := p.Update(b); !errors.Is(err, ErrCycle) {
		t.Error(err)
	}
	expect(t, p.Plan(), "b@0 a@100")
}

func TestAnExclusiveJobTakesTheNodeThatItsLimitAllows(t *testing.T) {
	nodes := append(alike(1, "large", batch.Resources{"gpu": 8}), alike(1, "small", batch.Resources{"gpu": 2})...)
	p := live(t, nodes, 0, batch.Limit{Name: "team", Resources: batch.Resources{"gpu": 4}})
	if b, err := p.Submit(Job{ID: "a", Estimate: 9, Exclusive: true, Limits: []string{"team"}}); err != nil || b.Nodes[0] != "small0" {
		t.Errorf("got %+v, %v", b, err)
	}
}

func TestAllOfAnOddNumberOfBytesCanBeAskedFor(t *testing.T) {
	all := batch.Resources{"gpu": 100_000_001_001}
	p := live(t, alike(1, "n", all), 0, batch.Limit{Name: "team", Resources: all})
	submitAll(t, p, gpus("all", all["gpu"], "team"), gpus("byte", 1))
	expect(t, p.Plan(), "all@0 byte@100")
}

func TestOneSearchReachesEveryClusterUnderALimit(t *testing.T) {
	s := &batch.Snapshot{Nodes: alike(2, "n", batch.Resources{"gpu": 1}), Limits: []batch.Limit{{Name: "idle", Jobs: new(9)}}}
	for i, node := range []string{"n0", "n0", "n1", "n1"} {
		j := gpus(fmt.Sprint(i), 1)
		j.On, j.Estimate, s.Nodes[i/2].Cluster = []string{node}, int32(1000-i%2*990), node
		s.Queue = append(s.Queue, batch.Queued{Submission: j})
	}
	if plan := solved(t, s); plan["1"].Start != 0 || plan["3"].Start != 0 {
		t.Errorf("a short job waits for a long one: %+v", plan)
	}
}
