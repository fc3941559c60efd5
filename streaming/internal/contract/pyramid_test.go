package contract

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// horizon is a place that a view of radius 2 at home has only at level 2.
var horizon = at(10, 1)

func (r *rig) wantOnHorizon(n int) {
	r.Helper()
	k, shown := r.pyramid().ShownAt(horizon)
	got := r.sink.plots[k].mark(horizon)
	r.want(shown && k.Level == 2 && got == n, "want %d; %v shows %d: %s", n, k, got, r.explain(k))
}

func TestInvalidateAtLevel0ReachesTheHorizon(t *testing.T) {
	each(t, pyramids, func(r *rig) {
		r.begin(config{})
		for n := range 2 { // a record that the listing lacked, and then a newer one
			r.overwrite(horizon, 7+n)
			r.rest()
			r.wantOnHorizon(7 + n)
		}
		r.disk.deleted.Store(horizon, true)
		r.invalidate(base(horizon))
		r.rest()
		r.wantOnHorizon(0)
	})
}

func TestInvalidateDuringTheLoadOfAnAncestorIsNotLost(t *testing.T) {
	each(t, []kind{{3, 4}}, func(r *rig) {
		r.disk.put(horizon, 1)
		r.disk.loading.set(only(horizon, takes[coord](3*frameTime)))
		r.start(config{})
		r.join(home, 2)
		for n := range 10 {
			r.frame()
			r.overwrite(horizon, 2+n)
		}
		r.rest()
		r.wantOnHorizon(11)
	})
}

func TestAnEditReachesAnAncestorThatIsBuiltAndNotYetTakenIn(t *testing.T) {
	each(t, []kind{{3, 4}}, func(r *rig) {
		r.start(config{})
		g := make(gate)
		r.source.during.set(only(base(home).Parent(), waitsAt[key](g)))
		r.join(home, 2)
		r.frames(5)
		r.letOne(g)
		close(g)
		r.edit(home)
		r.rest()
		r.wantEverywhere(home, 1)
	})
}

func TestAnEditFromAFetchReachesTheHorizon(t *testing.T) {
	each(t, pyramids, func(r *rig) {
		r.begin(config{})
		r.holdSaves()
		r.within(r.loadTicks(), "the fetch", r.Fetch(horizon, func(plot, error) { r.edit(horizon) }).Done)
		r.rest()
		r.wantOnHorizon(1)
	})
}

func TestInvalidateAboveLevel0LoadsThatChunkAgainAndKeepsItsEdits(t *testing.T) {
	each(t, pyramids, func(r *rig) {
		r.begin(config{})
		r.edit(home)
		r.frame()
		k := base(home).Parent()
		r.source.change(k)
		r.invalidate(k)
		r.invalidate(key{Level: 3})
		r.invalidate(key{Level: 255})
		r.rest()
		asked := r.source.calls()
		r.want(r.sink.plots[k].n == 1 && occurrences(asked, k) == len(asked), "%v has %d, after loads of %v", k, r.sink.plots[k].n, asked)
		r.wantEverywhere(home, 1)

		r.invalidate(k)
		r.edit(beside) // level 0 is not stale
		r.rest()
		r.wantEverywhere(home, 1)
		r.wantEverywhere(beside, 1)
	})
}

// bare makes a pyramid such as a client has.
func bare(c *lod.Config[plot]) { c.Fold, c.Store, c.Codec = nil, nil, nil }

func TestWithoutAFoldInvalidateLoadsOneChunk(t *testing.T) {
	each(t, pyramids, func(r *rig) {
		r.start(config{}, bare)
		r.join(home, 2)
		r.rest()
		for level := range uint8(r.levels) {
			k := base(home).Ancestor(level)
			r.source.calls()
			r.source.change(k)
			r.invalidate(k)
			r.frames(r.loadTicks())
			r.want(r.sink.plots[k].n == 1, "%s", r.explain(k))
			r.rest()
			asked := r.source.calls()
			r.want(slices.Equal(asked, []key{k}), "Invalidate(%v) loaded %v", k, asked)
		}
	})
}

