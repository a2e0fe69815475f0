package table

import (
	"fmt"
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
	if n[name] = row.Line; len(n) > most {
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
