// Package clusters reads descriptions of a machine: a CSV file, or a .machines file of the Alea simulator.
// A fault in the text is a *format.Error.
package clusters

import (
	"fmt"
	"io"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// ReadCSV reads the columns name, procs and, optionally, speed.
func ReadCSV(r io.Reader) (batch.Clusters, error) {
	var list list
	columns := table.Columns{Required: []string{"name", "procs"}, Optional: []string{"speed"}}
	err := table.Read(r, columns, func(row *table.Row) error {
		name, procs, speed := row.Text("name"), row.Int("procs"), 1.0
		if row.Has("speed") {
			speed = row.Float("speed")
		}
		return list.add(name, procs, speed)
	})
	if err != nil {
		return nil, err
	}
	return list.clusters, nil
}

// list checks each cluster as it is added, so that an error can name its line.
type list struct {
	clusters batch.Clusters
	names    map[string]bool
}

func (l *list) add(name string, procs int64, speed float64) error {
	switch {
	case len(l.clusters) == batch.MaxClusters:
		return fmt.Errorf("there are more than %d clusters; merge those that are alike", batch.MaxClusters)
	case procs != int64(int32(procs)):
		return fmt.Errorf("cluster %q has %d processors; give from 1 to %d", name, procs, batch.MaxProcs)
	case l.names[name]:
		return fmt.Errorf("an earlier cluster is named %q too; give each its own name", name)
	case l.names == nil:
		l.names = map[string]bool{}
	}
	c := batch.Cluster{Name: name, Procs: int32(procs), Speed: speed}
	l.clusters, l.names[name] = append(l.clusters, c), true
	return c.Validate()
}
