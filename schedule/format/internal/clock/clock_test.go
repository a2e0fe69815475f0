package clock_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/gridsched/gridsched/schedule/format/internal/clock"
)

func TestDatesWithAndWithoutAnOffset(t *testing.T) {
	const noon = 1704110400 // of 1 January 2024, in UTC
	zone := time.FixedZone("", 2*3600)
	for _, text := range []string{
		"2024-01-01T14:00:00", "2024-01-01 14:00:00", "2024-01-01T14:00", "2024-01-01T12:00:00Z", "2024-01-01T13:00:00+01:00",
		"2024-01-01 06:30:00-0530", "2024-01-01 15:00:00+03", "2024-01-01 13:00:00 +0100", "2024-01-01 12:00:00 UTC", "2024-01-01 12:00:00 GMT",
	} {
		if got, ok := clock.Date(text, zone); !ok || got != (clock.Moment{Early: noon, Late: noon}) {
			t.Errorf("%s: got %v and %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "2024-01-01", "2024-01-01T", "2024-02-30T12:00:00", "01/01/2024 12:00", "2024-01-01 12:00:00 CET"} {
		if got, ok := clock.Date(text, zone); ok {
			t.Errorf("%q is read as %v", text, got)
		}
	}
}

// Each half hour of a year is written as its zone's clocks showed it. The two half hours that repeat have two readings each.
func TestLocalTimesComeBackThroughChangesOfTheClocks(t *testing.T) {
	for _, name := range []string{"Europe/Stockholm", "America/Los_Angeles", "Australia/Sydney"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		doubtful := 0
		for at := time.Date(2024, 1, 1, 0, 0, 0, 0, zone); at.Year() == 2024; at = at.Add(30 * time.Minute) {
			m, ok := clock.Date(at.Format(time.DateTime), zone)
			if !ok || m.NotBefore(at.Unix()) != at.Unix() || m.Late != m.Early && m.Late != m.Early+3600 {
				t.Fatalf("%v is read as %v", at, m)
			}
			if m.Late != m.Early {
				doubtful++
			}
		}
		if doubtful != 4 {
			t.Errorf("%s has %d times with two readings", name, doubtful)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]int64{"0:00": 0, "90:05": 5405, "01:02:03": 3723, "2-03:04:05": 183_845, "100:00:00": 360_000} {
		if got, ok := clock.Duration(text); !ok || got != want {
			t.Errorf("%s: got %d and %v, want %d", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "90", "1:2", "2-03:04", "-1:00", "1:00:00:00", "100000-00:00:00"} {
		if got, ok := clock.Duration(text); ok {
			t.Errorf("%q is read as %d", text, got)
		}
	}
}

func TestWordsForNoLimit(t *testing.T) {
	for text, want := range map[string]bool{"UNLIMITED": true, "infinite": true, "Partition_Limit": true, "NOT_SET": true, "INVALID": true, "": false, "1:00": false} {
		if clock.IsUnlimited(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
