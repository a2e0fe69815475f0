package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"gridsched": main}) }

// needProgram skips a test where the program cannot be started, as under an emulator that the kernel does not know.
func needProgram(t *testing.T) {
	if err := exec.CommandContext(t.Context(), "gridsched", "--version").Run(); errors.Is(err, syscall.ENOEXEC) {
		t.Skip(err)
	}
}

// TestScripts runs the real program through testdata/script. UPDATE=1 rewrites the golden outputs in them.
func TestScripts(t *testing.T) {
	needProgram(t)
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(testdata, "script"), UpdateScripts: os.Getenv("UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", testdata)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// "fails STATUS ARGS" runs gridsched, which must exit with that status and print no result.
			"fails": func(ts *testscript.TestScript, _ bool, args []string) {
				exit, ok := errors.AsType[*exec.ExitError](ts.Exec("gridsched", args[1:]...))
				if !ok || strconv.Itoa(exit.ExitCode()) != args[0] || ts.ReadFile("stdout") != "" {
					ts.Fatalf("want status %s and no output, got %v", args[0], exit)
				}
			},
		},
	})
}
