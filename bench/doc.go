// Package bench holds the tests that span the whole product: the layers of its imports, and its solvers side by side.
// The packages below it measure: sim replays a workload, queuesim simulates M/M/c sites, and workload generates inputs.
package bench
