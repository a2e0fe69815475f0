package result

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// spellParts writes each node and its shares, as in "n1*4 n2*2".
func spellParts(pl *batch.Placement, parts []batch.Part) string {
	words := make([]string, len(parts))
	for i, part := range parts {
		words[i] = fmt.Sprintf("%s*%d", pl.Nodes[part.Node].Name, part.Shares)
	}
	return table.Cell(strings.Join(words, " "))
}

var partPattern = regexp.MustCompile(`(?s)(.+?)\*(\d{1,9})(?: |$)`)

func (r *reader) addParts(s *batch.Schedule, row *table.Row) error {
	var parts []batch.Part
	for _, match := range partPattern.FindAllStringSubmatch(row.Text("nodes"), -1) {
		node, known := r.nodes[match[1]]
		if !known {
			return fmt.Errorf("node %.40q is unknown; give the machine that made this file", match[1])
		}
		shares, _ := strconv.Atoi(match[2]) // the pattern has checked it
		parts = append(parts, batch.Part{Node: node, Shares: int32(shares)})
	}
	s.Parts, s.Killed = append(s.Parts, parts), append(s.Killed, strings.EqualFold(row.Optional("killed"), "true"))
	return nil
}
