package table

import (
	"regexp"
	"strings"
)

// Option is what a user says about the columns of a file. Names are matched by their Key, and one that the file lacks does no harm.
type Option func(*choices)

type choices struct {
	ignored map[string]bool   // by Key
	roles   map[string]string // likewise
	leftOut func(names []string)
}

func gather(options []Option) choices {
	c := choices{ignored: map[string]bool{}, roles: map[string]string{}, leftOut: func([]string) {}}
	for _, option := range options {
		option(&c)
	}
	return c
}

// Ignore leaves columns out.
func Ignore(names ...string) Option {
	return func(c *choices) {
		for _, name := range names {
			c.ignored[Key(name)] = true
		}
	}
}

// Column reads the named column as one of the format's own, its role.
func Column(name, role string) Option {
	return func(c *choices) { c.roles[Key(name)] = role }
}

// LeftOut has tell called, once a file is read, with its unknown columns of text, if it has any.
func LeftOut(tell func(names []string)) Option {
	return func(c *choices) { c.leftOut = tell }
}

var plainWord = regexp.MustCompile(`^[\pL\pN_]+$`)

// Flag spells a column's name as it can be given to --ignore and --column in a shell.
func Flag(name string) string {
	if plainWord.MatchString(name) {
		return name
	}
	return "'" + strings.NewReplacer("'", "", ",", "", `"`, "").Replace(name) + "'"
}
