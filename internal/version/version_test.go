package version

import (
	"runtime/debug"
	"testing"
)

func TestVersionIsThisModulesHoweverItWasBuilt(t *testing.T) {
	game := debug.Module{Path: "example.com/game", Version: "v9.0.0"}
	for name, c := range map[string]struct {
		info *debug.BuildInfo
		want string
	}{
		"installed":     {&debug.BuildInfo{Main: debug.Module{Path: module, Version: "v1.2.0"}}, "v1.2.0"},
		"a dependency":  {&debug.BuildInfo{Main: game, Deps: []*debug.Module{{Path: module, Version: "v1.3.0"}}}, "v1.3.0"},
		"replaced":      {&debug.BuildInfo{Main: debug.Module{Path: module, Version: "v1.3.0", Replace: &debug.Module{Path: "../x", Version: "(devel)"}}}, "devel"},
		"no build info": {nil, "devel"},
	} {
		if got := moduleVersion(c.info); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
