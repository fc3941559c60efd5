package lod_test

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var errDisk = errors.New("the disk is gone")

// disk is a store that counts its calls and fails on demand.
type disk struct {
	store.Memory
	mu                        sync.Mutex
	loadErr, saveErr, listErr error
	loads, saves, lists       int
}

func (d *disk) call(count *int, err *error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	*count++
	return *err
}

func (d *disk) set(field *error, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	*field = err
}

func (d *disk) Load(ctx context.Context, c coord) ([]byte, bool, error) {
	if err := d.call(&d.loads, &d.loadErr); err != nil {
		return nil, false, err
	}
	return d.Memory.Load(ctx, c)
}

func (d *disk) Save(ctx context.Context, batch []streaming.Record) error {
	if err := d.call(&d.saves, &d.saveErr); err != nil {
		return err
	}
	return d.Memory.Save(ctx, batch)
}

func (d *disk) List(ctx context.Context) iter.Seq2[coord, error] {
	if err := d.call(&d.lists, &d.listErr); err != nil {
		return func(yield func(coord, error) bool) { yield(coord{}, err) }
	}
	return d.Memory.List(ctx)
}

// saveMark writes a base chunk straight to a store.
func saveMark(t testing.TB, s streaming.Store, c coord, mark int) {
	t.Helper()
	ok(t, s.Save(t.Context(), markRecord(c, mark)))
}

func markRecord(c coord, mark int) []streaming.Record {
	return []streaming.Record{{Pos: c, Data: must(plotCodec{}.Encode(&plot{lod.Key{Pos: c}, map[coord]int{c: mark}}))}}
}

// afar is where the origin is shown at level 4 with a radius of 2 on columns.
var afar = vec{X: 16 * 40}

func (r *rig) wantMark(c coord, mark, level int) {
	r.t.Helper()
	if gotMark, gotLevel := r.shownMark(c); gotMark != mark || gotLevel != level {
		r.t.Errorf("chunk %v shows the mark %d at level %d, want %d at level %d", c, gotMark, gotLevel, mark, level)
	}
}

func TestAnEditReachesEveryLevelInTheNextTickWithNoLoad(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: lod.MaxLevels, Budget: 1})
	r.add(loader{Radius: 1})
	r.rest()
	r.asked = nil
	c := coord{X: -1, Z: 1}
	r.mark(c, 7)
	last := r.Tick()
	for level := range lod.MaxLevels {
		if k := above(lod.Key{Pos: c}, level); r.sink.marks[k][c] != 7 {
			t.Errorf("%v lacks the edit", k)
		}
	}
	if !slices.Equal(last.Edited, []lod.Key{{Pos: c}}) || last.Stats.State != streaming.Idle || last.Stats.Unsaved != 1 || len(r.asked) > 0 {
		t.Errorf("the tick is %+v, and it loaded %v", last, r.asked)
	}
}

func TestABurstOfEditsIsFoldedOverSeveralTicks(t *testing.T) {
	t.Parallel()
	folds := 0
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 3, Budget: 1, Fold: func(parent **plot, child *plot, k lod.Key) {
		folds++
		foldPlot(parent, child, k)
	}})
	r.add(loader{Radius: 8})
	for c := range r.rest().Grids[0].Box.All() {
		r.mark(c, 1)
	}
	if last := r.Tick(); folds > 16+3 || last.Stats.State != streaming.Loading {
		t.Errorf("the first tick folded %d chunks, and is %v", folds, last.Stats.State)
	}
	if r.rest(); folds != 18*18+9*9 {
		t.Errorf("there were %d folds, want one for each edited chunk and each parent", folds)
	}
}

func TestEditsReachTheHorizonWhenTheLevelsBetweenAreEvictedFirst(t *testing.T) {
	t.Parallel()
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 5, Budget: 1000})
	id := r.add(loader{Radius: 8})
	edited := r.rest().Grids[0].Box
	for c := range edited.All() {
		r.mark(c, 1)
	}
	ok(t, r.SetBudget(1)) // far too little to fold them all before they go
	ok(t, r.Move(id, vec{X: 16 * 100}))
	r.rest()
	for c := range edited.All() {
		r.wantMark(c, 1, 4)
	}
}

