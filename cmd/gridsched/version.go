package main

import (
	"fmt"
	"hash/crc32"
	"os"
	"runtime/debug"
	"strings"
)

func version() string {
	build, ok := debug.ReadBuildInfo()
	if ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(unknown)"
}

// exactVersion also tells apart the builds that no tag or commit describes, by a checksum of the program.
func exactVersion() string {
	name := version()
	if strings.HasPrefix(name, "v") && !strings.HasSuffix(name, "+dirty") {
		return name
	}
	path, _ := os.Executable() // then reading fails
	program, err := os.ReadFile(path)
	if err != nil {
		return name
	}
	return fmt.Sprintf("%s.%08x", strings.Trim(name, "()"), crc32.ChecksumIEEE(program))
}
