// Package bench holds the tests that span the whole product. The packages below it measure: sim replays a workload,
// queuesim simulates M/M/c sites, workload generates inputs, reference is the plain code that the fast code is held to,
// suite has the benchmarks, sweep runs campaigns, and report draws pages.
package bench