func TestAStreamersEditsShowAtEveryLevel(t *testing.T) {
	t.Parallel()
	saved, tracker := new(disk), must(streaming.NewTracker(columns))
	s := must(streaming.NewStreamer(tracker, streaming.Config[*plot]{Source: baseSource, Store: saved, Codec: plotCodec{}}))
	must(tracker.Add(loader{}))
	tracker.Update()
	s.Tick()
	ok(t, s.Edit(coord{}, func(p **plot) { (*p).marks[coord{}] = 5 }))
	ok(t, s.Close())

	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 5, Budget: 100, Store: saved})
	id, saves := r.add(loader{Radius: 2}), saved.saves
	for level := 4; level >= 0; level-- {
		ok(t, r.Move(id, afar.Scale(1/float64(int(1)<<(4-level)))))
		r.rest()
		r.wantMark(coord{}, 5, level)
	}
	if ok(t, r.Close()); saved.lists != 1 || saved.saves != saves {
		t.Errorf("the store was listed %d times and written %d times", saved.lists, saved.saves-saves)
	}
}

func TestAfterACrashEveryLevelShowsWhatTheStoreHas(t *testing.T) {
	t.Parallel()
	saved := new(disk)
	config := lod.Config[*plot]{Grid: columns, Levels: 5, Budget: 100, Store: saved, AutosaveTicks: 1}
	r := newRig(t, config)
	r.add(loader{Radius: 2})
	r.rest()
	r.mark(coord{}, 1)
	ok(t, r.Flush(t.Context()))
	saved.set(&saved.saveErr, errDisk) // from here on, nothing reaches the disk
	r.mark(coord{}, 2)
	r.mark(coord{X: 1}, 3)
	r.ticks(10)

	r = newRig(t, config)
	r.add(loader{Pos: afar, Radius: 2})
	r.rest()
	r.wantMark(coord{}, 1, 4)
	r.wantMark(coord{X: 1}, 0, 4)
}

func TestEditsOutlastAFailingStoreAndAFailedClose(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		saved := &disk{saveErr: errDisk}
		r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 5, Budget: 100, Store: saved})
		id := r.add(loader{Radius: 2})
		r.rest()
		r.mark(coord{}, 9)
		for _, pos := range []vec{{X: 1e6}, afar} { // every level is evicted, and loaded again
			ok(t, r.Move(id, pos))
			r.rest()
			synctest.Wait()
			r.ticks(3)
		}
		r.wantMark(coord{}, 9, 4)
		if e := r.Explain(lod.Key{}); e.Residency != streaming.Held || !e.Unsaved || !errors.Is(e.Err, errDisk) || !errors.Is(r.LastTick().Stats.SaveErr, errDisk) {
			t.Error(e)
		}
		if err := r.Close(); !errors.Is(err, errDisk) || len(r.sink.slots) > 0 {
			t.Fatalf("Close gives %v, and leaves %d chunks in the sink", err, len(r.sink.slots))
		}
		if left := maps.Collect(r.Unsaved()); len(left) != 1 || left[coord{}].marks[coord{}] != 9 {
			t.Errorf("Unsaved yields %v", left)
		}
		saved.set(&saved.saveErr, nil)
		if ok(t, r.Close()); saved.Len() != 1 || len(maps.Collect(r.Unsaved())) > 0 {
			t.Errorf("the store has %d chunks", saved.Len())
		}
	})
}

