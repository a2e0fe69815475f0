//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		texts[path] = string(text)
		if err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

// Each page's commands run in order, in a folder that has testdata. A block that is marked console needs a cluster,
// other tools or much time.
func TestTheDocsCommandsRun(t *testing.T) {
	needProgram(t)
	if testing.Short() {
		t.Skip("they use whole default budgets")
	}
	blocks, inTables := regexp.MustCompile("(?s)```sh\n(.*?)```"), regexp.MustCompile("(?m)\\| `(gridsched .*)` \\|$")
	for path, text := range pages(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			l := lab{t, t.TempDir()}
			l.must(os.CopyFS(filepath.Join(l.dir, "testdata"), os.DirFS("../../testdata")))
			for _, match := range append(blocks.FindAllStringSubmatch(text, -1), inTables.FindAllStringSubmatch(text, -1)...) {
				script := strings.NewReplacer("go run ./cmd/gridsched", "gridsched", `\|`, "|", "go test ", "# ", "go install ", "# ").Replace(match[1])
				l.run("bash", "-e", "-o", "pipefail", "-c", script)
			}
		})
	}
}

func TestTheDocsGoCodeIsThatOfExamplesAndTheirLinksLeadSomewhere(t *testing.T) {
	var code string
	for _, pattern := range []string{"../../search/*/*.go", "../../bench/sim/*.go"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, _ := os.ReadFile(path)
			code += string(text)
		}
	}
	comments := regexp.MustCompile(`//.*|\s+`)
	code = comments.ReplaceAllString(code, "")
	for path, text := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(code, comments.ReplaceAllString(block[1], "")) {
				t.Errorf("%s has code that is compiled nowhere:\n%s", path, block[1])
			}
		}
		for _, link := range regexp.MustCompile(`\]\(([^)#:]+)[)#]`).FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestEveryCommandHasAnExampleThatParses(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Example == "" && !command.Hidden {
			t.Errorf("%s has no example", command.CommandPath())
		}
		for _, example := range strings.Split(command.Example, "gridsched ")[1:] {
			found, args, err := new(app).root().Find(strings.Fields(strings.FieldsFunc(example, func(r rune) bool { return r == '|' || r == '>' })[0]))
			if err != nil || found.ParseFlags(args) != nil || found.ValidateArgs(found.Flags().Args()) != nil {
				t.Errorf("%q does not parse", example)
			}
		}
		for _, below := range command.Commands() {
			visit(below)
		}
	}
	visit(new(app).root())
}

func TestTheDocsPythonClientRuns(t *testing.T) {
	needProgram(t)
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	client := regexp.MustCompile("(?s)```python\n(.*?)```").FindStringSubmatch(pages(t)["../../docs/serve.md"])
	lab{t, t.TempDir()}.run("python3", "-c", client[1])
}
