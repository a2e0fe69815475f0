package sweep

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// countdown scores a run by minus its seed, so that each beats the one before. It panics on seed 2, and can fill the disk.
type countdown struct{ fullFrom int }

func (countdown) Describe(string) (Traits, error) {
	return Traits{Score: "score", Extension: ".txt"}, nil
}

func (countdown) Check([]string) error { return nil }

func (c countdown) Open() func(context.Context, []string) (Outcome, error) {
	return func(_ context.Context, args []string) (Outcome, error) {
		var seed int
		if _, err := fmt.Sscanf(args[len(args)-1], "--seed=%d", &seed); err != nil || seed == 2 {
			panic("seed 2")
		}
		return Outcome{Result: fmt.Appendf(nil, `{"score": %d}`, -seed), Write: func(w io.Writer) error {
			if _, err := fmt.Fprint(w, seed); seed < c.fullFrom {
				return err
			}
			return syscall.ENOSPC
		}}, nil
	}
}

func sweepIn(t *testing.T, dir, seeds string, solver Solver) (*Summary, error) {
	t.Helper()
	c, err := Read(strings.NewReader("\ufeffinputs = 'sweep.go'\r\nseeds = " + seeds))
	if err != nil {
		t.Fatal(err)
	}
	s, err := c.Expand(".", solver)
	if err != nil || s.Open(dir) != nil {
		t.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // the next Open would fail
	if second, _ := c.Expand(".", solver); second.Open(dir) == nil {
		t.Error("two sweeps have the folder open")
	}
	if err := s.RunLocally(t.Context(), 1); err != nil {
		return nil, err
	}
	return s.Summarize()
}

func TestAPanicFailsOneRunAndAFullDiskDamagesNone(t *testing.T) {
	dir := t.TempDir()
	first, err := sweepIn(t, dir, "'1-4'", countdown{math.MaxInt})
	if err != nil || len(first.Failures) != 1 || first.Done != 3 {
		t.Fatal(err, first)
	}
	// The scores are -1, -3 and -4, and Student's t at two degrees of freedom is 4.303.
	if e := first.Groups[0].Figures["score"]; math.Abs(e.Mean+8.0/3) > 1e-12 || math.Abs(*e.Margin-4.30265*math.Sqrt(7.0/9)) > 1e-4 {
		t.Errorf("got %v ± %v", e.Mean, *e.Margin)
	}
	if _, err := sweepIn(t, dir, "'1-6'", countdown{5}); err == nil {
		t.Fatal("a full disk gave no error")
	}
	again, err := sweepIn(t, dir, "[1, 3, 4]", countdown{0}) // any run that led would fail
	if err != nil || again.Done != 3 {
		t.Fatal(err, again)
	}
	if best, _ := os.ReadFile(filepath.Join(dir, again.Groups[0].Best.File)); string(best) != "4" {
		t.Errorf("the best answer is %q", best)
	}
}

func TestAFaultInACampaignNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"seeds.from = [5]":                  `line 2: the key "seeds.from" is unknown`,
		"method = 'tabu'":                   "line 2: the key \"method\" is unknown; a campaign has command, inputs, with, methods",
		"[parameters]\nseed = 1":            `line 3: "seed" cannot be a parameter`,
		"[parameters]\na_b = 1\nA-B = 2":    "line 4: parameters.a-b is set twice",
		"parameters = {iterations = []}":    "line 2: parameters.iterations is an empty list",
		"workers = [1, 2]":                  "line 2: workers has several values",
		"command = shop":                    "line 2: toml",
		"[Slurm]\ntime = 30\naccount = 1_0": "<nil>",
	} {
		if _, err := Read(strings.NewReader("inputs = 'a'\n" + text)); !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("command = 'shop'\ninputs = ['a', 1.5, true]\nseeds = ['1-3', 7]\n[parameters]\ntime = '1s'\n[method.trp]\nscore = ['product']\n[slurm]\ntime = '5'\n")
	f.Add("inputs = 'a'\n[parameters.x]\ny = 1\n[[methods]]\n")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Read(strings.NewReader(text)); err == nil {
			if len(c.inputs) == 0 || len(c.seeds) == 0 || len(c.seeds) > maxRuns || c.workers < 1 {
				t.Errorf("got %+v", c)
			}
		}
	})
}

func TestALockThatFailsIsNotIgnored(t *testing.T) {
	s := Sweep{folder: folder(t.TempDir())}
	err := os.Mkdir(s.path(lockFile), 0o777) // which cannot be opened for writing
	if err != nil {
		t.Fatal(err)
	}
	err = s.takeLock()
	if !strings.Contains(fmt.Sprint(err), "cannot be locked") {
		t.Errorf("got %v", err)
	}
}
