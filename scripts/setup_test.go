//go:build unix

// Package scripts tests what prepares a machine and a checkout.
package scripts

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// machine is the programs on a made-up PATH, each as a line of shell. An empty
// line removes a program.
type machine map[string]string

func osRelease(text string) string { return "printf '" + text + `\n'` }

var (
	debian = machine{
		"uname": "echo Linux", "cat": osRelease("ID=debian"), "id": "echo 0", "env": `shift; "$@"`,
		"apt-get": `echo "ran apt-get $*" >&2`, "dpkg-query": "echo install ok installed",
		"gcc": ":", "pkg-config": ":", "xvfb-run": ":", "xauth": ":", "xdotool": ":",
		"node": "echo v20.19.0", "npm": ":", "chromium": ":",
	}
	ubuntu = debian.with(machine{"cat": osRelease(`ID=ubuntu\nID_LIKE=debian`)})
	mac    = machine{"uname": "echo Darwin", "xcode-select": ":", "node": "echo v22.12.0", "npm": ":"}
)

func (m machine) with(changes machine) machine {
	m = maps.Clone(m)
	maps.Copy(m, changes)
	return m
}

// setup runs the script with nothing on its PATH but the machine's programs and
// grep, so it cannot install anything. DIR in chromium is their folder.
func (m machine) setup(t *testing.T, chromium string) (output string, ok bool) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "with space")
	grep, err := exec.LookPath("grep")
	check(t, err)
	check(t, os.Mkdir(dir, 0o777))
	for name, line := range m.with(machine{"grep": fmt.Sprintf(`exec '%s' "$@"`, grep)}) {
		if line != "" {
			check(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+line+"\n"), 0o777))
		}
	}
	cmd := exec.CommandContext(t.Context(), "sh", "setup.sh", "build", "headless", "test")
	cmd.Env = []string{"PATH=" + dir, "CHROMIUM=" + strings.ReplaceAll(chromium, "DIR", dir)}
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var bare = machine{"chromium": "", "xdotool": ""}

func skipWithAMacsBrowser(t *testing.T) {
	if found, _ := filepath.Glob("/Applications/*Chrom*.app"); len(found) > 0 {
		t.Skip("the script would find", found[0])
	}
}

func TestDebianInstallsWhatItLacksAndSaysSoFirst(t *testing.T) {
	skipWithAMacsBrowser(t)
	if out, ok := debian.setup(t, ""); !ok || out != "" {
		t.Errorf("with nothing missing: %s", out)
	}
	out, ok := debian.with(bare).setup(t, "")
	if !ok || !strings.HasPrefix(out, "Installing") || !strings.HasSuffix(out, "recommends xdotool chromium\n") {
		t.Error(out)
	}
}

func TestUbuntuNamesWhatItLacksAndInstallsNothing(t *testing.T) {
	skipWithAMacsBrowser(t)
	out, ok := ubuntu.with(bare).setup(t, "")
	if ok || strings.Contains(out, "ran apt-get") || !strings.Contains(out, "try again: xdotool\n") || !strings.Contains(out, "Chrome or Chromium") {
		t.Error(out)
	}
	if out, ok := ubuntu.with(machine{"chromium": "", "chromium-browser": "exit 1"}).setup(t, ""); ok || !strings.Contains(out, `"chromium-browser" does not start`) {
		t.Errorf("with the stub for a snap: %s", out)
	}
}

func TestChromeOrTheBrowserInCHROMIUMIsAccepted(t *testing.T) {
	for _, c := range []struct{ program, chromium string }{{"google-chrome", ""}, {"google-chrome-stable", ""}, {"mine", "mine"}, {"mine", "DIR/mine"}} {
		for _, m := range []machine{debian, ubuntu, mac} {
			if out, ok := m.with(machine{"chromium": "", c.program: ":"}).setup(t, c.chromium); !ok || out != "" {
				t.Errorf("%v: %s", c, out)
			}
		}
	}
	if out, ok := debian.setup(t, "DIR/none"); ok || !strings.HasPrefix(out, "CHROMIUM is") {
		t.Errorf("with a wrong path: %s", out)
	}
}

func TestMacWithNoBrowserIsToldAtOnce(t *testing.T) {
	skipWithAMacsBrowser(t)
	if out, ok := mac.setup(t, ""); ok || !strings.Contains(out, "Chrome or Chromium") {
		t.Error(out)
	}
}

func TestOldNodeIsNamedBeforeAnythingIsInstalled(t *testing.T) {
	for version, want := range map[string]bool{
		"v18.20.4": false, "v8.17.0": false, "v20.2.0": false, "v20.18.3": false, "v21.7.3": false, "v22.11.0": false,
		"v20.19.0": true, "v20.20.2": true, "v22.12.0": true, "v22.21.1": true, "v24.0.0": true, "v30.1.0": true,
	} {
		out, ok := debian.with(machine{"node": "echo " + version, "xdotool": ""}).setup(t, "")
		if ok != want || ok != strings.Contains(out, "ran apt-get") || !ok && !strings.Contains(out, version+". The tests need Node 20.19") {
			t.Errorf("%s: %s", version, out)
		}
	}
}

func TestCloneWithAutocrlfGetsTheSameBytes(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := t.TempDir()
	git := func(args ...string) {
		cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	files := map[string][]byte{}
	for _, path := range []string{".gitattributes", "Makefile", "scripts/setup.sh", "go.mod", "web/stats-layout.ts", "streaming/store/testdata/v1.save"} {
		data, err := os.ReadFile(filepath.Join("..", path))
		check(t, err)
		files[filepath.Base(path)] = data
		check(t, os.WriteFile(filepath.Join(dir, filepath.Base(path)), data, 0o666))
	}
	git("init")
	git("add", ".")
	git("commit", "-m", "Files")
	git("clone", "-c", "core.autocrlf=true", ".", "clone")
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(dir, "clone", name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs in the clone (%v)", name, err)
		}
	}
}
