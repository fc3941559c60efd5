//go:build unix || windows

package lod_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/store"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// landscape is the generated terrain with a save file.
type landscape struct {
	*terrain.World
	horizon *world.Horizon
	path    string
}

func newLandscape(tb testing.TB) landscape {
	w := terrain.New(1)
	l := landscape{w, must(world.NewHorizon(w, world.HorizonConfig{})), filepath.Join(tb.TempDir(), "terrain.save")}
	tb.Cleanup(func() { ok(tb, l.horizon.Close()) })
	return l
}

// play opens the save file and a pyramid of seven levels, runs a function, and closes both.
func (l landscape) play(tb testing.TB, cached bool, run func(*lod.Pyramid[*voxel.Chunk])) {
	db := must(store.Open(l.path, streaming.Grid{}, l.ID()))
	config := lod.Config[*voxel.Chunk]{Levels: 7, Budget: 1000, Source: l.horizon, Fold: l.horizon.Fold, Store: db, Codec: voxel.Codec{}}
	if cached {
		config.Cache = db.Layer("lod")
	}
	p := must(lod.New(config))
	run(p)
	ok(tb, p.Close())
	ok(tb, db.Close())
}

// The tower is one voxel thin, and stands above the highest hill.
const towerX, towerZ, towerFoot, towerTop = -5, 9, 200, 330

func buildTower(tb testing.TB, edit func(coord, func(**voxel.Chunk)) error, stone voxel.Voxel) {
	for y := int64(towerFoot); y < towerTop; y++ {
		c, x, y, z := voxel.Locate(towerX, y, towerZ)
		ok(tb, edit(c, func(chunk **voxel.Chunk) { (*chunk).Set(x, y, z, stone) }))
	}
}

func wantTower(t *testing.T, p *lod.Pyramid[*voxel.Chunk], level uint8, stone voxel.Voxel) {
	t.Helper()
	for y := int64(towerFoot); y < towerTop+2<<level; y++ {
		base, _, _, _ := voxel.Locate(towerX, y, towerZ)
		k, shown := p.ShownAt(base)
		if !shown || k.Level != level {
			t.Fatalf("want level %d; %v", level, p.Explain(lod.Key{Pos: base}))
		}
		chunk, _ := p.Get(k)
		_, x, cy, z := voxel.Locate(towerX>>level, y>>level, towerZ>>level)
		want := stone
		if y>>level > (towerTop-1)>>level {
			want = 0
		}
		if got := chunk.At(x, cy, z); got != want {
			t.Fatalf("at height %d, %v has material %d, want %d", y, k, got, want)
		}
	}
}

func TestATowerShowsFromAfarAfterARestartAndIsWholeOnReturn(t *testing.T) {
	t.Parallel()
	here := loader{Pos: vec{X: towerX, Y: 270, Z: towerZ}, Radius: 2, Cap: coord{Z: -1}}
	far := here
	far.Pos.X += 4000
	for _, builder := range []string{"pyramid", "streamer"} {
		t.Run("built through a "+builder, func(t *testing.T) {
			t.Parallel()
			l := newLandscape(t)
			stone := must(l.Load(t.Context(), coord{Y: -4})).At(0, 0, 0)
			if builder == "pyramid" {
				l.play(t, false, func(p *lod.Pyramid[*voxel.Chunk]) {
					id := must(p.Add(here))
					rest(t, p)
					buildTower(t, p.Edit, stone)
					ok(t, p.Set(id, far))
					rest(t, p)
					wantTower(t, p, 6, stone)
				})
			} else {
				db, tracker := must(store.Open(l.path, streaming.Grid{}, l.ID())), must(streaming.NewTracker(streaming.Grid{}))
				s := must(streaming.NewStreamer(tracker, streaming.Config[*voxel.Chunk]{Source: l, Budget: 1000, Store: db, Codec: voxel.Codec{}}))
				must(tracker.Add(here))
				tracker.Update()
				s.Tick()
				buildTower(t, s.Edit, stone)
				ok(t, s.Close())
				ok(t, db.Close())
			}
			l.play(t, true, func(p *lod.Pyramid[*voxel.Chunk]) {
				id := must(p.Add(far))
				rest(t, p)
				wantTower(t, p, 6, stone)
				ok(t, p.Set(id, here))
				rest(t, p)
				wantTower(t, p, 0, stone)
			})
		})
	}
}

// BenchmarkFoldedCity loads the level-6 chunk that holds 1,024 edited terrain chunks, just
// after a start. The baseline has no Cache; the product has one that an earlier run filled.
func BenchmarkFoldedCity(b *testing.B) {
	l := newLandscape(b)
	var batch []streaming.Record
	for c := range (streaming.Box{Max: coord{X: 31, Z: 31}}).All() {
		c.Y = int32(l.Height(32*int64(c.X), 32*int64(c.Z)) >> 5)
		chunk := must(l.Load(b.Context(), c))
		chunk.Set(1, 31, 1, 1)
		batch = append(batch, streaming.Record{Pos: c, Data: must(voxel.Codec{}.Encode(chunk))})
	}
	db := must(store.Open(l.path, streaming.Grid{}, l.ID()))
	ok(b, db.Save(b.Context(), batch))
	ok(b, db.Close())
	start := func(cached bool) (ms float64) {
		l.play(b, cached, func(p *lod.Pyramid[*voxel.Chunk]) {
			began := time.Now()
			must(p.Add(loader{Pos: vec{X: 2000, Y: 2000, Z: 2000}}))
			rest(b, p)
			ms = time.Since(began).Seconds() * 1000
		})
		return ms
	}
	b.ReportMetric(start(true), "first-ms")
	var baseline, product, ratio []float64
	for range 5 {
		without, with := start(false), start(true)
		baseline, product, ratio = append(baseline, without), append(product, with), append(ratio, without/with)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(bench.Median(baseline), "baseline-ms")
	b.ReportMetric(bench.Median(product), "ms")
	b.ReportMetric(bench.Median(ratio), "x-faster")
}
