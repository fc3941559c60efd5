package lod_test

import (
	"math"
	"testing"

	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

func TestALevelListsJustTheChunksThatExplainKnows(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 3, Budget: 20})
	r.fail = failing(keyOf(1, cell{3, 0, 0}), errSource)
	id := r.add(loader{Radius: 2, PreloadRadius: 4, UnloadRadius: 6})
	r.ticks(30)
	ok(t, r.Move(id, vec{X: 16 * 6}))
	r.Tick()
	everywhere := streaming.Box{Min: coord{X: math.MinInt32, Z: math.MinInt32}, Max: coord{X: math.MaxInt32, Z: math.MaxInt32}}
	seen, resident := map[string]bool{}, 0
	for n := range r.Levels() {
		level, listed := r.Level(n), map[coord]streaming.ChunkInfo{}
		for info := range level.Chunks(everywhere) {
			listed[info.Pos] = info
		}
		for c := range (streaming.Box{Min: coord{X: -15, Z: -15}, Max: coord{X: 15, Z: 15}}).All() {
			e, found := level.Explain(c), 0
			for range level.Chunks(streaming.Box{Min: c, Max: c}) {
				found++
			}
			info, isListed := listed[c]
			_, has := level.Get(c)
			if isListed != (found == 1) || isListed != (e.Residency != streaming.Absent) || isListed && info != e.ChunkInfo || has != (e.Slot >= 0) {
				t.Fatalf("Chunks gives %+v, and Explain %v", info, e)
			}
			if seen[e.Residency.String()], seen[e.Class.String()] = true, true; has {
				resident++
			}
		}
	}
	for _, word := range []string{"absent", "queued", "resident", "failed", "near", "visible", "preload", "trailing", "unwanted"} {
		if !seen[word] {
			t.Errorf("no chunk is %s", word)
		}
	}
	if resident != r.LastTick().Stats.TotalLoaded {
		t.Errorf("%d chunks are resident; the stats are %+v", resident, r.LastTick().Stats)
	}
}

func TestTheDebugMapShowsALevel(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 3, Budget: 1000})
	id := r.add(loader{Pos: vec{X: 16 * 21}, Radius: 2})
	r.rest()
	var m debugmap.MapSnapshot
	m.Capture(r.Level(2), debugmap.Query{})
	loaded := 0
	for _, mark := range m.Marks {
		if mark == debugmap.Loaded {
			loaded++
		}
	}
	if m.Followed != id || m.Center != [3]int32{5, 0, 0} || loaded != 25 || len(m.Hidden) != 9 {
		t.Errorf("the map follows %v at %v, with %d chunks of which %d are hidden", m.Followed, m.Center, loaded, len(m.Hidden))
	}
}
