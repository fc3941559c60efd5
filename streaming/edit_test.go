package streaming_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/chunkstream/chunkstream/streaming"
)

var errDisk = errors.New("no space left on device")

// testStore is a Store whose saves can be failed or held up.
type testStore struct {
	mu      sync.Mutex
	records map[Coord][]byte
	refuse  func(Coord) bool
	gate    chan struct{} // if not nil, each Save waits for a value or its closing

	err              error // of a refusal, in place of errDisk
	refuseEmpty      bool
	delay            time.Duration // of each Save
	saves, cancelled int
	saved            func(batch []Record) // hears of each batch, under the lock
}

func (s *testStore) Load(_ context.Context, c Coord) ([]byte, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, found := s.records[c]
	return slices.Clone(data), found, nil
}

func (s *testStore) Save(ctx context.Context, batch []Record) error {
	s.mu.Lock()
	gate, delay := s.gate, s.delay
	s.saves++
	s.mu.Unlock()
	if gate != nil {
		<-gate
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		s.cancelled++
		return ctx.Err()
	}
	if s.refuseEmpty || s.refuse != nil && slices.ContainsFunc(batch, func(r Record) bool { return s.refuse(r.Pos) }) {
		return cmp.Or(s.err, errDisk)
	}
	if s.saved != nil {
		s.saved(batch)
	}
	if s.records == nil {
		s.records = map[Coord][]byte{}
	}
	for _, r := range batch {
		s.records[r.Pos] = slices.Clone(r.Data)
	}
	return nil
}

func (s *testStore) setRefuse(refuse func(Coord) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = refuse
}

// hold makes saves wait, or lets them go on.
func (s *testStore) hold(on bool) {
	s.mu.Lock()
	if on && s.gate == nil {
		s.gate = make(chan struct{})
	} else if !on && s.gate != nil {
		close(s.gate)
		s.gate = nil
	}
	s.mu.Unlock()
	synctest.Wait()
}

// letOneThrough ends the wait of one Save, if one is waiting.
func (s *testStore) letOneThrough() {
	select {
	case s.gate <- struct{}{}:
	default:
	}
}

// edits returns how often each saved chunk was edited.
func (s *testStore) edits() map[Coord]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[Coord]int{}
	for c, data := range s.records {
		all[c] = must((&testCodec{}).Decode(data)).Edits
	}
	return all
}

func everything(Coord) bool { return true }

// testCodec reuses its buffer, as a codec may.
type testCodec struct {
	buf  []byte
	fail func(Coord) bool
}

func (c *testCodec) Encode(v content) ([]byte, error) {
	if c.fail != nil && c.fail(v.Pos) {
		panic("cannot encode")
	}
	c.buf = append(c.buf[:0], must(json.Marshal(v))...)
	return c.buf, nil
}

func (*testCodec) Decode(data []byte) (v content, err error) { return v, json.Unmarshal(data, &v) }

func withStore(t *testing.T, c Config[content], test func(*testing.T, *rig, *testStore)) {
	store := &testStore{}
	c.Store, c.Budget = store, max(c.Budget, 400)
	if c.Codec == nil {
		c.Codec = &testCodec{}
	}
	withRig(t, usual(Coord{}), c, func(t *testing.T, r *rig) {
		defer store.hold(false)
		r.settle()
		test(t, r, store)
	})
}

func (r *rig) edit(chunks ...Coord) {
	for _, c := range chunks {
		ok(r.t, r.Edit(c, func(v *content) { v.Edits++ }))
	}
}

func (r *rig) editsOf(c Coord) int {
	r.t.Helper()
	r.wantResident(Box{Min: c, Max: c})
	v, _ := r.Get(c)
	return v.Edits
}

func firstChunks(n int) []Coord { return slices.Collect(cube(Coord{}, 3).All())[:n] }

func TestAnEditReachesTheSinkOnceOnTheNextTickForFree(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{}, func(t *testing.T, r *rig) {
		wantErr(t, r.Edit(Coord{}, func(*content) {}), ErrNotResident)
		r.frame()
		r.forget()
		r.edit(Coord{}, Coord{})
		equal(t, "loaded", r.frame().LoadedThisTick, 4)
		equal(t, "put", r.sink.log[0], sinkCall{Put: true, Data: content{Edits: 2}})
		equal(t, "edited", r.changed(ChunkEdited), []Coord{{}})
	})
}

