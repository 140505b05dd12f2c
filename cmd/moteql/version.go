package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// release is set by make, through the linker. go install stamps the program with the module's version instead.
var release string

func version() string {
	stamped := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		stamped = cmp.Or(info.Main.Version, stamped)
	}
	return fmt.Sprintf("moteql %s, built with %s for %s/%s", cmp.Or(release, stamped), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (job) printVersion(std streams) error {
	_, err := fmt.Fprintln(std.out, version())
	return err
}
