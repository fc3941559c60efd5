package lod_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/store"
)

func wantError(t *testing.T, err, kind error, part string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %v with %q", err, kind, part)
	}
}

func panicOf(f func()) (text string) {
	defer func() {
		if r := recover(); r != nil {
			text = fmt.Sprint(r)
		}
	}()
	f()
	return ""
}

func TestABadConfigIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	type config = lod.Config[*plot]
	saved := new(store.Memory)
	for part, c := range map[string]config{
		"Levels is 17":    {Levels: 17},
		"Budget is -1":    {Budget: -1},
		"Workers is 5000": {Workers: 5000},
		"TimeBudget":      {TimeBudget: -1},
		"chunk size":      {Grid: streaming.Grid{ChunkSize: vec{X: math.MaxFloat64}}, Levels: 2},
		"hold no chunk":   {Grid: streaming.Grid{Bounds: &streaming.Box{Min: coord{X: 1}}}},
		"distance weight": {Weights: streaming.PriorityWeights{Distance: -1}},
		"needs a Store":   {Cache: saved},
		"must be apart":   {Store: saved, Cache: saved, Codec: plotCodec{}},
		"needs a Codec":   {Store: saved},
		"needs a Fold":    {Store: saved, Codec: plotCodec{}, Levels: 2},
		"the List method": {Store: struct{ streaming.Store }{saved}, Codec: plotCodec{}, Levels: 2, Fold: foldPlot},
	} {
		c.Source = lod.SourceFunc[*plot](newPlot)
		_, err := lod.New(c)
		wantError(t, err, streaming.ErrInvalid, part)
	}
	_, err := lod.New(config{})
	wantError(t, err, streaming.ErrInvalid, "Source is nil")
}

func TestABadCallIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	p := must(lod.New(lod.Config[*plot]{Levels: 7, Budget: 1000, Source: lod.SourceFunc[*plot](newPlot)}))
	gone, id := must(p.Add(loader{})), must(p.Add(loader{}))
	ok(t, p.Remove(gone))
	rest(t, p)
	add := func(l loader) error { _, err := p.Add(l); return err }
	wantError(t, add(loader{Radius: 53}), streaming.ErrLimit, "in 7 levels")
	wantError(t, add(loader{UnloadRadius: math.MaxInt}), streaming.ErrLimit, "radius")
	wantError(t, p.Set(id, loader{PreloadRadius: 100}), streaming.ErrLimit, "radius 101")
	wantError(t, p.Set(id, loader{Pos: vec{X: math.NaN()}}), streaming.ErrInvalid, "not finite")
	wantError(t, p.Move(id, vec{X: 1e12}), streaming.ErrLimit, "int32")
	wantError(t, p.Look(id, streaming.View{FOV: 180}), streaming.ErrInvalid, "field of view")
	for _, err := range []error{p.Move(gone, vec{}), p.Look(gone, streaming.View{}), p.Set(gone, loader{}), p.Remove(gone), p.SetViewer(0)} {
		wantError(t, err, streaming.ErrUnknownLoader, "removed or never added")
	}
	wantError(t, p.SetBudget(0), streaming.ErrInvalid, "budget of 0")
	wantError(t, p.SetWeights(streaming.PriorityWeights{LOD: -1}), streaming.ErrInvalid, "lod weight")
	wantError(t, p.Edit(coord{}, nil), streaming.ErrInvalid, "function is nil")
	wantError(t, p.Edit(coord{}, func(**plot) {}), streaming.ErrInvalid, "Fold is nil")
	if last := p.Tick(); len(last.Shown)+len(last.Hidden)+last.Stats.Events+last.Stats.Unsaved > 0 {
		t.Errorf("the next tick is %+v", last)
	}
	wantWhy(t, p.Explain(lod.Key{Level: 255}), "the coarsest level is 6")
	wantWhy(t, p.Explain(keyOf(6, cell{math.MaxInt32})), "outside the grid")
	if text := panicOf(func() { p.Level(7) }); !strings.Contains(text, "no level 7") {
		t.Errorf("Level(7) gives %q", text)
	}

	ok(t, p.Close())
	wantError(t, add(loader{}), streaming.ErrClosed, "")
	wantError(t, p.Edit(coord{}, func(**plot) {}), streaming.ErrClosed, "edit chunk")
	if last := p.Tick(); len(last.Grids) != 7 || !last.Grids[0].Box.Empty() || lod.Families(p) > 0 {
		t.Errorf("after Close a tick is %+v", last)
	}
}

