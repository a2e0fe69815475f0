// Package sitefile reads sites, and writes the rates that go to them, as CSV. A fault in the text is a *format.Error.
package sitefile

import (
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/sites"
)

// Read reads the columns name, servers and service_rate and, optionally, delay, bandwidth and background_rate.
// A job's size over the bandwidth is added to the delay.
func Read(r io.Reader, jobSize float64, options ...table.Option) (*sites.Problem, error) {
	p, names := &sites.Problem{}, table.Names{}
	columns := table.Columns{
		Required: []string{"name", "servers", "service_rate"}, Optional: []string{"delay", "bandwidth", "background_rate"},
		Strict: true, Keys: []string{"name"},
		Aliases:   table.Aliases("name site", "servers num_servers server_count", "service_rate mu", "delay latency", "background_rate background"),
		Fallbacks: table.Aliases("name site_name site_id id", "servers cores cpus"),
	}
	return p, table.Read(r, columns, func(row *table.Row) error {
		name, err := names.Add(row, sites.MaxSites)
		if err != nil {
			return err
		}
		servers, serviceRate, delay, bandwidth := row.Int("servers"), row.Float("service_rate"), row.FloatOr("delay", 0), row.FloatOr("bandwidth", math.Inf(1))
		if err = sites.CheckServers(servers, serviceRate); err == nil && (delay < 0 || bandwidth <= 0 || jobSize/bandwidth > sites.MaxAmount) {
			err = fmt.Errorf("the delay is %v and the bandwidth %v; give a delay of 0 or more, and a positive bandwidth in the unit of --size, or none", delay, bandwidth)
		}
		if err != nil {
			return fmt.Errorf("site %.40q: %w", name, err)
		}
		return p.Add(sites.Site{
			Name: name, Servers: int(servers), ServiceRate: serviceRate, Delay: delay + jobSize/bandwidth, Background: row.FloatOr("background_rate", 0),
		})
	}, options...)
}

// Row is what one site gets.
type Row struct {
	Name        string  `json:"name"`
	Rate        float64 `json:"rate"`
	Share       float64 `json:"share"`
	Utilization float64 `json:"utilization"`
	MeanWait    float64 `json:"mean_wait"`
}

// Write writes a row for each site.
func Write(w io.Writer, rows []Row) error {
	number := func(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }
	return table.WriteRows(w, []string{"name", "rate", "share", "utilization", "mean_wait"}, len(rows), func(i int) []string {
		r := rows[i]
		return []string{table.Cell(r.Name), number(r.Rate), number(r.Share), number(r.Utilization), number(r.MeanWait)}
	})
}
