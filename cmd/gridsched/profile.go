package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pkg/profile"
	"github.com/spf13/pflag"
)

type profileKind struct {
	mode func(*profile.Profile)
	file string
}

type profileFlags struct {
	kind profileKind
	dir  string
}

func (p *profileFlags) register(flags *pflag.FlagSet) {
	kinds := map[string]profileKind{
		"cpu":   {profile.CPUProfile, "cpu.pprof"},
		"mem":   {profile.MemProfileAllocs, "mem.pprof"},
		"block": {profile.BlockProfile, "block.pprof"},
		"mutex": {profile.MutexProfile, "mutex.pprof"},
		"trace": {profile.TraceProfile, "trace.out"},
	}
	oneOf(flags, "profile", "write a profile: `cpu|mem|block|mutex|trace`", slices.Sorted(maps.Keys(kinds)), func(name string) { p.kind = kinds[name] })
	flags.StringVar(&p.dir, "profile-dir", ".", "the `DIR` for the profile")
}

// start begins the profile, if one was asked for, in a folder below that of the flag.
func (p *profileFlags) start(below string) (stop func(), err error) {
	if p.kind.mode == nil {
		return func() {}, nil
	}
	// The profile package exits on any failure, so the file is tried first.
	path := filepath.Join(p.dir, below, p.kind.file)
	err = os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = os.WriteFile(path, nil, 0o666)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; give a --profile-dir that can be written", err)
	}
	running := profile.Start(p.kind.mode, profile.ProfilePath(filepath.Dir(path)), profile.NoShutdownHook, profile.Quiet)
	return func() {
		running.Stop()
		fmt.Fprintln(os.Stderr, "profile:", path)
	}, nil
}
