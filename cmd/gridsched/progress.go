package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar on standard error if that is a terminal, and otherwise nothing.
type progress struct{ bar *progressbar.ProgressBar }

func (a *app) newProgress(total int) progress {
	if a.inCampaign || total == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return progress{}
	}
	return progress{progressbar.NewOptions(total,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond))}
}

func (p progress) add(more int) {
	if p.bar != nil {
		_ = p.bar.Add(more) // a bar that cannot be drawn is no reason to stop
	}
}

// part returns the function to which one goroutine reports how much it has done in all.
func (p progress) part() func(done int) {
	reported := 0
	return func(done int) {
		p.add(done - reported)
		reported = done
	}
}

func (p progress) close() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
