package snapshot

import (
	"errors"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/schedule/format"
)

func TestAnAnswerMergedIntoASnapshotIsRemembered(t *testing.T) {
	s, err := Read(strings.NewReader("\ufeff" + `{"nodes": [{"name": "n"}], "queue": [{"id": "a"}, {"id": "b"}, {"id": "c"}], "cost": 1, "broken": [],
		"jobs": [{"id": "a", "start": 5, "promise": 9, "nodes": ["n"]}, {"id": "b", "promise": 7, "nodes": ["gone"]}, {"id": "ended"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if a, b, c := s.Queue[0], s.Queue[1], s.Queue[2]; *a.Start != 5 || *a.Promise != 9 || *b.Promise != 7 || b.Nodes != nil || c.Promise != nil {
		t.Errorf("got %+v", s.Queue)
	}
}

func TestErrorsNameTheLineAndCause(t *testing.T) {
	for text, cause := range map[string]string{
		"{\n\"queue\": [{\"usr\": 1}]}":           `unknown field "usr"`,
		"{\n\"queue\": [{\"estimate\": \"1h\"}]}": `"estimate" cannot be the string`,
		"{\n\"now\": 1,}":                         "valid JSON",
		"{\n\"now\": 1":                           "ends before",
		"\n{} {}":                                 "one object",
	} {
		_, err := Read(strings.NewReader(text))
		if at, ok := errors.AsType[*format.Error](err); !ok || at.Line != 2 || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q on line 2, got %v", cause, err)
		}
	}
}
