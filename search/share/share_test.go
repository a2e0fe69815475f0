package share

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gridsched/gridsched/schedule/sessions"
)

// Beyond the minimums, no session that wants more may be a whole core behind another, for their priorities.
func TestSharesAreValidAndProportional(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		p := &sessions.Problem{Cores: random.Int64N(100)}
		for range random.IntN(8) {
			p.Sessions = append(p.Sessions, sessions.Session{Priority: float64(1+random.IntN(9)) / 10, Minimum: random.Int64N(10), Demand: random.Int64N(40)})
		}
		cores, err := Solve(p)
		if err != nil || sessions.Check(p, cores) != nil {
			t.Fatal(p, cores, err, sessions.Check(p, cores))
		}
		for i, a := range p.Sessions {
			for k, b := range p.Sessions {
				behind := float64(max(0, cores[i]-a.Reserved())+1)/a.Priority < float64(cores[k]-b.Reserved()-1)/b.Priority
				if cores[i] < a.Demand && behind || cores[i] < a.Reserved() && a.Priority > b.Priority && cores[k] > 0 {
					t.Fatalf("%+v: %v is unfair to session %d", p, cores, i)
				}
			}
		}
	}
}

// With 16 cores, the 10 beyond the minimums meet the demand of c, and the other 8 go 3 to 1.
// With 5, the lower priority goes short of its minimum.
func ExampleSolve() {
	for _, cores := range []int64{16, 5} {
		fmt.Println(Solve(&sessions.Problem{Cores: cores, Sessions: []sessions.Session{
			{Name: "a", Priority: 3, Minimum: 2, Demand: 100},
			{Name: "b", Priority: 1, Minimum: 4, Demand: 100},
			{Name: "c", Priority: 4, Demand: 2},
		}}))
	}
	// Output:
	// [8 6 2] <nil>
	// [2 3 0] <nil>
}
