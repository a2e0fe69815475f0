// Package sitefile reads sites, and writes the rates that go to them, as CSV. A fault in the text is a *format.Error.
package sitefile

import (
	"fmt"
	"io"
	"math"

	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/sites"
)

// Read reads the columns name, servers and service_rate and, optionally, delay, bandwidth, background_rate and max_rate.
// A job's size over the bandwidth is added to the delay.
func Read(r io.Reader, jobSize float64, options ...table.Option) (*sites.Problem, error) {
	p, _, err := read(r, jobSize, false, options)
	return p, err
}

// ReadStreams is Read with the further column arrival_rate, that of each site's own stream. The streams are nil if no
// row has one.
func ReadStreams(r io.Reader, jobSize float64, options ...table.Option) (p *sites.Problem, streams []float64, err error) {
	return read(r, jobSize, true, options)
}

func read(r io.Reader, jobSize float64, withStreams bool, options []table.Option) (p *sites.Problem, streams []float64, err error) {
	p, names := &sites.Problem{}, table.Names{}
	columns := table.Columns{
		Required: []string{"name", "servers", "service_rate"}, Optional: []string{"delay", "bandwidth", "background_rate", "max_rate"},
		Strict: true, Keys: []string{"name"},
		Aliases:   table.Aliases("name site", "servers num_servers server_count", "service_rate mu", "delay latency", "background_rate background", "max_rate cap rate_cap rate_limit"),
		Fallbacks: table.Aliases("name site_name site_id id", "servers cores cpus"),
	}
	if withStreams {
		columns.Optional, columns.Aliases["stream"] = append(columns.Optional, "arrival_rate"), "arrival_rate"
	} else {
		columns.Unsupported = map[string]string{"arrival_rate": "gives each site a stream of its own, which only --coalitions reads"}
	}
	err = table.Read(r, columns, func(row *table.Row) error {
		name, err := names.Add(row, sites.MaxSites)
		if err != nil {
			return err
		}
		servers, serviceRate, delay, bandwidth := row.Int("servers"), row.Float("service_rate"), row.FloatOr("delay", 0), row.FloatOr("bandwidth", math.Inf(1))
		err = sites.CheckServers(servers, serviceRate)
		if err == nil && (delay < 0 || bandwidth <= 0 || jobSize/bandwidth > sites.MaxAmount) {
			err = fmt.Errorf("the delay is %v and the bandwidth %v; give a delay of 0 or more, and a positive bandwidth in the unit of --size, or none", delay, bandwidth)
		}
		if err != nil {
			return fmt.Errorf("site %.40q: %w", name, err)
		}
		site := sites.Site{Name: name, Servers: int(servers), ServiceRate: serviceRate, Delay: delay + jobSize/bandwidth, Background: row.FloatOr("background_rate", 0)}
		if row.Has("max_rate") {
			site.MaxRate = new(row.Float("max_rate"))
		}
		if withStreams && row.Has("arrival_rate") {
			streams = append(append(streams, make([]float64, p.Len()-len(streams))...), row.Float("arrival_rate"))
			row.Fail(sites.CheckAmount(fmt.Sprintf("arrival rate of site %.40q", name), streams[p.Len()]))
		}
		return p.Add(site)
	}, options...)
	if err == nil && streams != nil {
		streams = append(streams, make([]float64, p.Len()-len(streams))...)
	}
	return p, streams, err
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
	return WriteFigures(w, []string{"name", "rate", "share", "utilization", "mean_wait"}, len(rows), func(i int) (string, []float64) {
		r := rows[i]
		return r.Name, []float64{r.Rate, r.Share, r.Utilization, r.MeanWait}
	})
}
