// Package version gives the text that the commands print for -version.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

const module = "github.com/chunkstream/chunkstream"

// String returns one line such as "statsgen v1.2.0 (go1.26.0 linux/amd64)".
func String(command string) string {
	info, _ := debug.ReadBuildInfo()
	return fmt.Sprintf("%s %s (%s %s/%s)", command, moduleVersion(info), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// moduleVersion looks among the dependencies too, because a command built
// inside a user's module may have that module as its main one.
func moduleVersion(info *debug.BuildInfo) string {
	if info == nil {
		return "devel"
	}
	for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
		if m.Path != module {
			continue
		}
		if m.Replace != nil {
			m = m.Replace
		}
		if m.Version != "" && m.Version != "(devel)" {
			return m.Version
		}
	}
	return "devel"
}
