package sitefile_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/format/sitefile"
	"github.com/gridsched/gridsched/schedule/sites"
)

func TestTheTimeToSendAJobIsAddedToTheDelay(t *testing.T) {
	got, err := sitefile.Read(strings.NewReader("site,cores,mu,latency,bandwidth,background,cap\na,4,1.5,0.25,10,2,\nb,2,1,,,,1\n"), 5)
	want := &sites.Problem{
		Name: []string{"a", "b"}, Servers: []int32{4, 2}, ServiceRate: []float64{1.5, 1},
		Delay: []float64{0.75, 0}, Background: []float64{2, 0}, MaxRate: []float64{math.Inf(1), 1},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestOnlyReadStreamsTakesArrivalRates(t *testing.T) {
	const text = "name,servers,service_rate,arrival_rate\na,1,1,\nb,1,1,0.5\nc,1,1,\n"
	if _, streams, err := sitefile.ReadStreams(strings.NewReader(text), 1); err != nil || !slices.Equal(streams, []float64{0, 0.5, 0}) {
		t.Errorf("got %v and %v", streams, err)
	}
	if _, err := sitefile.Read(strings.NewReader(text), 1); !strings.Contains(fmt.Sprint(err), "only --coalitions reads") {
		t.Errorf("got %v", err)
	}
}

func TestFaultsOfSitesAreOnTheirLines(t *testing.T) {
	for rows, want := range map[string]string{
		"a,1,1\na,1,1\n": `line 3: "a" is on line 2 too`,
		"a,0,1\n":        `line 2: site "a": there are 0 servers`,
		"a,1,1,0\n":      `line 2: site "a": the delay is 0 and the bandwidth 0`,
		"a,1,1,,1\n":     `line 2: site "a": the load of 1 is not below`,
		"a,1,1,,,-1\n":   `line 2: the arrival rate of site "a" is -1`,
	} {
		_, _, err := sitefile.ReadStreams(strings.NewReader("name,servers,service_rate,bandwidth,background_rate,arrival_rate\n"+rows), 1)
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIntervalsTakeWhatTheyLackFromTheUsual(t *testing.T) {
	usual := sitefile.Interval{Length: 60, ServiceRate: 2, Patience: 9}
	got, err := sitefile.ReadIntervals(strings.NewReader("hour,calls,length,aht,patience,agents\n9:00,30,120,4,5,3\n10:00,30,,,,\n"), usual)
	want := []sitefile.Interval{
		{Name: "9:00", Line: 2, Servers: 3, ArrivalRate: 0.25, ServiceRate: 0.25, Patience: 5, Length: 120},
		{Name: "10:00", Line: 3, ArrivalRate: 0.5, ServiceRate: 2, Patience: 9, Length: 60},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestFaultsOfIntervalsAreNamed(t *testing.T) {
	for row, want := range map[string]string{
		"a,,,1":      "give it either an arrival_rate",
		"a,1,1,1":    "give it either an arrival_rate",
		"a,,1,1":     "its arrivals need a positive length",
		"a,1":        "give it either a service_rate",
		"a,1,,1,1":   "give it either a service_rate",
		"a,1,,1,,0":  "the patience is 0",
		"a,1,,1,,,0": "there are 0 servers",
		"a,-1,,1":    "the arrival rate is -1",
	} {
		_, err := sitefile.ReadIntervals(strings.NewReader("interval,arrival_rate,arrivals,service_rate,service_time,patience,servers\n"+row), sitefile.Interval{})
		if !strings.HasPrefix(fmt.Sprint(err), `line 2: interval "a": `+want) {
			t.Errorf("%s: got %v, want %s", row, err, want)
		}
	}
}

func TestWriteKeepsEveryDigit(t *testing.T) {
	var got strings.Builder
	err := sitefile.Write(&got, []sitefile.Row{{Name: "+a", Rate: 2, Share: 1.0 / 3, Utilization: 0.5, MeanWait: 1e-9}})
	if err != nil || got.String() != "name,rate,share,utilization,mean_wait\n'+a,2,0.3333333333333333,0.5,1e-09\n" {
		t.Errorf("got %v and\n%s", err, &got)
	}
}

// Whatever a reader accepts is valid.
func FuzzRead(f *testing.F) {
	f.Add("name,servers,service_rate,delay,bandwidth,background_rate\na,4,1.5,0.1,10,2\n")
	f.Add("interval,arrivals,service_time,patience,servers\n9:00,40,180,60,5\n")
	f.Add("name,servers,service_rate,max_rate,arrival_rate\na,4,1,2,\nb,2,1,,1\n")
	f.Fuzz(func(t *testing.T, text string) {
		var invalid error
		if p, err := sitefile.Read(strings.NewReader(text), 1); err == nil {
			invalid = p.Validate()
		}
		if p, streams, err := sitefile.ReadStreams(strings.NewReader(text), 1); err == nil && streams != nil && len(streams) != p.Len() {
			t.Errorf("%d streams for %d sites", len(streams), p.Len())
		}
		intervals, _ := sitefile.ReadIntervals(strings.NewReader(text), sitefile.Interval{Length: 60})
		for _, i := range intervals {
			invalid = errors.Join(invalid, sites.CheckServers(int64(max(1, i.Servers)), i.ServiceRate), sites.CheckAmount("rate", i.ArrivalRate))
		}
		if invalid != nil {
			t.Error(invalid)
		}
	})
}