func TestADamagedRecordFailsItsOwnChunkAndHidesNoLandscape(t *testing.T) {
	t.Parallel()
	saved := new(disk)
	saveMark(t, saved, coord{X: 1}, 4)
	ok(t, saved.Save(t.Context(), []streaming.Record{{Data: []byte("rubbish")}}))
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 5, Budget: 1000, Store: saved})
	id := r.add(loader{Pos: afar, Radius: 2})
	last := r.Tick()
	r.wantMark(coord{X: 1}, 4, 4)
	if len(last.Failed) != 1 || !errors.Is(last.Failed[0].Err, streaming.ErrCorrupt) || last.Stats.State != streaming.Idle {
		t.Fatalf("the tick has the failures %v, and is %v", last.Failed, last.Stats.State)
	}
	wantWhy(t, r.Explain(keyOf(4, cell{})), "it lacks an edit", "the edits in level 0 (0, 0, 0) are left out")

	ok(t, r.Move(id, vec{}))
	r.ticks(3)
	r.wantMark(coord{X: 1}, 4, 1)
	if err := r.Edit(coord{}, func(**plot) {}); !errors.Is(err, streaming.ErrNotResident) {
		t.Errorf("an edit of the damaged chunk gives %v", err)
	}

	saveMark(t, saved, coord{}, 6) // as from a backup
	if st := r.ticks(30).Stats; st.Failed > 0 || r.sink.marks[keyOf(4, cell{})][coord{}] != 6 {
		t.Errorf("%v; %+v", r.Explain(keyOf(4, cell{})), st)
	}
	r.wantMark(coord{}, 6, 0)
}

func TestAPyramidIsNotIdleWhileAShownChunkWaitsForAnEditBelowIt(t *testing.T) {
	t.Parallel()
	saved := new(disk)
	saveMark(t, saved, coord{}, 4)
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 5, Budget: 1000, Store: saved})
	r.fail = func(k lod.Key) error {
		if k == keyOf(2, cell{}) {
			return lod.ErrNotReady
		}
		return nil
	}
	r.add(loader{Pos: afar, Radius: 2})
	if st := r.ticks(5).Stats; st.State != streaming.Loading || st.Failed > 0 || !r.IsShown(keyOf(4, cell{})) {
		t.Fatalf("%v; %+v", r.Explain(keyOf(4, cell{})), st)
	}
	r.fail = nil
	r.rest()
	r.wantMark(coord{}, 4, 4)
}

func TestAFailedListingIsReportedAndTriedAgain(t *testing.T) {
	t.Parallel()
	saved := &disk{listErr: errDisk}
	saveMark(t, saved, coord{}, 4)
	saveMark(t, saved, coord{Y: 3}, 5) // not a column
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 5, Budget: 1000, Store: saved})
	r.add(loader{Pos: afar, Radius: 2})
	if last := r.Tick(); !r.IsShown(lod.Key{Pos: columns.ChunkAt(afar)}) || !errors.Is(last.Failed[0].Err, errDisk) {
		t.Errorf("the failures are %v", last.Failed)
	}
	saved.set(&saved.listErr, nil)
	r.rest()
	r.wantMark(coord{}, 4, 4)
}

// Run with -race: the workers fold the very chunks that are being edited.
func TestWorkersFoldWhileEditsGoOn(t *testing.T) {
	t.Parallel()
	var built atomic.Int32
	p := must(lod.New(lod.Config[*plot]{
		Grid: columns, Levels: 3, Budget: 100, Workers: 4, Fold: foldPlot, Store: new(disk), Codec: plotCodec{}, AutosaveTicks: 3,
		Source: lod.SourceFunc[*plot](func(ctx context.Context, k lod.Key) (*plot, error) {
			if k == keyOf(2, cell{}) {
				built.Add(1)
			}
			return newPlot(ctx, k)
		}),
	}))
	must(p.Add(loader{Radius: 1}))
	edits := 0
	for ; edits < 100 || built.Load() < 10; p.Tick() {
		p.Invalidate(keyOf(2, cell{}))
		if p.Edit(coord{}, func(c **plot) { (*c).marks[coord{}] = edits + 1 }) == nil {
			edits++
		}
		time.Sleep(50 * time.Microsecond)
	}
	for deadline := time.Now().Add(time.Minute); ; p.Tick() {
		if top, resident := p.Get(keyOf(2, cell{})); resident && top.marks[coord{}] == edits {
			break
		}
		if time.Sleep(time.Millisecond); time.Now().After(deadline) {
			t.Fatal(p.Explain(keyOf(2, cell{})))
		}
	}
	ok(t, p.Close())
}