func TestAZeroPyramidNamesItsConstructor(t *testing.T) {
	t.Parallel()
	var p lod.Pyramid[int]
	for _, use := range []func(){func() { p.Tick() }, func() { p.Get(lod.Key{}) }, func() { _ = p.Close() }, func() { new(lod.Level[int]).Tracker() }} {
		if text := panicOf(use); !strings.Contains(text, "lod.New") {
			t.Errorf("got %q", text)
		}
	}
}

// hooked is a mirror that first runs a function of the test's when a chunk is shown.
type hooked struct {
	*mirror
	onShow func(lod.Key)
}

func (h *hooked) Show(slot int, k lod.Key) {
	h.onShow(k)
	h.mirror.Show(slot, k)
}

func TestASinkThatPanicsOnceLosesNothing(t *testing.T) {
	t.Parallel()
	shows := 0
	sink := &hooked{newMirror(), func(lod.Key) {
		if shows++; shows == 5 {
			panic("out of video memory")
		}
	}}
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 3, Budget: 1000, Sink: sink})
	r.add(loader{Radius: 2})
	if text := panicOf(func() { r.Tick() }); text == "" {
		t.Fatal("the panic did not reach the caller")
	}
	if last := r.Tick(); sink.err != nil || len(last.Shown) < 5 || len(last.Shown) != len(sink.shown) {
		t.Errorf("the result shows %d chunks and the sink %d; %v", len(last.Shown), len(sink.shown), sink.err)
	}
}

func TestASinkMayReadAndEditButNotTickOrClose(t *testing.T) {
	t.Parallel()
	sink := &hooked{mirror: newMirror()}
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 2, Budget: 1000, Sink: sink})
	sink.onShow = func(k lod.Key) {
		if k != (lod.Key{}) {
			return
		}
		ok(t, r.Edit(k.Pos, func(**plot) { r.mark(coord{X: 1}, 3) })) // one edit inside another
		wantError(t, r.Close(), streaming.ErrInvalid, "inside Tick")
		if text := panicOf(func() { r.Tick() }); !strings.Contains(text, "inside Tick") || !r.IsShown(k) {
			t.Errorf("Tick gives %q", text)
		}
	}
	r.add(loader{Radius: 2})
	if r.ticks(2); sink.marks[keyOf(1, cell{})][coord{X: 1}] != 3 {
		t.Error("the sink's edit did not reach level 1")
	}
}

func TestAPanicInAnEditOrAFoldLosesNoEdit(t *testing.T) {
	t.Parallel()
	panics := 2
	r := newRig(t, lod.Config[*plot]{Grid: columns, Levels: 2, Budget: 1000, Fold: func(parent **plot, child *plot, k lod.Key) {
		if panics--; panics >= 0 {
			panic("a bad fold")
		}
		foldPlot(parent, child, k)
	}})
	r.add(loader{Radius: 2})
	r.rest()
	panicOf(func() {
		_ = r.Edit(coord{}, func(p **plot) { (*p).marks[coord{}] = 8; panic("a bad edit") })
	})
	if last := r.Tick(); len(last.Failed) != 1 || !strings.Contains(last.Failed[0].Err.Error(), "a bad fold") || last.Stats.Unsaved != 1 {
		t.Errorf("the tick is %+v", last)
	}
	if r.ticks(8); r.sink.marks[keyOf(1, cell{})][coord{}] != 8 {
		t.Error(r.Explain(keyOf(1, cell{})))
	}
}
