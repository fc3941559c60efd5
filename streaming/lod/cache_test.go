package lod_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

var writeFixture = flag.Bool("write-fixture", false, "create the cache's fixture, if there is none")

// town is 8×8 edited columns, all within one chunk of level 3, and a cache for them.
type town struct {
	t            *testing.T
	saved, cache *disk
	marks        map[coord]int
}

var townChunk = keyOf(4, cell{-1, 0, 0})

func newTown(t *testing.T) *town {
	w := &town{t, new(disk), new(disk), map[coord]int{}}
	for c := range (streaming.Box{Min: coord{X: -8}, Max: coord{X: -1, Z: 7}}).All() {
		w.save(c, 1)
	}
	return w
}

func (w *town) save(c coord, mark int) {
	saveMark(w.t, w.saved, c, mark)
	w.marks[c] = mark
}

func (w *town) open() *rig {
	return newRig(w.t, lod.Config[*plot]{Grid: columns, Levels: 5, Budget: 1000, Store: w.saved, Cache: w.cache})
}

// view starts a pyramid far from the town, and checks what it shows and whether that came from the cache.
func (w *town) view(cached bool) {
	w.t.Helper()
	r := w.open()
	r.add(loader{Pos: afar.Scale(-1), Radius: 2})
	w.check(r, cached)
	ok(w.t, r.Close())
}

func (w *town) check(r *rig, cached bool) {
	w.t.Helper()
	if last := r.rest(); last.Stats.Failed > 0 || !r.IsShown(townChunk) || !maps.Equal(r.sink.marks[townChunk], w.marks) {
		w.t.Errorf("%v; it has the marks %v", r.Explain(townChunk), r.sink.marks[townChunk])
	}
	if slices.Contains(r.asked, townChunk) == cached {
		w.t.Errorf("the town came from the cache: %v, want %v", !cached, cached)
	}
}

func records(t *testing.T, d *disk) (all []streaming.Record) {
	for c, err := range d.List(t.Context()) {
		ok(t, err)
		data, _, err := d.Load(t.Context(), c)
		ok(t, err)
		all = append(all, streaming.Record{Pos: c, Data: data})
	}
	return all
}

func TestTheCacheIsUsedOnlyWhileTheEditsAreTheSame(t *testing.T) {
	t.Parallel()
	w := newTown(t)
	w.view(false)
	w.view(true)
	w.save(coord{X: -3, Z: 2}, 2) // as by a program without levels, or one that crashed
	w.view(false)
	w.view(true)
	w.save(coord{X: -16}, 3)
	w.view(false)

	// A cache that is ahead of its store, as after a backup was put back.
	w.saved, w.marks = newTown(t).saved, newTown(t).marks
	w.view(false)
	w.view(true)
}

func TestAnEditInThisRunOutdatesTheCache(t *testing.T) {
	t.Parallel()
	w := newTown(t)
	r := w.open()
	id := r.add(loader{Radius: 2})
	r.rest()
	r.mark(coord{X: -1}, 5)
	w.marks[coord{X: -1}] = 5
	w.saved.set(&w.saved.saveErr, errDisk)
	comeBack := func(cached bool) {
		t.Helper()
		ok(t, r.Move(id, vec{X: 1e6}))
		r.ticks(3)
		r.asked = nil
		ok(t, r.Move(id, afar.Scale(-1)))
		w.check(r, cached)
	}
	comeBack(false)
	comeBack(false) // what is unsaved is never cached
	w.saved.set(&w.saved.saveErr, nil)
	ok(t, r.Flush(t.Context()))
	comeBack(false)
	comeBack(true)
}

func TestABadCacheOnlyCostsTime(t *testing.T) {
	t.Parallel()
	w := newTown(t)
	w.cache.saveErr = errDisk
	w.view(false)
	w.cache.saveErr, w.cache.loadErr = nil, errDisk
	w.view(false)
	w.cache.loadErr = streaming.ErrCorrupt
	w.view(false)
	w.cache.loadErr = nil
	w.view(true)

	good := records(t, w.cache)
	for _, damage := range []func([]byte) []byte{
		func(b []byte) []byte { return b[:10] },
		func(b []byte) []byte { return b[:len(b)-1] },
		func(b []byte) []byte { return slices.Replace(bytes.Clone(b), 4, 5, 3) }, // a later version
	} {
		for _, r := range good {
			ok(t, w.cache.Save(t.Context(), []streaming.Record{{Pos: r.Pos, Data: damage(r.Data)}}))
		}
		w.view(false)
		w.view(true)
	}

	foreign := []streaming.Record{{Pos: good[0].Pos, Data: []byte("somebody's chunk")}, {Pos: good[1].Pos, Data: []byte("another")}}
	ok(t, w.cache.Save(t.Context(), foreign))
	saves := w.cache.saves
	if w.view(false); w.cache.saves != saves {
		t.Error("records that are not the cache's were overwritten")
	}
}

// Players' caches look like these fixtures, so neither is ever made again.
func TestAVersion2CacheIsUsed(t *testing.T) {
	t.Parallel()
	townFromFixture(t, "testdata/cache-v2.json").view(true)
}

func TestAVersion1CacheIsBuiltAgain(t *testing.T) {
	t.Parallel()
	w := townFromFixture(t, "testdata/cache-v1.json")
	w.view(false)
	w.view(true)
}

func townFromFixture(t *testing.T, path string) *town {
	var fixture struct{ Store, Cache []streaming.Record }
	w := newTown(t)
	if _, err := os.Stat(path); err != nil && *writeFixture {
		w.view(false)
		fixture.Store, fixture.Cache = records(t, w.saved), records(t, w.cache)
		ok(t, os.WriteFile(path, append(must(json.Marshal(fixture)), '\n'), 0o644))
	}
	ok(t, json.Unmarshal(must(os.ReadFile(path)), &fixture))
	w.saved, w.cache = new(disk), new(disk)
	ok(t, w.saved.Save(t.Context(), fixture.Store))
	ok(t, w.cache.Save(t.Context(), fixture.Cache))
	return w
}
