//go:build unix || windows

package store

import (
	"bytes"
	"context"
	"io/fs"
	"iter"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

func listed(chunks iter.Seq2[streaming.Coord, error]) (all []streaming.Coord, err error) {
	for c, err := range chunks {
		if err != nil {
			return all, err
		}
		all = append(all, c)
	}
	return all, nil
}

// fill saves chunks at(0) to at(n-1), with size bytes each.
func fill(t testing.TB, s streaming.Store, n, size int) {
	t.Helper()
	batch := make([]streaming.Record, n)
	for x := range batch {
		batch[x] = streaming.Record{Pos: at(x), Data: noise(x, size)}
	}
	must(t, s.Save(t.Context(), batch))
}

func TestListingGivesEachLayerItsOwnChunksInOrder(t *testing.T) {
	t.Parallel()
	db := open(t, tempPath(t))
	// The keys of these layers lie among one another's.
	names := []string{"", "a", "ab", "a\x80\x00\x00\x00", "\x80"}
	far := streaming.Coord{X: math.MinInt32, Y: math.MaxInt32, Z: -1}
	for i, name := range names {
		fill(t, db.Layer(name), 1+i*stepRecords/2, 3)
		save(t, db.Layer(name), far, make([]byte, 1000))
	}
	summary, err := db.Summary(t.Context())
	must(t, err)
	if len(summary.Layers) != len(names) {
		t.Fatalf("the summary is %+v", summary)
	}
	for i, name := range names {
		want := []streaming.Coord{far}
		for x := range 1 + i*stepRecords/2 {
			want = append(want, at(x))
		}
		if got, err := listed(db.ListLayer(t.Context(), name)); err != nil || !slices.Equal(got, want) {
			t.Errorf("layer %q lists %d chunks (%v), want %d", name, len(got), err, len(want))
		}
		if l := summary.Layers[i]; l.Name != name || l.Chunks != len(want) || l.Bytes != int64(1000+3*(len(want)-1)) || l.StoredBytes > int64(100+20*len(want)) {
			t.Errorf("layer %q of %d chunks is summed up as %+v", name, len(want), l)
		}
	}
}

func TestListingEndsWithTheErrorThatStoppedIt(t *testing.T) {
	t.Parallel()
	db := open(t, tempPath(t))
	fill(t, db, stepRecords+1, 0)
	ctx, cancel := context.WithCancel(t.Context())
	var last error
	for _, last = range db.ListLayer(ctx, "") {
		cancel()
	}
	cancel()
	wantError(t, last, context.Canceled)
}

func TestDeleteWhileListingRemovesOnlyThoseChunks(t *testing.T) {
	t.Parallel()
	const chunks = 2*stepRecords + 10
	db := open(t, tempPath(t))
	fill(t, db, chunks, 5)
	fill(t, db.Layer("items"), 3, 5)
	var doomed []streaming.Coord
	total := 0
	for c, err := range db.ListLayer(t.Context(), "") {
		must(t, err)
		if c.X%10 != 9 {
			doomed = append(doomed, c, c, streaming.Coord{Y: 77})
		} else if c.X%1000 == 199 {
			n, err := db.Delete(t.Context(), "", doomed)
			must(t, err)
			total, doomed = total+n, nil
		}
	}
	must(t, db.Close())

	db = open(t, db.path)
	if left, err := listed(db.ListLayer(t.Context(), "")); err != nil || total != 8200/10*9 || len(left) != chunks-total {
		t.Errorf("%d were deleted and %d are left (%v)", total, len(left), err)
	}
	wantNoRecord(t, db, at(0))
	wantRecord(t, db, at(9), noise(9, 5))
	wantRecord(t, db.Layer("items"), at(0), noise(0, 5))
}

func TestReadOnlyFileNeedsNoWorldAndIsNeverChanged(t *testing.T) {
	t.Parallel()
	path := closedFile(t)
	before := readFile(t, path)
	for range 2 { // side by side
		db, err := OpenReadOnly(path)
		must(t, err)
		defer db.Close()
		if want := (Header{1, streaming.Vec3{X: 32, Y: 32, Z: 32}, testWorld}); db.Header() != want {
			t.Errorf("the header is %+v, want %+v", db.Header(), want)
		}
		wantRecord(t, db, at(1), []byte("castle"))
		wantError(t, db.Save(t.Context(), []streaming.Record{{}}), fs.ErrPermission, "OpenReadOnly")
		wantError(t, db.Compact(t.Context(), nil), fs.ErrPermission, "OpenReadOnly")
		_, err = db.Delete(t.Context(), "", []streaming.Coord{at(1)})
		wantError(t, err, fs.ErrPermission, "OpenReadOnly")
	}
	if !bytes.Equal(readFile(t, path), before) {
		t.Error("the file was changed")
	}

	missing := tempPath(t)
	_, err := OpenReadOnly(missing)
	wantError(t, err, fs.ErrNotExist, missing)
	_, err = os.Stat(missing)
	wantError(t, err, fs.ErrNotExist)
}
