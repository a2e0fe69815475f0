package suite

import (
	"os"
	"regexp"
	"testing"
)

// One case of each kind that is quick to set up.
func TestCasesRunAndHaveDistinctNames(t *testing.T) {
	sample := regexp.MustCompile(`^(Replay/trace=(generated|KTH)/policy=easy|ReadSWF/trace=generated|Grid/.*=pbs|Moves|Erlang|Prices/matrix=512|Route/sites=(1000|s100_heavy)$)`)
	data, names := os.Getenv("GRIDSCHED_DATA"), map[string]bool{}
	for _, c := range Cases() {
		if names[c.Name] || len(c.Tunings) == 0 {
			t.Errorf("%s is there twice, or has no tuning", c.Name)
		}
		names[c.Name] = true
		if sample.MatchString(c.Name) && (c.Needs&Data == 0 || data != "") {
			if result, err := c.Run(t.Context(), Options{Data: data}); err != nil || result.Repeats != 1 || result.Metrics["ns/op"] <= 0 {
				t.Error(c.Name, err, result)
			}
		}
	}
}
