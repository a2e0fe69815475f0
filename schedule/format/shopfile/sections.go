package shopfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/shop"
)

// Beyond these, a numeric file cannot be a shop within the limits. They keep its refusal from running out of memory.
const mostLines, mostNumbers = 2 * shop.MaxChoices, 5 * shop.MaxChoices

// textLine is a line of a numeric file that is neither empty nor a comment.
type textLine struct {
	number int
	text   []byte
}

// section is the lines of one shop.
type section struct {
	name     string
	taillard bool // it follows one of his captions
	lines    []textLine
}

// split cuts a file at OR-Library's "instance NAME" lines and at Taillard's captions. What is above the first is a preface.
func split(text []byte) ([]section, error) {
	sections, number := []section{{name: "1"}}, 0
	for content := range bytes.Lines(text) {
		number++
		if number > mostLines || len(content) > format.MaxLine {
			return nil, format.At(number, fmt.Errorf("the file has more than %d lines, or one of more than %d bytes; check that it is the right one", mostLines, format.MaxLine))
		}
		content, _, _ = bytes.Cut(content, []byte("#"))
		content = bytes.Trim(content, " \t\r\n,;\x1a")
		if len(content) == 0 {
			continue
		}
		start := strings.ToLower(strings.Join(strings.Fields(string(content[:min(len(content), 80)])), " "))
		name, named := strings.CutPrefix(start, "instance ")
		switch last := &sections[len(sections)-1]; {
		case named && !strings.Contains(name, " "):
			sections = append(sections, section{name: name})
		case strings.HasPrefix(start, "nb of jobs") || strings.HasPrefix(start, "number of jobs") && strings.Contains(start, "seed"):
			sections = append(sections, section{name: strconv.Itoa(len(sections)), taillard: true})
		default:
			last.lines = append(last.lines, textLine{number, content})
		}
	}
	return sections[min(1, len(sections)-1):], nil
}

func pick(sections []section, instance string) (section, error) {
	if i := slices.IndexFunc(sections, func(s section) bool { return strings.EqualFold(s.name, instance) }); i >= 0 {
		return sections[i], nil
	}
	if place, err := strconv.Atoi(instance); err == nil && place >= 1 && place <= len(sections) {
		return sections[place-1], nil
	}
	if instance == "" && len(sections) == 1 {
		return sections[0], nil
	}
	var names []string
	for _, s := range sections[:min(len(sections), 100)] {
		names = append(names, s.name)
	}
	cause := fmt.Sprintf("the file holds %d shops", len(sections))
	if instance != "" {
		cause = fmt.Sprintf("the file holds no shop %.40q", instance)
	}
	return section{}, fmt.Errorf("%s; give --instance one of %q", cause, strings.Join(names, " "))
}

// row is a line of whole numbers.
type row struct {
	line   int
	values []int64
}

// sheet is a section as numbers.
type sheet struct {
	header      row // jobs and machines, and a third number if that is whole
	headerWords int
	rows        []row
}

// numbers finds the header, the first line of nothing but two or more numbers, and parses the rows below it.
// Captions may stand above the header, above Taillard's matrices and below the last row.
func (s section) numbers() (sheet sheet, err error) {
	at := slices.IndexFunc(s.lines, func(l textLine) bool {
		return len(bytes.Trim(l.text, "0123456789+-.,; \t")) == 0 && len(fields(l.text, ",;")) >= 2 && !isCaption(l)
	})
	if at < 0 {
		return sheet, format.At(1, errors.New("no header was found; start with the numbers of jobs and machines, or with the line process,resource,duration, or give --column NAME=ROLE for each of those"))
	}
	header, separators := s.lines[at], ""
	if bytes.ContainsAny(bytes.Fields(header.text)[0], ",;") {
		separators = ",;"
	}
	words := fields(header.text, separators)
	sheet.headerWords = len(words)
	if len(words) < 2 || len(words) > jobShopHeader && !s.taillard {
		return sheet, errHeaderWords(header.number, len(words))
	}
	sheet.header, err = parse(header.number, words[:2])
	if err != nil {
		return sheet, err
	}
	if three, err := parse(header.number, words); len(words) == 3 && err == nil {
		sheet.header = three
	}
	lines := s.lines[at+1:]
	for len(lines) > 0 && isCaption(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	numbers := 0
	for _, l := range lines {
		switch {
		case isCaption(l) && setupCaption.Match(l.text):
			return sheet, format.At(l.number, errSetups)
		case isCaption(l) && (s.taillard || matrixCaption.Match(l.text)):
			continue
		}
		r, err := parse(l.number, fields(l.text, separators))
		if err != nil {
			return sheet, err
		}
		sheet.rows, numbers = append(sheet.rows, r), numbers+len(r.values)
		if numbers > mostNumbers {
			return sheet, format.At(l.number, fmt.Errorf("the shop has more than %d numbers; split it", mostNumbers))
		}
	}
	return sheet, nil
}

var (
	matrixCaption = regexp.MustCompile(`(?i)^((processing )?times|machines)\W*$`)
	setupCaption  = regexp.MustCompile(`(?i)set-?up|changeover|^(ssd|sdst)\b`)
)

func errHeaderWords(line, words int) error {
	return format.At(line, fmt.Errorf("the header has %d numbers; start with the numbers of jobs and machines", words))
}

func isCaption(l textLine) bool {
	text := bytes.TrimLeft(l.text, "+-")
	return len(text) == 0 || text[0] < '0' || text[0] > '9'
}

func fields(text []byte, separators string) [][]byte {
	return bytes.FieldsFunc(text, func(r rune) bool {
		return r == ' ' || r == '\t' || r == '\u00a0' || (r < '0' || r > '9') && strings.ContainsRune(separators, r)
	})
}

func parse(number int, words [][]byte) (r row, err error) {
	r = row{number, make([]int64, len(words))}
	for i, word := range words {
		r.values[i], err = whole(string(word))
		if err != nil {
			return r, format.At(number, err)
		}
	}
	return r, nil
}

func whole(word string) (int64, error) {
	value, err := strconv.ParseInt(word, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%.40s is too large; use a larger unit of time", strings.Clone(word))
	case err != nil:
		return 0, fmt.Errorf("%.40q is not a whole number; write one, in a smaller unit of time if need be", strings.Clone(word))
	}
	return value, nil
}
