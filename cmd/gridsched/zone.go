package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	_ "time/tzdata" // so that TZ works on a system without the database
)

// localZone is time.Local, except that it refuses a TZ which Go would silently take for UTC.
func localZone() (zone *time.Location, err error) {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	switch {
	case name == "":
		return time.Local, nil
	case filepath.IsAbs(name):
		rules, _ := os.ReadFile(name) // no rules are refused too
		zone, err = time.LoadLocationFromTZData(name, rules)
	default:
		zone, err = time.LoadLocation(name)
	}
	if err != nil {
		return nil, fmt.Errorf("TZ is %q, which is no known time zone; set it to that of the export, such as Europe/Prague or UTC", name)
	}
	return zone, nil
}
