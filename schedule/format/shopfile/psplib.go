package shopfile

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/shop"
)

// The captions of a PSPLIB file's blocks.
const (
	precedenceBlock = "PRECEDENCE RELATIONS"
	requestBlock    = "REQUESTS/DURATIONS"
	capacityBlock   = "RESOURCEAVAILABILITIES"
)

func isProject(text []byte) bool {
	return bytes.Contains(text[:min(len(text), 64<<10)], []byte(precedenceBlock+":"))
}

// readProject reads a single-mode PSPLIB file. Each activity is a job of one task, and goes by its number.
func readProject(text []byte) (*shop.Problem, error) {
	blocks, lines, err := projectBlocks(text)
	if err != nil {
		return nil, err
	}
	precedences, requests, capacities := blocks[precedenceBlock], blocks[requestBlock], blocks[capacityBlock]
	follows := map[int64][]string{}
	for i, r := range precedences {
		switch v := r.values; {
		case len(v) < 3 || v[0] != int64(i+1) || v[2] != int64(len(v)-3):
			return nil, format.At(r.line, fmt.Errorf("the row is not that of activity %d; give its number, its modes, and the count and numbers of its successors", i+1))
		case v[1] != 1:
			return nil, format.At(r.line, fmt.Errorf("activity %d has %d modes; give a project with one for each", v[0], v[1]))
		}
		for _, next := range r.values[3:] {
			if next < 1 || next > int64(len(precedences)) {
				return nil, format.At(r.line, fmt.Errorf("activity %d is unknown; give from 1 to %d", next, len(precedences)))
			}
			follows[next] = append(follows[next], strconv.Itoa(i+1))
		}
	}
	if len(capacities) != 1 || len(requests) != len(precedences) || len(requests) == 0 {
		return nil, format.At(lines, fmt.Errorf("the project needs a row for each activity under %s and %s, and one under %s; check that the file is whole",
			precedenceBlock, requestBlock, capacityBlock))
	}
	var b shop.Builder
	var names []string
	for i, capacity := range capacities[0].values {
		names = append(names, "R"+strconv.Itoa(i+1))
		b.Resource(names[i], int(min(capacity, shop.MaxInstances+1)))
	}
	if b.Err() != nil {
		return nil, format.At(capacities[0].line, b.Err())
	}
	for i, r := range requests {
		if len(r.values) != 3+len(names) || r.values[0] != int64(i+1) {
			return nil, format.At(r.line, fmt.Errorf("the row is not that of activity %d; give its number, its mode, its duration and %d needs", i+1, len(names)))
		}
		b.Job(strconv.Itoa(i + 1)).After(follows[r.values[0]]...).Task(r.values[2])
		for k, amount := range r.values[3:] {
			if amount != 0 {
				b.Needs(names[k], int(amount))
			}
		}
		if b.Err() != nil {
			return nil, format.At(r.line, b.Err())
		}
	}
	return b.Build()
}

// projectBlocks returns the rows of numbers under each caption, and the number of lines.
func projectBlocks(text []byte) (blocks map[string][]row, lines int, err error) {
	blocks = map[string][]row{}
	caption := ""
	lines, err = format.EachLine(bytes.NewReader(text), func(number int, content []byte) error {
		content = bytes.TrimSpace(content)
		name, rest, captioned := bytes.Cut(content, []byte(":"))
		isSpent := bytes.Contains(name, []byte("nonrenewable")) || bytes.Contains(name, []byte("doubly"))
		switch {
		case number > mostLines:
			return fmt.Errorf("the file has more than %d lines; check that it is the right one", mostLines)
		case captioned && isSpent && !bytes.HasPrefix(bytes.TrimSpace(rest), []byte("0")):
			return errors.New("the project has resources that are used up, which shop does not model; give one with renewable resources only")
		case captioned:
			caption = string(name)
		case !isCaption(textLine{number, content}):
			r, err := parse(number, fields(content, ""))
			blocks[caption] = append(blocks[caption], r)
			return err
		}
		return nil
	})
	return blocks, lines, err
}
