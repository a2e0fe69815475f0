package sequencer

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridsched/gridsched/internal/dispatch"
	"github.com/gridsched/gridsched/kernel/graph"
	"github.com/gridsched/gridsched/schedule/shop"
)

// population breeds solutions by path relinking and tabu search. Its members must stay apart by a distance that
// shrinks to nothing as the budget is spent, so it explores first and converges last.
type population struct {
	*solver
	rules   []dispatch.Rule
	starts  []graph.Solution // of each rule, and then any that was given; nil once they have been tried
	rule    dispatch.Rule    // the one that did best
	members []member         // the best first
	size    int
	brood   int   // children in a generation
	walk    int64 // moves for each child; it grows to full, so that easy shops end early
	full    int64
	sweeps  int64   // for each founder
	spread  float64 // the mean distance between the founders
}

// The population grows as the cube root of the budget, and its generations with it. On 20x15 to 50x15 shops at 3 s,
// quality changed by less than its noise when these were changed severalfold.
const (
	movesPerCube      = 5    // moves for each operation, over the cube of the size
	firstDistance     = 0.3  // that members must keep, as a share of the spread
	founding          = 0.25 // the share of the budget in which the founders are annealed
	firstWalk         = 5    // moves for each operation
	sweepsBeforeProof = 50   // of each founder, where a proof is likely to end the search early
	// Generations for each member. Flexible shops need longer walks, and weighted objectives gain more from relinking.
	generations, flexibleGenerations, weightedGenerations = 5, 3, 15
)

// suitsPopulation reports whether tabu search can converge on the shop within the budget.
func (s *solver) suitsPopulation() bool {
	const small, large = 1600, 4800 // operations: it always does, or never
	n, moves := int64(s.Len()), s.run.Forecast(s.pace.move)
	if s.Timed {
		return false
	}
	if s.Objective != shop.Makespan {
		return s.SuitsTrials() && n <= small && moves >= n*n
	}
	return n <= small || n <= large && moves >= n*n
}

// member is a solution, and the index of each operation on its machine.
type member struct {
	graph.Solution
	index []int32
}

func (s *solver) newPopulation(rules []dispatch.Rule, starts []graph.Solution) *population {
	moves := float64(s.run.Forecast(s.pace.move)) * (1 - s.pace.proofShare)
	const fewest, most = 4, 64
	size := fewest
	for size < most && float64(size*size*size*movesPerCube) < moves/float64(s.Len()) {
		size += 2
	}
	size = s.run.Tasks(size)
	brood, each := s.run.EvenTasks(size), generations
	if s.Objective != shop.Makespan {
		each = weightedGenerations
	} else if s.Flexible {
		each = flexibleGenerations
	}
	const shortestWalk = 100
	// A brood that is larger than the population gets as many generations, with shorter walks and annealing.
	full := max(shortestWalk, int64(moves/float64(size*brood*each)))
	sweeps := int64(moves*founding*float64(size)/float64(brood)) / int64(brood) / s.pace.sweep
	if s.pace.proofShare >= likelyProof { // which must wait for the founders
		sweeps = min(sweeps, sweepsBeforeProof)
	}
	return &population{solver: s, rules: rules, starts: starts, size: size, brood: brood, full: full, sweeps: sweeps, walk: min(full, firstWalk*int64(s.Len()))}
}

func (p *population) generation() {
	switch {
	case p.starts != nil:
		p.tryRules()
	case p.spread == 0:
		p.found()
	default:
		children := p.breed(p.brood, func(w *walker, _ int, _ int64) int64 {
			a := min(w.random.Below(len(p.members)), w.random.Below(len(p.members)))
			b := (a + 1 + w.random.Below(max(1, len(p.members)-1))) % len(p.members)
			w.relink(&p.members[a], &p.members[b], p.pace.swaps(p.full))
			return 0
		})
		p.survive(children)
	}
	p.walk = min(2*p.walk, p.full)
}

// tryRules judges the rules by a short search from each, which tells more than their own costs do.
func (p *population) tryRules() {
	tried := p.breed(len(p.starts), func(w *walker, task int, _ int64) int64 { w.load(p.starts[task]); return 0 })
	if len(tried) == len(p.starts) {
		byCost := func(a, b member) int { return cmp.Compare(a.Cost, b.Cost) }
		best := slices.MinFunc(tried[:len(p.rules)], byCost)
		p.rule = p.rules[slices.IndexFunc(tried, func(m member) bool { return m.Cost == best.Cost })]
		p.members = append([]member{best}, tried[len(p.rules):]...)
	}
	p.starts = nil
}

// found fills the population from the best rule, with noise in its priorities, and by annealing.
func (p *population) found() {
	founders := p.breed(p.brood, func(w *walker, _ int, limit int64) int64 {
		made := w.anneal(p.rule.Noisy(&w.random).Solve(p.Shop), min(p.sweeps, limit/p.pace.sweep))
		w.load(w.best)
		return made * p.pace.sweep
	})
	p.spread = 1
	for i := range founders {
		p.spread += float64(distance(&founders[i], &founders[(i+1)%len(founders)])) / float64(len(founders))
	}
	p.survive(founders)
}

// breed improves the solutions that begin loads, for which that returns the iterations it used.
// It returns fewer only if the search is interrupted.
func (p *population) breed(n int, begin func(w *walker, task int, limit int64) int64) []member {
	children := make([]member, n)
	p.round(n, func(w *walker, task int, limit int64) int64 {
		made := begin(w, task, limit)
		made += w.walk(min(limit-made, p.walk))
		w.Load(w.best)
		child := member{w.Solution(), make([]int32, w.Len())}
		for op := range child.index {
			_, child.index[op] = w.Place(int32(op))
		}
		children[task] = child
		return made
	})
	children = slices.DeleteFunc(children, func(m member) bool { return m.Order == nil })
	for _, child := range children {
		p.offer(child.Solution)
	}
	return children
}

// survive keeps the best candidate that is far enough from all kept so far, again and again, or else the farthest.
func (p *population) survive(children []member) {
	candidates := append(children, p.members...)
	slices.SortStableFunc(candidates, func(a, b member) int { return cmp.Compare(a.Cost, b.Cost) })
	farEnough := max(1, int64(p.spread*firstDistance*(1-p.run.Spent())))
	nearest := slices.Repeat([]int64{farEnough}, len(candidates))
	p.members = nil
	for len(p.members) < min(p.size, len(candidates)) && !p.run.Interrupted() {
		kept := slices.Index(nearest, slices.Max(nearest))
		p.members, nearest[kept] = append(p.members, candidates[kept]), math.MinInt64
		for i := range candidates {
			if nearest[i] > 0 {
				nearest[i] = min(nearest[i], distance(&candidates[kept], &candidates[i]))
			}
		}
	}
}

// distance sums how far each operation is from its place in the other solution.
func distance(a, b *member) (d int64) {
	const elsewhere = 4 // what another machine counts for
	for op, index := range a.index {
		if a.Machine[op] != b.Machine[op] {
			d += elsewhere
		} else {
			d += int64(max(index-b.index[op], b.index[op]-index))
		}
	}
	return d
}
