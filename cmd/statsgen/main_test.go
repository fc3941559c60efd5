package main

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// tree returns the files under dir, but for hidden and installed ones, fixtures, and those
// in web/dist, where tsc copies the marker of a generated source.
func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case d.IsDir() && path != "." && (d.Name()[0] == '.' || d.Name() == "node_modules" || d.Name() == "testdata" || path == "web/dist"):
			return fs.SkipDir
		case d.Type().IsRegular():
			files[path] = readFile(t, filepath.Join(dir, path))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// statsgen runs the command, and fails unless it exits with status and prints
// each of wants.
func statsgen(t *testing.T, args string, status int, wants ...string) {
	t.Helper()
	var out bytes.Buffer
	if got := run(strings.Fields(args), &out, &out); got != status {
		t.Fatalf("statsgen %s: exit status %d, want %d\n%s", args, got, status, &out)
	}
	for _, want := range wants {
		if !strings.Contains(filepath.ToSlash(out.String()), want) {
			t.Errorf("statsgen %s: want %q in:\n%s", args, want, &out)
		}
	}
}

// engineCopy moves to a folder with the engine's schema and its outputs.
func engineCopy(t *testing.T) (schema string) {
	schema, lock := readFile(t, "../../schema/engine.yaml"), readFile(t, "../../schema/engine.lock")
	t.Chdir(t.TempDir())
	writeFile(t, "schema/engine.yaml", schema)
	writeFile(t, "schema/engine.lock", lock)
	statsgen(t, "", 0)
	statsgen(t, "-check", 0)
	return schema
}

func TestAddedStatFailsTheCheckUntilItAppearsEverywhere(t *testing.T) {
	writeFile(t, "schema/engine.yaml", engineCopy(t)+"  - { name: gpu_time_ms, type: float, description: Time on the GPU. }\n")
	before := tree(t, ".")
	statsgen(t, "schema/engine.yaml -check", 1, "+++ streaming/stats_gen.go", "+export const STAT_GPU_TIME_MS", "stale output")
	if !maps.Equal(before, tree(t, ".")) {
		t.Error("-check wrote something")
	}
	statsgen(t, "schema/engine.yaml", 0, "wrote docs/stats.md")
	statsgen(t, "-check", 0)
	for path, want := range map[string]string{
		"streaming/stats_gen.go": "dst[StatGPUTimeMs] = float32(s.GPUTimeMs)",
		"web/stats-layout.ts":    "gpuTimeMs: frame[STAT_GPU_TIME_MS]",
		"docs/stats.md":          "| `gpu_time_ms` | float |  | latest | Time on the GPU. |",
		"schema/engine.lock":     " gpu_time_ms float\n",
	} {
		if !strings.Contains(readFile(t, path), want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestReorderingTwoStatsIsRefused(t *testing.T) {
	writeFile(t, "schema/engine.yaml", strings.NewReplacer("name: camera_x,", "name: camera_y,", "name: camera_y,", "name: camera_x,").Replace(engineCopy(t)))
	before := tree(t, ".")
	statsgen(t, "", 1, `stat "camera_x" moved from index 1 to 2`, `stat "camera_y" moved from index 2 to 1`)
	if !maps.Equal(before, tree(t, ".")) {
		t.Error("something was written")
	}
}

func TestCheckReportsAnEditedOrLeftoverFile(t *testing.T) {
	engineCopy(t)
	writeFile(t, "web/stats-layout.ts", readFile(t, "web/stats-layout.ts")+"// mine\n")
	writeFile(t, "streaming/old_gen.go", readFile(t, "streaming/enums_gen.go"))
	statsgen(t, "-check", 1, "-// mine", "--- streaming/old_gen.go\n+++ /dev/null")
	statsgen(t, "", 0, "removed streaming/old_gen.go", "wrote web/stats-layout.ts")
}

func TestInitWritesAStarterThatPinsNothingYet(t *testing.T) {
	t.Chdir(t.TempDir())
	statsgen(t, "", 1, "statsgen -init")
	statsgen(t, "-init", 0, "wrote schema.yaml")
	if got := slices.Sorted(maps.Keys(tree(t, "."))); !slices.Equal(got, []string{"schema.yaml", "statsgen.schema.json"}) {
		t.Errorf("wrote %q", got)
	}
	statsgen(t, "", 0, "wrote game/units_table_gen.go", "wrote web/schema.ts")

	writeFile(t, "schema.yaml", "mine")
	statsgen(t, "-init", 1, "already exists")
	if readFile(t, "schema.yaml") != "mine" {
		t.Error("-init overwrote the schema")
	}
	statsgen(t, "-init new/folder/game.yml", 0, "wrote new/folder/game.yml")
	statsgen(t, "-init folder", 1, "ends in .yaml")
}

func TestUsageIsExplained(t *testing.T) {
	statsgen(t, "-h", 0, "statsgen -check", "go:generate")
	statsgen(t, "-version", 0, "statsgen ", "(go")
	statsgen(t, "-chek", 2, "-chek", "statsgen -h")
	statsgen(t, "a.yaml b.yaml", 2, "one schema")
	statsgen(t, "-init -check", 2, "do not go together")
	statsgen(t, "none.yaml", 1, "none.yaml: ")
}
