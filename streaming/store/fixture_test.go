//go:build unix || windows

package store

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/tiles"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var writeFixture = flag.Bool("write-fixture", false, "create the current format's fixture, if there is none")

func fixturePath(version int) string { return fmt.Sprintf("testdata/v%d.save", version) }

var (
	fixtureGrid = streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Y: 0, Z: 0.5}}
	farCorner   = streaming.Coord{X: math.MinInt32, Y: -1, Z: math.MaxInt32}
)

const fixtureWorld = "fixture wörld"

// fixtureData is short and stored raw for small x, and compressed for larger.
func fixtureData(x int) []byte { return bytes.Repeat(fmt.Appendf(nil, "chunk %d ", x), x) }

func TestCurrentFormatHasAFixture(t *testing.T) {
	path := fixturePath(formatVersion)
	_, err := os.Stat(path)
	if err == nil {
		return
	}
	if !*writeFixture {
		t.Fatalf("%v; run this test with -write-fixture, and commit the file", err)
	}
	db, err := Open(path, fixtureGrid, fixtureWorld)
	must(t, err)
	for x := range 100 {
		save(t, db, at(x), fixtureData(x))
	}
	save(t, db, farCorner, []byte("far"))
	_, err = db.SetAside(t.Context(), "", at(50))
	must(t, err)

	cave, hill := new(tiles.Chunk), voxel.Uniform(0)
	cave.Set(3, 60, tiles.Gold)
	hill.Set(1, 2, 30, 300)
	data, err := tiles.Codec{}.Encode(cave)
	must(t, err)
	save(t, db.Layer("tiles"), at(0), data)
	data, err = voxel.Codec{}.Encode(hill)
	must(t, err)
	save(t, db.Layer("voxels"), at(0), data)
	must(t, db.Close())
}

// Players' files look like this fixture, so it is never made again.
func TestVersion1FileOpensAndTakesFurtherSaves(t *testing.T) {
	if native.Uint16([]byte{1, 0}) != 1 {
		t.Skip("a bbolt file has the byte order of the machine that wrote it")
	}
	path := tempPath(t)
	must(t, os.WriteFile(path, readFile(t, fixturePath(1)), 0o600))
	for range 2 {
		db, err := Open(path, fixtureGrid, fixtureWorld)
		must(t, err)
		for x := range 100 {
			if x != 50 {
				wantRecord(t, db, at(x), fixtureData(x))
			}
		}
		wantRecord(t, db, farCorner, []byte("far"))
		wantNoRecord(t, db, at(50))
		if kept := keptAside(t, db, recordKey("", at(50))); len(kept) != 1 {
			t.Errorf("%d records are aside, want 1", len(kept))
		}

		data, _, err := db.Layer("tiles").Load(t.Context(), at(0))
		must(t, err)
		cave, err := tiles.Codec{}.Decode(data)
		must(t, err)
		data, _, err = db.Layer("voxels").Load(t.Context(), at(0))
		must(t, err)
		hill, err := voxel.Codec{}.Decode(data)
		must(t, err)
		if cave.At(3, 60) != tiles.Gold || len(cave.Rects()) != 1 || hill.At(1, 2, 30) != 300 || hill.At(30, 2, 1) != 0 {
			t.Error("the tile or the voxel chunk is misread")
		}
		save(t, db, at(100), fixtureData(100))
		must(t, db.Close())
	}
}