func TestAPyramidsOutboxGivesJustWhatTheClientsPyramidNeeds(t *testing.T) {
	for _, l := range []loader{
		{}, {Radius: 1}, {Radius: 3}, {Radius: 2, UnloadRadius: 4}, {Radius: 2, PreloadRadius: 3}, {Radius: 4, Cap: coord{X: 1}},
		{Radius: 5, Round: true}, {Radius: 3, UnloadRadius: 4, Round: true},
	} {
		t.Run(fmt.Sprint(l.Radius, l.PreloadRadius, l.UnloadRadius), func(t *testing.T) {
			each(t, []kind{{1, 0}, {4, 0}}, func(r *rig) {
				r.start(config{})
				r.join(home, 8) // the server has more than this client may get
				id := must(r.Add(l))
				c := r.connect(id)
				for _, place := range []coord{home, beside, at(2, -1), at(-9, 5), far} {
					r.moveTo(id, place)
					r.rest()
					c.pull()

					own, needs := newRig(r.T, r.kind), l
					own.start(config{}, bare)
					needs.Pos, needs.PreloadRadius = columns.Center(place), 0
					must(own.Add(needs))
					own.rest()
					for k := range own.sink.plots {
						r.want(c.Has(k), "at %v the client was not sent %v", place, k)
					}
					if first := place == home || place == far; first || l.UnloadRadius+l.PreloadRadius == 0 {
						r.want(len(c.plots) == len(own.sink.plots), "at %v the client has %d chunks, and needs %d", place, len(c.plots), len(own.sink.plots))
					}
				}
			})
		})
	}
}

// underfoot reports whether k or a sibling holds some of the 3×3 around c.
func underfoot(k key, c coord, levels int) bool {
	parent := min(k.Level+1, uint8(levels-1))
	for near := range around(c, 1).All() {
		if base(near).Ancestor(parent) == k.Ancestor(parent) {
			return true
		}
	}
	return false
}

func TestAPyramidsOutboxGivesTheGroundAndThenCoarseBeforeFine(t *testing.T) {
	each(t, []kind{{5, 0}, {5, 4}}, func(r *rig) {
		r.start(config{})
		place := at(21, -6)
		id := r.join(place, 4)
		r.rest()
		keys := keysOf(r.connect(id).pull(), streaming.Entered)
		r.want(keys[0] == base(place), "the first delivery is %v", keys[0])
		rest := keys[slices.IndexFunc(keys, func(k key) bool { return !underfoot(k, place, r.levels) }):]
		for i, k := range rest {
			r.want(!underfoot(k, place, r.levels), "%v is underfoot, and comes after %v", k, rest[0])
			r.want(i == 0 || k.Level <= rest[i-1].Level, "%v comes after a finer chunk", k)
		}
	})
}

// The edit is never saved. So a cached chunk that holds it, under the digest of the saved
// edits, would show after a restart what the store does not have.
func TestAnEditThatRacesTheBuildingOfACoarseChunkStaysOutOfTheCache(t *testing.T) {
	each(t, []kind{{5, 4}}, func(r *rig) {
		town, cache, g := square(home, 8), &disk{}, make(gate)
		withCache := func(c *lod.Config[plot]) { c.Cache = cache }
		want := map[coord]int{}
		for c := range town.All() {
			r.disk.put(c, 1)
			want[c] = 1
		}
		r.source.during.set(func(ctx context.Context, k key) error {
			if k.Level >= 3 && k.Pos == home {
				return waitsAt[key](g)(ctx, k)
			}
			return nil
		})
		r.disk.saving.set(always[[]coord](errDisk))
		r.start(config{}, withCache)
		r.join(at(3, 3), 2)
		r.frames(10)
		r.edit(at(3, 3))
		close(g)
		r.rest()
		r.wantEverywhere(at(3, 3), 2)

		r.start(config{}, withCache) // as after a crash
		r.join(at(3, 3), 2)
		r.rest()
		for _, k := range []key{{Level: 3}, {Level: 4}} {
			r.want(maps.Equal(r.sink.plots[k].below, want), "%v has %v", k, r.sink.plots[k].below)
		}
		r.want(cache.records.Len() > 0, "the cache is not in use")
	})
}

func TestInvalidateOutdatesTheCache(t *testing.T) {
	each(t, []kind{{5, 0}, {5, 4}}, func(r *rig) {
		for c := range square(home, 8).All() {
			r.disk.put(c, 1)
		}
		r.start(config{}, func(c *lod.Config[plot]) { c.Cache = &disk{} })
		id, top := r.join(at(-32, 0), 2), key{Level: 4}
		r.rest()
		r.overwrite(beside, 7)
		r.rest()
		r.want(r.sink.plots[top].mark(beside) == 7, "in view: %s", r.explain(top))
		r.moveTo(id, far)
		r.rest()
		r.overwrite(beside, 8)
		r.moveTo(id, at(-32, 0))
		r.rest()
		r.want(r.sink.plots[top].mark(beside) == 8, "on returning: %s", r.explain(top))
	})
}
