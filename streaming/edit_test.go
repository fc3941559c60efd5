package streaming_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
		r.frame() // after which it is plain that the source is no longer quick
		r.frame()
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
