package queuesim_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/bench/queuesim"
	"github.com/gridsched/gridsched/kernel/mmc"
	"github.com/gridsched/gridsched/schedule/sites"
)

func TestWhatCannotBeSimulatedIsRefused(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	p := &sites.Problem{Name: []string{"a"}, Servers: []int32{1}, ServiceRate: []float64{2}, Delay: []float64{0}, Background: []float64{0}}
	for want, c := range map[string]struct {
		ctx              context.Context
		rate, confidence float64
	}{
		"the confidence is 1":    {t.Context(), 1, 1},
		"capacity":               {t.Context(), 2, 0},
		"stopped before its end": {cancelled, 1, 0},
	} {
		options := queuesim.Options{Confidence: c.confidence}
		_, siteErr := queuesim.Simulate(c.ctx, p, c.rate, []float64{1}, options)
		_, deskErr := queuesim.SimulateDesk(c.ctx, mmc.Desk{Queue: mmc.Queue{Servers: 1, ArrivalRate: c.rate, ServiceRate: 2}}, 0, options)
		if !strings.Contains(fmt.Sprint(siteErr), want) || !strings.Contains(fmt.Sprint(deskErr), want) {
			t.Errorf("got %v and %v, want %s", siteErr, deskErr, want)
		}
	}
}
