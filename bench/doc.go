// Package bench holds the tests and benchmarks that span the whole product. The packages below it measure:
// sim replays a workload, workload generates inputs, queuesim simulates M/M/c sites,
// and reference is the plain code that the fast code is held to.
package bench