func TestEditsAreSavedAtUnloadAtEvictionAndOnTheTimer(t *testing.T) {
	withStore(t, Config[content]{Slots: LRU(343), AutosaveTicks: 50}, func(t *testing.T, r *rig, store *testStore) {
		r.edit(Coord{}, at(-3, 0, 0))
		r.moveTo(at(1, 0, 0))
		r.settle()
		equal(t, "after an eviction", store.edits(), map[Coord]int{at(-3, 0, 0): 1})
		for range 50 {
			r.frame()
		}
		equal(t, "after the timer", store.edits()[Coord{}], 1)
		r.edit(Coord{})
		ok(t, r.tracker.Remove(r.id))
		r.frame()
		equal(t, "after the Unload", store.edits()[Coord{}], 2)
		equal(t, "unsaved", r.frame().Unsaved, 0)
	})
}

func TestAnEditIsThereOnReturningWhileItsSaveIsUnderWay(t *testing.T) {
	withStore(t, Config[content]{Slots: Modular(8, 8, 8), Workers: 2}, func(t *testing.T, r *rig, store *testStore) {
		store.hold(true)
		r.edit(Coord{})
		r.moveTo(at(8, 0, 0))
		r.settle()
		equal(t, "residency", r.Explain(Coord{}).Residency, Held)
		r.moveTo(Coord{})
		r.settle()
		equal(t, "saved so far", len(store.edits()), 0)
		equal(t, "edits", r.editsOf(Coord{}), 1)
	})
}

func TestAnEditDuringASaveIsSavedToo(t *testing.T) {
	withStore(t, Config[content]{AutosaveTicks: 1}, func(t *testing.T, r *rig, store *testStore) {
		store.hold(true)
		r.edit(Coord{})
		r.frame()
		r.edit(Coord{})
		store.hold(false)
		equal(t, "first save", store.edits()[Coord{}], 1)
		ok(t, r.Flush(t.Context()))
		equal(t, "second save", store.edits()[Coord{}], 2)
	})
}

func TestWithNoStoreEditsAreHeldAndNothingStalls(t *testing.T) {
	withRig(t, usual(Coord{}), Config[content]{Slots: Modular(8, 8, 8), MaxUnsaved: 1}, func(t *testing.T, r *rig) {
		r.settle()
		r.edit(firstChunks(343)...)
		for _, x := range []int32{8, 0} {
			r.moveTo(at(x, 0, 0))
			for range 85 {
				r.wantState(r.frame(), Loading, StallNone)
			}
			r.wantState(r.frame(), Idle, StallNone)
		}
		equal(t, "edits", r.editsOf(Coord{}), 1)
	})
}

func TestAFullDiskKeepsEditsAndHoldsBackLoadsUntilThereIsRoom(t *testing.T) {
	withStore(t, Config[content]{MaxUnsaved: 100}, func(t *testing.T, r *rig, store *testStore) {
		store.setRefuse(everything)
		r.edit(firstChunks(100)...)
		wantErr(t, r.Flush(t.Context()), errDisk)
		r.moveTo(at(20, 0, 0))
		st := r.frame()
		r.wantState(st, Stalled, StallSaveQueueFull)
		wantErr(t, st.SaveErr, errDisk)
		equal(t, "unsaved", st.Unsaved, 100)

		store.setRefuse(nil)
		for range 20 {
			st = r.frame()
		}
		r.wantState(st, Idle, StallNone)
		ok(t, st.SaveErr)
		equal(t, "saved and unsaved", [2]int{len(store.edits()), st.Unsaved}, [2]int{100, 0})
	})
}

func TestChunksThatCannotBeSavedHoldBackNoOther(t *testing.T) {
	codec := &testCodec{fail: func(c Coord) bool { return c.X == 3 }}
	withStore(t, Config[content]{Codec: codec}, func(t *testing.T, r *rig, store *testStore) {
		store.setRefuse(func(c Coord) bool { return c.X != 0 })
		r.edit(firstChunks(343)...)
		err := r.Close()
		wantErr(t, err, errDisk)
		equal(t, "names the codec's fault", strings.Contains(err.Error(), "cannot encode"), true)
		equal(t, "saved", len(store.edits()), 49)

		store.setRefuse(nil)
		codec.fail = nil
		ok(t, r.Close())
		equal(t, "saved by a second Close", len(store.edits()), 343)
	})
}

