//go:build unix

package scripts

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// words runs a program in the repository's root, and returns what it printed.
func words(t *testing.T, program string, args ...string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = "..", &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, &stderr)
	}
	return strings.Fields(string(out))
}

// The go command downloads the modules of every package that it is given, and of their imports.
func TestTheFirstCommandsFetchNeitherNATSNorPrometheus(t *testing.T) {
	if _, err := exec.LookPath("make"); err != nil {
		t.Skip("make is not installed")
	}
	heavy := regexp.MustCompile(`nats-io|prometheus|esbuild`)
	for _, target := range []string{"demo", "web"} {
		packages := slices.DeleteFunc(words(t, "make", "-n", target, "ARGS="), func(word string) bool { return !strings.HasPrefix(word, "./") })
		if len(packages) == 0 {
			t.Fatalf("make %s names no package", target)
		}
		modules := words(t, "go", append([]string{"list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}, packages...)...)
		if i := slices.IndexFunc(modules, heavy.MatchString); i >= 0 {
			t.Errorf("make %s fetches %s, for one of %v", target, modules[i], packages)
		}
	}
}
