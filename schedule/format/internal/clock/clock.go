// Package clock reads the dates and durations that traces hold.
package clock

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Moment is a time in seconds since 1970. Early and Late differ only for a local time in the hour that repeats when clocks go back.
type Moment struct{ Early, Late int64 }

// NotBefore is the first reading that is not before a time, or else the last.
func (m Moment) NotBefore(seconds int64) int64 {
	if m.Early >= seconds {
		return m.Early
	}
	return m.Late
}

// Date reads a date and time as in ISO 8601, with a T or a space. One without an offset is in the given zone.
func Date(text string, zone *time.Location) (Moment, bool) {
	const afterDate = len(time.DateOnly)
	if len(text) <= afterDate {
		return Moment{}, false
	}
	if text[afterDate] == 'T' {
		text = text[:afterDate] + " " + text[afterDate+1:]
	}
	for _, layout := range []string{time.DateTime, "2006-01-02 15:04"} {
		wall, err := time.Parse(layout, text)
		if err == nil {
			return local(wall.Unix(), zone), true
		}
	}
	for _, offset := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", "UTC", " GMT"} {
		t, err := time.Parse(time.DateTime+offset, text)
		if err == nil {
			return Moment{t.Unix(), t.Unix()}, true
		}
	}
	return Moment{}, false
}

// local finds when the zone's clocks showed a time, which is given as if in UTC.
func local(wall int64, zone *time.Location) Moment {
	const day = 24 * 3600 // more than any offset, and less than the time between two changes
	offset := func(seconds int64) int64 {
		_, east := time.Unix(seconds, 0).In(zone).Zone()
		return int64(east)
	}
	before, after := offset(wall-day), offset(wall+day)
	switch {
	case before == after || offset(wall-after) != after:
		after = before
	case offset(wall-before) != before:
		before = after
	}
	return Moment{wall - before, wall - after}
}

var durationPattern = regexp.MustCompile(`^(?:(\d{1,5})-)?(?:(\d{1,5}):)?(\d{1,5}):(\d\d)$`)

// Duration reads [days-][hours:]minutes:seconds.
func Duration(text string) (seconds int64, ok bool) {
	match := durationPattern.FindStringSubmatch(text)
	if match == nil || match[1] != "" && match[2] == "" {
		return 0, false
	}
	for i, unit := range []int64{24 * 3600, 3600, 60, 1} {
		if match[i+1] != "" {
			n, _ := strconv.ParseInt(match[i+1], 10, 64) // the pattern has checked it
			seconds += n * unit
		}
	}
	return seconds, true
}

// IsUnlimited reports whether a time limit says that there is none.
func IsUnlimited(text string) bool {
	for _, word := range []string{"unlimited", "infinite", "partition_limit", "not_set", "invalid"} {
		if strings.EqualFold(text, word) {
			return true
		}
	}
	return false
}
