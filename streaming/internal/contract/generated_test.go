package contract

import (
	"fmt"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
)

// square returns a box of side × side chunks.
func square(corner coord, side int32) streaming.Box {
	return streaming.Box{Min: corner, Max: at(corner.X+side-1, corner.Z+side-1)}
}

func TestPregenerateStoresAllOrFailsWhenCanEditRefusesForATick(t *testing.T) {
	for refusedTick := range 4 {
		t.Run(fmt.Sprint(refusedTick), func(t *testing.T) {
			each(t, streamers, func(r *rig) {
				var veto error
				r.start(config{CanEdit: func(coord) error { return veto }})
				request := must(r.streamer().Pregenerate(square(home, 16)))
				r.frames(refusedTick)
				veto = errVeto
				r.frame()
				veto = nil
				r.within(100, "the request", request.Done)
				if stored := r.disk.records.Len(); stored < 256 {
					r.want(request.Err() != nil, "success, with %d of 256 stored", stored)
					r.wantErr(request.Err(), errVeto)
				}
			})
		})
	}
}

func TestABoxThatTheStoreHalfRefusesFailsAndHoldsUpNoOther(t *testing.T) {
	for maxUnsaved, side := range map[int]int32{64: 16, 4096: 48} {
		t.Run(fmt.Sprint(side), func(t *testing.T) {
			each(t, streamers, func(r *rig) {
				r.start(config{MaxUnsaved: maxUnsaved})
				bad, good := square(home, side), square(far, 16)
				r.disk.saving.set(refuses(func(c coord) bool { return bad.Contains(c) && c.X%2 == 0 }, streaming.ErrRefused))
				first, second := must(r.streamer().Pregenerate(bad)), must(r.streamer().Pregenerate(good))
				r.within(300, "both requests", func() bool { return first.Done() && second.Done() })
				r.wantErr(first.Err(), streaming.ErrRefused)
				r.ok(second.Err())
				for c := range good.All() {
					r.wantSaved(c, 0)
				}
				r.within(10, "a player's view", r.ready(r.join(at(-far.X, 0), 2)))
			})
		})
	}
}

func TestPregenerateSkipsWhatIsStoredAndReplacesNoEdit(t *testing.T) {
	for _, indexed := range []bool{false, true} {
		t.Run(fmt.Sprintf("indexed_%v", indexed), func(t *testing.T) {
			each(t, streamers, func(r *rig) {
				c := config{}
				if indexed {
					c.Store = &indexedDisk{disk: r.disk}
				}
				r.begin(c)
				r.disk.put(at(7, 7), 7)
				r.edit(home)
				request := must(r.streamer().Pregenerate(around(home, 8)))
				r.frame()
				r.edit(beside)
				r.within(50, "the request", request.Done)
				r.ok(request.Err())
				r.want(r.disk.records.Len() == 17*17, "%d of 289 are stored", r.disk.records.Len())
				r.want(occurrences(r.source.calls(), base(at(7, 7))) == 0, "a stored chunk was generated")
				r.ok(r.Close())
				r.wantSaved(home, 1)
				r.wantSaved(beside, 1)
				r.wantSaved(at(7, 7), 7)
			})
		})
	}
}

func TestFetchesPileUpNoGeneratedChunksWhileTheDiskIsFull(t *testing.T) {
	each(t, streamers, func(r *rig) {
		const maxUnsaved = 64
		r.start(config{SaveGenerated: true, MaxUnsaved: maxUnsaved})
		r.disk.saving.set(always[[]coord](errDisk))
		var answers []*answer
		for x := range int32(200) {
			for z := range int32(10) {
				answers = append(answers, r.fetch(at(x, z)))
			}
			r.want(r.frame().Unsaved <= 2*maxUnsaved, "at tick %d: %+v", x, r.last.Stats)
		}
		r.disk.saving.set(nil)
		for _, a := range answers {
			r.within(1000, "every answer", a.Done)
		}
	})
}

func TestEachOfTwoBoxesThatShareARefusedChunkFails(t *testing.T) {
	each(t, streamers, func(r *rig) {
		r.start(config{})
		r.disk.saving.set(refuses(func(c coord) bool { return c == beside }, streaming.ErrRefused))
		requests := []*streaming.Request{must(r.streamer().Pregenerate(square(home, 4))), must(r.streamer().Pregenerate(square(home, 2)))}
		for _, request := range requests {
			r.within(20, "the request", request.Done)
			r.wantErr(request.Err(), streaming.ErrRefused)
		}
	})
}

func TestPregenerateStoresAChunkThatIsInvalidatedBeforeItsSaveOrFails(t *testing.T) {
	each(t, streamers, func(r *rig) {
		r.start(config{})
		g := r.holdSaves()
		must(r.streamer().Pregenerate(square(far, 1))) // keeps the saver busy
		r.frames(4)
		request := must(r.streamer().Pregenerate(square(home, 2)))
		r.frames(4)
		r.invalidate(base(beside)) // as after a deletion
		close(g)
		r.within(20, "the request", request.Done)
		r.want(request.Err() != nil || r.disk.mark(beside) == 0, "success, and the chunk is not stored")
	})
}

func TestAGeneratedChunkIsNotSavedOverANewerRecord(t *testing.T) {
	each(t, streamers, func(r *rig) {
		r.start(config{SaveGenerated: true})
		r.join(home, 1)
		r.frames(r.loadTicks())
		r.overwrite(home, 7)
		r.ok(r.Flush(r.Context()))
		r.wantSaved(home, 7)
		r.wantSaved(beside, 0)
	})
}

func TestAGeneratedChunkThatArrivesStaleIsNotSaved(t *testing.T) {
	each(t, []kind{{0, 4}}, func(r *rig) {
		r.start(config{SaveGenerated: true})
		g := make(gate)
		r.source.during.set(waitsAt[key](g))
		r.sink.told = func(string, key) { r.ok(r.Flush(r.Context())) }
		r.join(home, 0)
		r.frame()
		r.invalidate(base(home))
		r.frame()
		r.overwrite(home, 7) // the second time, so the load is let finish
		r.letOne(g)
		r.within(1, "the stale content", r.shows(home, 0))
		r.rest()
		r.wantSaved(home, 7)
		r.wantEverywhere(home, 7)
	})
}
