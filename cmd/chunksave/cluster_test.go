package main

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/embedded"
	"github.com/chunkstream/chunkstream/streaming/store"
)

func TestReleasedFileGoesIntoAClusterAndBackWithNoRecordChanged(t *testing.T) {
	t.Parallel()
	path, back := released(t)
	before := read(t, path)
	where := []string{"-dir", filepath.Join(t.TempDir(), "nats")}
	layers := slices.Concat(where, []string{"-layer", "tiles=w-tiles", "-layer", "voxels=w-voxels"})
	with := func(flags []string, args ...string) []string { return append(args, flags...) }

	chunksave(t, 1, "no such file", with(where, "copy-out", "w", back)...)
	chunksave(t, 2, `has a layer "tiles"`, with(where, "copy-in", path, "w")...)
	chunksave(t, 2, `no layer "tyles"`, with(layers, "copy-in", "-layer", "tyles=x", path, "w")...)
	chunksave(t, 0, `to world "w-voxels"`, with(layers, "copy-in", path, "w")...)
	chunksave(t, 1, "-overwrite", with(layers, "copy-in", path, "w")...)
	chunksave(t, 0, "copied", with(where, "copy-in", "-overwrite", "-layer", "tiles=", "-layer", "voxels=", path, "w")...)
	chunksave(t, 1, "no such world", with(layers, "copy-out", "-layer", "more=missing", "w", back)...)
	chunksave(t, 1, "exists", with(layers, "copy-out", "w", path)...)
	if files, _ := os.ReadDir(filepath.Dir(back)); len(files) != 1 {
		t.Errorf("the failures left %v", files)
	}
	chunksave(t, 0, "102 chunks", with(layers, "copy-out", "w", back)...)
	if !bytes.Equal(before, read(t, path)) {
		t.Error("the input has changed")
	}
	if got, want := recordsIn(t, back), recordsIn(t, path); !maps.Equal(got, want) {
		t.Errorf("%d records came back, and they differ from the %d that went in", len(got), len(want))
	}
}

func TestCopyingBesideARunningServer(t *testing.T) {
	t.Parallel()
	ctx, dir := t.Context(), t.TempDir()
	path, back := filepath.Join(dir, "in.save"), filepath.Join(dir, "out.save")
	file, err := store.Open(path, streaming.Grid{}, "id")
	must(t, err)
	var records []streaming.Record
	for x := range int32(600) {
		records = append(records, streaming.Record{Pos: streaming.Coord{X: x}, Data: fmt.Append(nil, x)})
	}
	must(t, file.Save(ctx, records))
	must(t, file.Close())
	n, err := embedded.Open(embedded.Config{Dir: filepath.Join(dir, "nats"), Listen: "127.0.0.1:0", Token: "secret"})
	must(t, err)
	defer n.Close()
	url := strings.Replace(n.URL(), "//", "//secret@", 1)

	chunksave(t, 1, "check the credentials", "copy-in", "-url", n.URL(), path, "w")
	chunksave(t, 1, "in use", "copy-in", "-dir", filepath.Join(dir, "nats"), path, "w")
	chunksave(t, 1, "letters, digits", "copy-in", "-url", url, path, "a.b")
	chunksave(t, 0, "600 chunks", "copy-in", "-url", url, "-area-size", "100,0,0", path, "w")

	game, err := cluster.Open(ctx, n.Conn(), "w", streaming.Grid{}, "id", cluster.WithAreaSize(streaming.Coord{X: 100}), cluster.WithLease(time.Hour))
	must(t, err)
	defer game.Close()
	must(t, game.Claim(ctx, streaming.Coord{}))
	must(t, game.Save(ctx, []streaming.Record{{Data: []byte("edited")}}))
	chunksave(t, 1, "another server owns", "copy-in", "-url", url, "-overwrite", path, "w")
	chunksave(t, 0, "600 chunks", "copy-out", "-url", url, "w", back)
	records[0].Data = []byte("edited")
	must(t, reading(back, func(db *store.DB) error {
		for _, r := range records {
			if data, _, err := db.Load(ctx, r.Pos); !bytes.Equal(data, r.Data) {
				return fmt.Errorf("chunk %v holds %q, error %w", r.Pos, data, err)
			}
		}
		return nil
	}))
}

func TestADamagedWorldIsNamedByVerifyGivesNoBackupAndCanGoOn(t *testing.T) {
	t.Parallel()
	for _, rebuilt := range []bool{false, true} {
		dir := t.TempDir()
		path, back, node := filepath.Join(dir, "in.save"), filepath.Join(dir, "out.save"), filepath.Join(dir, "nats")
		file, err := store.Open(path, streaming.Grid{}, "id")
		must(t, err)
		var records []streaming.Record
		for x := range int32(200) {
			records = append(records, streaming.Record{Pos: streaming.Coord{X: x}, Data: fmt.Appendf(nil, "<%d>", x)})
		}
		must(t, errors.Join(file.Save(t.Context(), records), file.Close()))
		chunksave(t, 0, "200 chunks", "copy-in", "-dir", node, "-area-size", "0,0,0", path, "w")
		chunksave(t, 0, "sound: 200 chunks", "verify", "-dir", node, "w")

		messages := filepath.Join(node, "jetstream", "$G", "streams", "chunkstream-w", "msgs")
		block := read(t, filepath.Join(messages, "1.blk"))
		block[bytes.Index(block, []byte("<50>"))] ^= 1
		must(t, os.WriteFile(filepath.Join(messages, "1.blk"), block, 0o600))
		cause, left := "cannot read it", "199 chunks"
		if rebuilt {
			must(t, os.Remove(filepath.Join(messages, "index.db")))
			cause, left = "has lost data", "50 chunks"
		}
		for _, args := range [][]string{{"verify", "-dir", node, "w"}, {"copy-out", "-dir", node, "w", back}} {
			if out := chunksave(t, 1, `damaged: world "w": chunk (50, 0, 0)`, args...); !strings.Contains(out, cause) {
				t.Errorf("%s does not say %q:\n%.1000s", args[0], cause, out)
			}
		}
		if _, err := os.Stat(back); err == nil {
			t.Error("there is a backup")
		}
		chunksave(t, 1, "with "+left, "copy-out", "-partial", "-dir", node, "w", back)
		chunksave(t, 0, "given up: chunk (50, 0, 0)", "verify", "-accept-loss", "-dir", node, "w")
		chunksave(t, 0, left, "copy-out", "-dir", node, "w", back+"2")
	}
}

func TestWrongUsageOfTheClusterCommands(t *testing.T) {
	t.Parallel()
	path, _ := released(t)
	dir := t.TempDir()
	for says, args := range map[string][]string{
		"either -url or -dir": {"copy-out", "w", "new"},
		"give either":         {"verify", "-accept-loss", path},
		"WORLD is missing":    {"copy-in", "-dir", dir, path},
		"two layers":          {"copy-in", "-dir", dir, "-layer", "tiles=w", path, "w"},
		"given twice":         {"copy-in", "-dir", dir, "-layer", "a=b", "-layer", "a=c", path, "w"},
		"a layer and a world": {"copy-out", "-dir", dir, "-layer", "tiles", "w", "new"},
		"not negative":        {"copy-in", "-dir", dir, "-area-size", "-1,0,0", path, "w"},
		"go together":         {"copy-out", "-dir", dir, "-tls-key", "k", "w", "new"},
	} {
		chunksave(t, 2, says, args...)
	}
}
