package bench

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// lastRelease is the commit that [Program] takes as the baseline.
const lastRelease = "98b4cab"

// Program is one main package, built against the last release and against the present code.
// It does one round of some work, and prints the nanoseconds that a unit of it took.
type Program struct{ release, present string }

// Build builds the main package in dir, which is relative to the benchmark's own folder. The
// package may use only what the release has. Build skips the benchmark where git lacks the
// release, as in a shallow clone.
func Build(b *testing.B, dir string) Program {
	b.Helper()
	if exec.Command("git", "cat-file", "-e", lastRelease+"^{commit}").Run() != nil {
		b.Skipf("the baseline is commit %s, which git does not find here; run this in a full clone", lastRelease)
	}
	root := strings.TrimSpace(string(run(b, ".", "git", "rev-parse", "--show-toplevel")))
	place := strings.TrimSpace(string(run(b, dir, "git", "rev-parse", "--show-prefix")))
	archive := run(b, root, "git", "archive", "--format=zip", "-0", lastRelease)
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		b.Fatal(err)
	}
	tree, bin := b.TempDir(), b.TempDir()
	if err := os.CopyFS(tree, files); err != nil {
		b.Fatal(err)
	}
	if err := os.CopyFS(filepath.Join(tree, place), os.DirFS(dir)); err != nil {
		b.Fatal(err)
	}
	p := Program{filepath.Join(bin, "release.exe"), filepath.Join(bin, "present.exe")}
	run(b, filepath.Join(tree, place), "go", "build", "-buildvcs=false", "-o", p.release)
	run(b, dir, "go", "build", "-buildvcs=false", "-o", p.present)
	return p
}

// Compare runs the two builds by turns, with the same arguments, and reports as the function [Compare] does.
func (p Program) Compare(b *testing.B, args ...string) {
	b.Helper()
	round := func(program string) func() float64 {
		return func() float64 {
			ns, err := strconv.ParseFloat(strings.TrimSpace(string(run(b, ".", program, args...))), 64)
			if err != nil {
				b.Fatal(err)
			}
			return ns
		}
	}
	const rounds = 5 // fewer than usual, since each starts two processes
	alternate(b, rounds, round(p.release), round(p.present))
}

// run returns what a command prints.
func run(b *testing.B, dir, name string, args ...string) []byte {
	b.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}
