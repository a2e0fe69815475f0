package serve

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/gridsched/gridsched/search/planner"
)

func talk(t *testing.T, lines ...string) []string {
	t.Helper()
	p, err := planner.New(nil, 0, planner.DefaultOptions())
	var out strings.Builder
	if err == nil {
		err = New(p, planner.DefaultOptions(), nil).Serve(t.Context(), strings.NewReader(strings.Join(lines, "\n")+"\n"), &out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

// session is requests, each with a pattern for its reply.
func session() [][2]string {
	return [][2]string{
		{`{"op":"submit","job":{"id":"early","estimate":60,"per_node":{"gpu":1},"wait_for_nodes":true}}`, `"reason":"nodes"`},
		{`{"op":"add_nodes","nodes":[{"name":"n1","resources":{"gpu":2}},{"name":"n2","resources":{"gpu":2}}]}`, `^{"ok":true}$`},
		{`{"op":"set_limits","limits":[{"name":"team","jobs":1}]}`, `^{"ok":true}$`},
		{`{"op":"started","running":{"id":"old","nodes":["n2"],"per_node":{"gpu":2},"end":500,"limits":["team"]}}`, `true`},
		{`{"op":"dispatch"}`, `"jobs":\[{"id":"early","start":0,"end":60,.*"n1"`},
		{`{"op":"submit","job":{"id":"a","estimate":60,"per_node":{"gpu":1},"limits":["team"]}}`, `"start":500,`},
		{`{"op":"plan"}`, `"reason":"limit"`},
		{`{"op":"forecast","id":"a"}`, `^{"ok":true,"forecast":\d+,"forecast_p90":\d+}$`},
		{`{"op":"submit_gang","jobs":[{"id":"g1","estimate":9,"per_node":{"gpu":2},"tier":1},{"id":"g2","estimate":9,"per_node":{"gpu":1}}]}`, `"start":60,|"start":500,`},
		{`{"op":"victims","id":"g1"}`, `"victims":\["old"\]`},
		{`{"op":"preempt","id":"g1","victims":["old"]}`, `true`},
		{`{"op":"dispatch"}`, `"id":"g1","start":0.*"id":"g2","start":0.*"next_start":9}`},
		{`{"op":"advance","now":9}`, `true`},
		{`{"op":"update","job":{"id":"a","estimate":30,"per_node":{"gpu":1}}}`, `true`},
		{`{"op":"optimize"}`, `"cost":`},
		{`{"op":"counters"}`, `"waiting":1,"running":3,"broken":0,"submitted":4,"started":3,"started_late":0,"preempted":1`},
		{`{"op":"snapshot"}`, `"queue":\[{"id":"a","estimate":30`},
		{`{"op":"load","snapshot":{"nodes":[{"name":"n","resources":{"cpu":1}}],"down":["x"],"queue":[{"id":"b","estimate":1}]}}`, `asks for nothing.*no node \\"x`},
	}
}

func TestEachRequestGetsItsReplyAndABadLineChangesNothing(t *testing.T) {
	bad := []string{
		``, `{`, `[]`, `{"op":"fly"}`, `{"op":"advance"}`, `{"op":"advance","now":-5}`, `{"op":"advance","now":5,"nwo":1}`, `{"op":"finish","id":"nobody"}`,
		`{"op":"submit","job":{"id":"x","estimate":1,"per_node":{"tpu":1}}}`, `{"op":"submit","job":{"estimate":1,"procs":1}}`, `{"op":"set_limits"}`,
		`{"op":"add_nodes","nodes":[{"name":"z","resources":{"gpu":1}},{"name":"z","resources":{"gpu":1}}]}`, `{"op":"save"}`, `{"op":"load","snapshot":{}}`,
		`{"op":"submit_gang","jobs":[{"id":"y","estimate":1,"per_node":{"gpu":1}},{"id":"z","estimate":-1}]}`, `{"op":"plan"} {"op":"plan"}`,
	}
	var clean, dirty []string
	for _, step := range session() {
		clean, dirty = append(clean, step[0]), append(append(dirty, bad...), step[0])
	}
	want, got := talk(t, clean...), talk(t, dirty...)
	for i, step := range session() {
		if !regexp.MustCompile(step[1]).MatchString(want[i]) {
			t.Errorf("%s gives %s", step[0], want[i])
		}
		for k, answer := range got[i*(len(bad)+1):][:len(bad)+1] {
			if k < len(bad) && !strings.HasPrefix(answer, `{"ok":false,"error":{"kind":`) || k == len(bad) && answer != want[i] {
				t.Errorf("step %d, line %d: %s", i, k, answer)
			}
		}
	}
}

func FuzzServe(f *testing.F) {
	var all []string
	for _, step := range session() {
		all = append(all, step[0])
	}
	f.Add(strings.Join(all, "\n"))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "seconds") || strings.Contains(text, "iterations") {
			t.Skip("it may ask for a long search")
		}
		answers := talk(t, text)
		for _, answer := range answers {
			if !json.Valid([]byte(answer)) || len(answers) != 1+bytes.Count([]byte(text), []byte("\n")) {
				t.Fatal(answers)
			}
		}
	})
}
