package streaming_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	. "github.com/chunkstream/chunkstream/streaming"
)

var errSource = errors.New("the source is down")

// content says which call of the source made it.
type content struct {
	Pos   Coord
	Call  int
	Edits int
}

// call is a load that waits for the test to end it.
type call struct {
	ctx context.Context
	pos Coord
	end chan error
}

// testSource records its calls. While manual, each waits to be ended, even when cancelled.
type testSource struct {
	mu      sync.Mutex
	manual  bool
	fail    func(Coord) error
	calls   []call
	waiting []call
}

func (s *testSource) Load(ctx context.Context, c Coord) (content, error) {
	s.mu.Lock()
	this, n, manual, fail := call{ctx, c, make(chan error, 1)}, len(s.calls), s.manual, s.fail
	s.calls = append(s.calls, this)
	if manual {
		s.waiting = append(s.waiting, this)
	}
	s.mu.Unlock()
	var err error
	if manual {
		err = <-this.end
	} else if fail != nil {
		err = fail(c)
	}
	return content{Pos: c, Call: n}, err
}

// end ends one waiting call, chosen the same way on every run.
func (s *testSource) end(i int, err error) {
	synctest.Wait()
	s.mu.Lock()
	if len(s.waiting) > 0 {
		slices.SortStableFunc(s.waiting, func(a, b call) int { return compareCoords(a.pos, b.pos) })
		i %= len(s.waiting)
		s.waiting[i].end <- err
		s.waiting = slices.Delete(s.waiting, i, i+1)
	}
	s.mu.Unlock()
	synctest.Wait()
}

// release ends every waiting call, and lets later ones through.
func (s *testSource) release() {
	s.mu.Lock()
	s.manual = false
	for _, c := range s.waiting {
		c.end <- nil
	}
	s.waiting = nil
	s.mu.Unlock()
	synctest.Wait()
}

func compareCoords(a, b Coord) int {
	return slices.Compare([]int32{a.X, a.Y, a.Z}, []int32{b.X, b.Y, b.Z})
}

type sinkCall struct {
	Put  bool
	Slot int
	Pos  Coord
	Data content
}

// testSink mirrors the slots, and panics if it is told something impossible.
type testSink struct {
	log    []sinkCall
	slots  map[int]Coord
	slotOf map[Coord]int
	data   map[Coord]content
}

func newSink() *testSink {
	return &testSink{slots: map[int]Coord{}, slotOf: map[Coord]int{}, data: map[Coord]content{}}
}

func (s *testSink) Put(slot int, c Coord, data content) {
	holder, taken := s.slots[slot]
	_, resident := s.slotOf[c]
	assert(taken == resident && (!taken || holder == c), "Put(%d, %v) while the slot holds %v: %v", slot, c, holder, taken)
	assert(data.Pos == c, "Put of %v has the content of %v", c, data.Pos)
	s.slots[slot], s.slotOf[c], s.data[c] = c, slot, data
	s.log = append(s.log, sinkCall{true, slot, c, data})
}

func (s *testSink) Drop(slot int, c Coord) {
	holder, taken := s.slots[slot]
	assert(taken && holder == c, "Drop(%d, %v) while the slot holds %v: %v", slot, c, holder, taken)
	delete(s.slots, slot)
	delete(s.slotOf, c)
	delete(s.data, c)
	s.log = append(s.log, sinkCall{Slot: slot, Pos: c})
}

func (s *testSink) has(c Coord) bool { _, resident := s.slotOf[c]; return resident }

// rig is one loader and a streamer, in a bubble where goroutines can be waited for.
type rig struct {
	*Streamer[content]
	t       *testing.T
	tracker *Tracker
	id      LoaderID
	source  *testSource
	sink    *testSink
	changes []Change
}

func withRig(t *testing.T, l Loader, c Config[content], test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, tracker: must(NewTracker(Grid{})), source: &testSource{}, sink: newSink()}
		r.id = must(r.tracker.Add(l))
		c.Source, c.Sink = r.source, r.sink
		r.Streamer = must(NewStreamer(r.tracker, c))
		defer func() { r.source.release(); _ = r.Close() }()
		test(t, r)
	})
}

func (r *rig) frame() TickStats {
	r.tracker.Update()
	tick := r.Tick()
	r.changes = append(r.changes, tick.Changes...)
	synctest.Wait()
	return tick.Stats
}

// settle runs frames until nothing is loading.
func (r *rig) settle() TickStats {
	r.t.Helper()
	for range 100_000 {
		if st := r.frame(); st.LoadedThisTick == 0 && st.InFlight == 0 {
			return st
		}
	}
	r.t.Fatal("the streamer never settles")
	return TickStats{}
}

func (r *rig) moveTo(c Coord) { ok(r.t, r.tracker.Move(r.id, mid(c))) }

// forget clears the records of changes and sink calls.
func (r *rig) forget() { r.changes, r.sink.log = nil, nil }

func (r *rig) puts() []Coord { return r.sink.puts() }

func (s *testSink) puts() (list []Coord) {
	for _, call := range s.log {
		if call.Put {
			list = append(list, call.Pos)
		}
	}
	return list
}

func (r *rig) drops() int { return len(r.sink.log) - len(r.puts()) }

func (r *rig) changed(kind ChangeKind) (list []Coord) {
	for _, c := range r.changes {
		if c.Kind == kind {
			list = append(list, c.Pos)
		}
	}
	return list
}

func (r *rig) wantResident(box Box) {
	r.t.Helper()
	for c := range box.All() {
		if _, resident := r.Get(c); !resident {
			r.t.Fatal(r.Explain(c))
		}
	}
}

func (r *rig) wantState(st TickStats, state StreamState, reason StallReason) {
	r.t.Helper()
	equal(r.t, "state", fmt.Sprint(st.State, st.Reason), fmt.Sprint(state, reason))
}

// line is a straight Curve.
type line struct {
	from, to Vec3
	progress float64
}

func (l *line) At(t float64) Vec3 { return l.from.Add(l.to.Sub(l.from).Scale(t)) }
func (l *line) Progress() float64 { return l.progress }
