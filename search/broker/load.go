package broker

import (
	"math"

	"github.com/gridsched/gridsched/schedule/batch"
)

// Load is how busy a site is with the jobs that it has been given, whether or not they have started.
type Load struct {
	free int64   // its processors less those that they ask for
	work float64 // the processor-seconds that they ask for
}

// absent is the load of a site that takes no jobs.
var absent = Load{math.MinInt64 / 2, math.Inf(1)}

// Idle is the load of a cluster without jobs.
func Idle(c batch.Cluster) Load { return Load{free: int64(c.Procs)} }

// Add counts a job on a cluster or, with a sign of -1, takes it away.
func (l *Load) Add(c batch.Cluster, job Job, sign int64) {
	l.free -= sign * int64(job.Procs)
	l.work += float64(sign * int64(job.Procs) * c.Duration(job.Estimate))
}

// Wait is 0 if a job of some processors could start at once, and otherwise how long the jobs would keep the whole
// cluster, which has so many, busy.
func (l Load) Wait(procs, of int32) float64 {
	if int64(procs) <= l.free {
		return 0
	}
	return l.work / float64(of)
}

// siteWait is a site and a job's expected wait there.
type siteWait struct {
	site int
	wait float64
}

var noOffer = siteWait{site: -1, wait: math.Inf(1)}

// offerOf has an infinite wait if the site is absent or too narrow.
func (f *Federation) offerOf(site int, job Job) siteWait {
	if job.Procs > f.clusters[site].Procs {
		return noOffer
	}
	return siteWait{site, f.load(site).Wait(job.Procs, f.clusters[site].Procs)}
}
