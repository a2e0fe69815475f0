package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Names has the line of each value in the column name so far.
type Names map[string]int

// Add returns the row's name. It refuses one that an earlier row has, and more than the given number of rows.
func (n Names) Add(row *Row, most int) (string, error) {
	name := row.Text("name")
	if line, taken := n[name]; taken {
		return "", fmt.Errorf("%.40q is on line %d too; give each its own name", name, line)
	}
	n[name] = row.Line
	if len(n) > most {
		return "", fmt.Errorf("the file has more than %d rows; split it", most)
	}
	return name, nil
}

// Fold is a name without what people vary by accident: letter case, Unicode form and a closing full stop.
func Fold(name string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")
}

// Spellings has the first spelling of each name that rows refer to, by its Fold.
type Spellings map[string]string

// Check refuses a second spelling, which may be a slip or another thing.
func (s Spellings) Check(name string) error {
	key := Fold(name)
	if first, seen := s[key]; !seen {
		s[key] = name
	} else if first != name {
		return fmt.Errorf("%+.40q is nearly the %+.40q of an earlier row; spell them alike, or make them differ more", name, first)
	}
	return nil
}

// listMarks stand between the items of a list, but also within some names.
const listMarks = ",;|/+&[]'"

// Items splits a cell at any of the marks.
func Items(cell, marks string) (items []string) {
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(marks, r) }) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

var conjunctions = strings.NewReplacer(" or ", "/", " and ", "/")

var plainList = regexp.MustCompile(`^[\[({]?[\pL\pN _.#-]+([,;|][\pL\pN _.#-]+)+[,;|]?[\])}]?$`)

// CheckSingle refuses a machine's name that is a list of machines, once s has every name. Commas, semicolons and bars between
// plain words make a list. Other marks and spaces do so between names that s has, or that differ only in a number.
func (s Spellings) CheckSingle(name string) error {
	words := conjunctions.Replace(Fold(name))
	stem := func(item string) string { return strings.TrimRight(item, "0123456789") }
	areNames := func(items []string) bool {
		return len(items) > 1 && (!slices.ContainsFunc(items, func(item string) bool { return s[item] == "" }) ||
			!slices.ContainsFunc(items, func(item string) bool { return stem(item) == item || stem(item) != stem(items[0]) }))
	}
	if plainList.MatchString(name) || areNames(Items(words, listMarks)) || areNames(Items(words, listMarks+" ")) {
		return fmt.Errorf("%.40q looks like a list of machines; give a row for each choice, or rename it if it is one machine", name)
	}
	return nil
}