func TestACorruptRecordFailsAloneAndIsNotOverwritten(t *testing.T) {
	withStore(t, Config[content]{}, func(t *testing.T, r *rig, store *testStore) {
		bad := at(21, 0, 0)
		store.records = map[Coord][]byte{bad: []byte("{")}
		r.moveTo(at(20, 0, 0))
		equal(t, "pending", r.settle().PendingCount, 1)
		err := r.Explain(bad).Err
		wantErr(t, err, ErrCorrupt)
		equal(t, "names the chunk", strings.Contains(err.Error(), "(21, 0, 0)"), true)
		ok(t, r.Close())
		equal(t, "record", string(store.records[bad]), "{")
	})
}

func TestCloseDropsTheLoadsAndSavesTheEditsEvenIfTheSourceHangs(t *testing.T) {
	withStore(t, Config[content]{Workers: 2, MaxInFlight: 5000}, func(t *testing.T, r *rig, store *testStore) {
		r.source.manual = true
		must(r.tracker.Add(Loader{Pos: mid(at(99, 0, 0)), Radius: 9}))
		equal(t, "in flight", r.frame().InFlight, 5000)
		r.edit(firstChunks(200)...)
		closed := make(chan error)
		go func() { closed <- r.Close() }()
		synctest.Wait()
		equal(t, "saved", len(store.edits()), 200)
		r.source.release()
		ok(t, <-closed)
		equal(t, "source calls", len(r.source.calls), 343+2)
	})
}

func TestFlushGivesUpWithItsContextAndLosesNothing(t *testing.T) {
	withStore(t, Config[content]{}, func(t *testing.T, r *rig, store *testStore) {
		store.hold(true)
		r.edit(Coord{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantErr(t, r.Flush(ctx), context.DeadlineExceeded)
		store.hold(false)
		equal(t, "saved", store.edits()[Coord{}], 1)
	})
}

func runEdits(c Config[content], ops []op) {
	store, want := &testStore{}, map[Coord]int{}
	tracker, id := started(Loader{Radius: 1})
	c.Source, c.Store, c.Codec = &testSource{}, store, &testCodec{}
	c.Budget, c.AutosaveTicks, c.RetryTicks, c.MaxUnsaved = 20, 5, 1, 12
	s, healthy, center := must(NewStreamer(tracker, c)), true, Coord{}
	defer func() { store.hold(false); _ = s.Close() }()
	durable := func(err error) bool {
		assert(err == nil || !healthy, "a healthy store failed: %v", err)
		assert(err != nil || maps.Equal(store.edits(), want), "the store has %v, want %v", store.edits(), want)
		return err == nil
	}
	for _, o := range ops {
		switch kind := o.Kind % 16; {
		case kind < 5:
			c := at(center.X+int32(o.X/3), int32(o.Y/4), 0)
			if s.Edit(c, func(v *content) { v.Edits++ }) == nil {
				want[c]++
			}
		case kind < 9:
			center = at(int32(o.X/2*2), 0, 0)
			noError(tracker.Move(id, mid(center)))
		case kind == 9:
			healthy = o.N%3 == 0
			store.setRefuse([]func(Coord) bool{nil, everything, func(c Coord) bool { return c.X&1 == 0 }}[o.N%3])
		case kind < 12:
			store.hold(o.N%3 != 0)
		case kind < 14:
			store.letOneThrough()
		case kind == 14:
			store.hold(false)
			durable(s.Flush(context.Background()))
		case o.N%2 == 0:
			if store.hold(false); !durable(s.Close()) {
				store.setRefuse(nil)
				healthy = true
				durable(s.Close())
			}
			s = must(NewStreamer(tracker, c))
		}
		synctest.Wait()
		tracker.Update()
		s.Tick()
		synctest.Wait()
		for c := range (Box{Min: at(-5, -1, 0), Max: at(5, 1, 0)}).All() {
			v, resident := s.Get(c)
			assert(!resident || v.Edits == want[c], "chunk %v has %d edits, want %d", c, v.Edits, want[c])
		}
	}
	store.hold(false)
	store.setRefuse(nil)
	healthy = true
	durable(s.Close())
}

func TestNoSequenceOfFaultsShowsAnOldOrMissingEdit(t *testing.T) {
	for name, c := range map[string]Config[content]{
		"no_cache": {Slots: Unbounded(0)}, "LRU": {Slots: LRU(30), Workers: 2}, "modular": {Slots: Modular(2, 3, 3), Workers: 1},
	} {
		t.Run(name, func(t *testing.T) { checkOps(t, 60, func(ops []op) { inBubble(t, func() { runEdits(c, ops) }) }) })
	}
}
