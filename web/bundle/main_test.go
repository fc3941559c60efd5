package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// sources returns a root that has the web sources, and neither bundles nor node_modules.
func sources(t *testing.T) string {
	root := t.TempDir()
	files, err := filepath.Glob("../*.ts")
	check(t, err)
	for _, dir := range []string{"pages", "third_party"} {
		check(t, os.CopyFS(filepath.Join(root, "web", dir), os.DirFS(filepath.Join("..", dir))))
	}
	for _, file := range append(files, "../package.json", "../tsconfig.json") {
		check(t, os.WriteFile(filepath.Join(root, "web", filepath.Base(file)), []byte(read(t, file)), 0o666))
	}
	for _, b := range bundles {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(root, b.output)), 0o777))
	}
	return root
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

func TestCommittedBundlesAreRestoredByteForByteWithoutNode(t *testing.T) {
	root := sources(t)
	check(t, run(root, false))
	for _, b := range bundles {
		if read(t, root, b.output) != read(t, "../..", b.output) {
			t.Errorf("%s is stale; run `go generate ./...`", b.output)
		}
	}
	check(t, run(root, true))
}

func TestCheckNamesAStaleBundleAndWritesNothing(t *testing.T) {
	root := sources(t)
	check(t, run(root, false))
	name := bundles[1].output
	check(t, os.WriteFile(filepath.Join(root, name), []byte("old"), 0o666))
	if err := run(root, true); err == nil || !strings.Contains(err.Error(), "stale: "+name+";") {
		t.Errorf("error = %v, want it to name %s alone", err, name)
	}
	if read(t, root, name) != "old" {
		t.Error("the check wrote the file")
	}
}

func TestASyntaxErrorIsLocatedAndNothingIsWritten(t *testing.T) {
	root := sources(t)
	check(t, os.WriteFile(filepath.Join(root, "web/pages/demo/worker.ts"), []byte("\nconst = 1"), 0o666))
	if err := run(root, false); err == nil || !strings.Contains(err.Error(), "worker.ts:2:6") {
		t.Errorf("error = %v, want the place", err)
	}
	if _, err := os.Stat(filepath.Join(root, bundles[0].output)); err == nil {
		t.Error("an earlier bundle was written")
	}
}
