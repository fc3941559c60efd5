package main

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// released returns a copy of a file that the first release wrote, and a free path beside it.
func released(t *testing.T) (path, free string) {
	dir := t.TempDir()
	path = filepath.Join(dir, "v1.save")
	must(t, os.WriteFile(path, read(t, "../../streaming/store/testdata/v1.save"), 0o600))
	return path, filepath.Join(dir, "new.save")
}

// chunksave runs a command line, and checks its status and what it says.
func chunksave(t *testing.T, status int, says string, args ...string) string {
	t.Helper()
	var out strings.Builder
	got := run(t.Context(), args, &console{stdout: &out, stderr: &out})
	if got != status || !strings.Contains(out.String(), says) {
		t.Errorf("chunksave %q: status %d, want %d and %q, in:\n%s", args, got, status, says, &out)
	}
	return out.String()
}

// recordsIn reads a copy of the released file by asking for every chunk that it
// was made with, so that it does not depend on the listing that the commands use.
func recordsIn(t *testing.T, path string) map[string]string {
	t.Helper()
	db, err := store.Open(path, streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 0.5}}, "fixture wörld")
	must(t, err)
	defer db.Close()
	chunks := []streaming.Coord{{X: -1 << 31, Y: -1, Z: 1<<31 - 1}}
	for x := range int32(100) {
		chunks = append(chunks, streaming.Coord{X: x, Y: x % 3, Z: -x})
	}
	records := map[string]string{}
	for _, layer := range []string{"", "tiles", "voxels"} {
		for _, c := range chunks {
			data, found, err := db.Layer(layer).Load(t.Context(), c)
			must(t, err)
			if found {
				records[fmt.Sprint(layer, c)] = string(data)
			}
		}
	}
	return records
}

const everywhere = "-2147483648,-2147483648,-2147483648:2147483647,2147483647,2147483647"

func TestReleasedFileGoesThroughEveryCommandWithNoRecordChanged(t *testing.T) {
	t.Parallel()
	path, _ := released(t)
	want := recordsIn(t, path)
	if len(want) != 102 {
		t.Fatalf("the file has %d records", len(want))
	}
	// Each command reads what the one before it wrote.
	for i, command := range [][]string{{"backup"}, {"compact"}, {"prune", "-all-layers", "-keep", everywhere}, {"salvage"}} {
		before, next := read(t, path), fmt.Sprint(path, i)
		chunksave(t, 0, `"fixture wörld"`, "info", path)
		chunksave(t, 0, "sound: 102 chunks in 3 layers", "verify", path)
		if out := chunksave(t, 0, "wrote "+next, append(command, path, next)...); !strings.Contains(out, "100%") {
			t.Errorf("%v reported no progress:\n%s", command, out)
		}
		chunksave(t, 1, "exists", append(command, path, next)...)
		chunksave(t, 1, "exists", append(command, path, path)...)
		if !bytes.Equal(read(t, path), before) {
			t.Errorf("%v changed its input", command)
		}
		if path = next; !maps.Equal(recordsIn(t, path), want) {
			t.Fatalf("%v changed a record", command)
		}
	}

	path, _ = released(t)
	chunksave(t, 0, "removed 0 chunks", "prune", "-delete", "-all-layers", "-keep", everywhere, path)
	chunksave(t, 0, "wrote "+path, "compact", path, "-replace")
	chunksave(t, 0, "set aside   1 record", "info", path)
	if !maps.Equal(recordsIn(t, path), want) {
		t.Error("working in place changed a record")
	}
}

func TestPruneDeletesOnlyWhatItIsToldToAndOnlyWithTheFlag(t *testing.T) {
	t.Parallel()
	path, pruned := released(t)
	before, want := read(t, path), recordsIn(t, path)
	for _, c := range []streaming.Coord{{}, {X: 1, Y: 1, Z: -1}, {X: 3, Z: -3}} {
		delete(want, fmt.Sprint("", c))
	}
	args := []string{"prune", "-layer", "", "-drop", "0,0,-3:9,2,0", "-keep", "2,2,-2:2,2,-2", path}
	chunksave(t, 0, "would remove 3 chunks, leaving 97", args...)
	chunksave(t, 0, "removed 3 chunks", append(args, pruned)...)
	if !bytes.Equal(read(t, path), before) {
		t.Error("the input was changed without -delete")
	}
	chunksave(t, 0, "removed 3 chunks", append(args, "-delete")...)
	if !maps.Equal(recordsIn(t, pruned), want) || !maps.Equal(recordsIn(t, path), want) {
		t.Error("the wrong chunks are left")
	}
	chunksave(t, 0, "removed 96 chunks, leaving 1 chunk\n", "prune", "-delete", "-all-layers", "-keep", "2,2,-2:2,2,-2", path)
	chunksave(t, 0, "2,2,-2:2,2,-2", "info", path)
}

