package main

import (
	"log"
	"regexp"
	"strings"
	"testing"
)

func TestJobsThatFillTheMachineRunOneAtATime(t *testing.T) {
	var events strings.Builder
	input := "2 60 go version\n3 60 go version\n2 60 go version\n"
	if err := schedule(t.Context(), 2, strings.NewReader(input), log.New(&events, "", 0)); err != nil {
		t.Fatal(err)
	}
	order := regexp.MustCompile(`job \d (starts|has ended)`).FindAllString(events.String(), -1)
	if strings.Join(order, ", ") != "job 1 starts, job 1 has ended, job 3 starts, job 3 has ended" || !strings.Contains(events.String(), "has 3 cpu") {
		t.Error(events.String())
	}
}