func TestPruneWorksInSeveralBatches(t *testing.T) {
	t.Parallel()
	_, path := released(t)
	db, err := store.Open(path, streaming.Grid{}, "")
	must(t, err)
	batch := make([]streaming.Record, 10_000)
	for x := range batch {
		batch[x].Pos.X = int32(x)
	}
	must(t, db.Save(t.Context(), batch))
	must(t, db.Close())
	chunksave(t, 0, "removed 9,990 chunks", "prune", "-delete", "-keep", "5000,0,0:5009,0,0", path)
	chunksave(t, 0, "sound: 10 chunks in 1 layer\n", "verify", path)
}

func TestDamageIsFoundAndSalvagedWithoutTheWorldsID(t *testing.T) {
	t.Parallel()
	path, rescued := released(t)
	want := recordsIn(t, path)
	data := bytes.ReplaceAll(read(t, path), []byte("chunk 1 "), []byte("chunk ! "))
	must(t, os.WriteFile(path, data, 0o600))
	chunksave(t, 1, `damaged: chunk (1, 1, -1) of layer ""`, "verify", path)

	clear(data[:8192])
	must(t, os.WriteFile(path, data, 0o600))
	chunksave(t, 1, "not a chunkstream save file", "verify", path)
	chunksave(t, 1, "another world", "salvage", "-world", "other", "-chunk-size", "16,0,0.5", path, rescued)
	chunksave(t, 0, "wrote", "salvage", path, rescued)

	must(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte("fixture"), []byte("mixture")), 0o600))
	chunksave(t, 1, "give -world and -chunk-size", "salvage", path, rescued+"2")
	chunksave(t, 0, "wrote", "salvage", "-world", "fixture wörld", "-chunk-size", "16,0,0.5", path, rescued+"2")

	delete(want, "(1, 1, -1)")
	for _, path := range []string{rescued, rescued + "2"} {
		got := recordsIn(t, path)
		delete(got, "(50, 2, -50)") // it was set aside, and a free page may still hold it
		if !maps.Equal(got, want) {
			t.Errorf("%s has %d records, which are not the %d wanted", path, len(got), len(want))
		}
	}
}

func TestMistakesAreNamedAndChangeNothing(t *testing.T) {
	t.Parallel()
	path, free := released(t)
	before := read(t, path)
	chunksave(t, 2, "Usage:")
	chunksave(t, 0, "chunksave salvage", "-h")
	chunksave(t, 0, "-all-layers", "prune", "-h")
	chunksave(t, 0, "chunksave ", "-version")
	chunksave(t, 2, `unknown command "inf"`, "inf")
	chunksave(t, 2, "FILE is missing", "info")
	chunksave(t, 2, `unexpected argument "-x"`, "info", path, "--", "-x")
	chunksave(t, 2, "not defined: -x", "info", path, "-x")
	chunksave(t, 2, "-replace", "compact", path)
	chunksave(t, 2, "-keep or -drop", "prune", "-delete", path)
	chunksave(t, 2, "empty", "prune", "-delete", "-keep", "1,0,0:0,0,0", path)
	chunksave(t, 2, "int32", "prune", "-delete", "-keep", "0,0,0:3000000000,0,0", path)
	chunksave(t, 2, `"tiles" "voxels"`, "prune", "-delete", "-keep", "0,0,0:0,0,0", path)
	chunksave(t, 1, `no layer "tile"`, "prune", "-layer", "tile", "-keep", "0,0,0:0,0,0", path, free)
	chunksave(t, 2, "unexpected argument", "prune", "-delete", "-all-layers", "-keep", "0,0,0:0,0,0", path, free)
	chunksave(t, 2, "go together", "salvage", "-world", "w", path, free)
	chunksave(t, 2, "three numbers", "salvage", "-world", "w", "-chunk-size", "NaN,1,1", path, free)
	chunksave(t, 1, free, "compact", "-replace", free)
	chunksave(t, 1, "folder", "info", filepath.Dir(path))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	if run(ctx, []string{"backup", path, free}, &console{stdout: &out, stderr: &out}) != 1 || !strings.Contains(out.String(), "interrupted") {
		t.Errorf("when interrupted: %s", &out)
	}
	must(t, changing(path, func(*store.DB) error {
		chunksave(t, 1, "DB.Backup", "backup", path, free)
		return nil
	}))
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || !bytes.Equal(read(t, path), before) {
		t.Errorf("the file was changed, or the folder holds more: %v", entries)
	}
}

func TestProgressOnATerminalIsWipedBeforeTheResult(t *testing.T) {
	var out strings.Builder
	c := &console{stdout: &out, stderr: &out, terminal: true}
	c.progress("copying")(1, 4)
	c.printf("done\n")
	if want := "\rcopying: 25%\r            \rdone\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}
