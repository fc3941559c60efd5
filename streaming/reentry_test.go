package streaming_test

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	. "github.com/chunkstream/chunkstream/streaming"
)

// callbackSink calls back on each Put and Drop.
type callbackSink func(Coord)

func (f callbackSink) Put(_ int, c Coord, _ content) { f(c) }
func (f callbackSink) Drop(_ int, c Coord)           { f(c) }

// runReentrant takes its steps from inside the sink, in the middle of ticks.
func runReentrant(c Config[content], ops []op) {
	store, want := &testStore{}, map[Coord]int{}
	tracker, id := started(Loader{Radius: 1})
	var s *Streamer[content]
	var hint *Request
	next := 0
	step := func(c Coord) {
		if len(ops) == 0 {
			return
		}
		next++
		switch o := ops[next%len(ops)]; (o.Kind + next/len(ops)) % 10 {
		case 0:
			noError(tracker.Move(id, mid(at(int32(o.X/2), 0, 0))))
		case 1:
			hint.Cancel()
			hint, _ = s.PreloadView(Hint{Pos: mid(at(int32(o.X), 0, 0)), Radius: 1, Urgent: o.N%2 == 0})
		case 2:
			store.setRefuse([]func(Coord) bool{nil, everything, everything}[o.N%3])
		case 3:
			_ = s.Flush(context.Background())
		case 4:
			s.Explain(c)
		case 5, 6:
			_ = s.Edit(c, func(v *content) {
				assert(v.Edits == want[c], "chunk %v has %d edits, want %d", c, v.Edits, want[c])
				v.Edits++
				want[c]++
			})
		}
	}
	c.Source, c.Sink, c.Store, c.Codec, c.Budget = &testSource{}, callbackSink(step), store, &testCodec{}, 8
	s = must(NewStreamer(tracker, c))
	defer func() { ops = nil; _ = s.Close() }()
	for range 60 {
		step(Coord{})
		tracker.Update()
		s.Tick()
		synctest.Wait()
	}
	store.setRefuse(nil)
	ops = nil
	noError(s.Close())
	assert(maps.Equal(store.edits(), want), "the store has %v, want %v", store.edits(), want)
}

func TestCallsFromInsideTheSinkLoseNoEdit(t *testing.T) {
	for name, c := range map[string]Config[content]{"LRU": {Slots: LRU(40)}, "modular": {Slots: Modular(5, 3, 3), Workers: 1}} {
		t.Run(name, func(t *testing.T) { checkOps(t, 20, func(ops []op) { inBubble(t, func() { runReentrant(c, ops) }) }) })
	}
}

// panicOf returns the message of a panic in f, or "".
func panicOf(f func()) (message string) {
	defer func() {
		if r := recover(); r != nil {
			message = fmt.Sprint(r)
		}
	}()
	f()
	return ""
}

// faultySink panics at one call, before or after it has done its work.
type faultySink struct {
	*testSink
	left  *int
	after bool
}

func (s faultySink) call(do func()) {
	if *s.left--; *s.left != 0 || s.after {
		do()
	}
	if *s.left == 0 {
		panic("once")
	}
}

func (s faultySink) Put(slot int, c Coord, v content) { s.call(func() { s.testSink.Put(slot, c, v) }) }
func (s faultySink) Drop(slot int, c Coord)           { s.call(func() { s.testSink.Drop(slot, c) }) }

// runPanic lets the n-th call of any of the user's functions panic, and recovers.
func runPanic(c Config[content], loaders, n int, after bool) (reached bool) {
	sink, store, activated := newSink(), &testStore{}, map[Coord]bool{}
	faulty := faultySink{sink, &n, after}
	c.Source, c.Sink, c.Store, c.Codec, c.Budget = &testSource{}, faulty, store, &testCodec{}, 12
	c.Deactivate = func(Coord, *content) bool { faulty.call(func() {}); return false }
	if loaders == 1 {
		c.Cost = func(content) float64 { faulty.call(func() {}); return 1 }
	}
	tracker := must(NewTracker(columns))
	var ids []LoaderID
	for range loaders {
		ids = append(ids, must(tracker.Add(Loader{Radius: 1})))
	}
	s := must(NewStreamer(tracker, c))
	defer func() { n = -1; _ = s.Close() }()
	edited := map[Coord]bool{}
	for tick := range 24 {
		for _, id := range ids {
			noError(tracker.Move(id, columns.Center(at(int32(tick/6*2), 0, 0))))
		}
		if tick%6 == 4 {
			noError(s.Edit(at(int32(tick/6*2), 0, 0), func(v *content) { v.Edits++ }))
		}
		tracker.Update()
		var result TickResult
		if message := panicOf(func() { result = s.Tick() }); message != "" {
			assert(message == "once", "%s", message)
			result = s.Tick()
		}
		synctest.Wait()
		noError(s.Check())
		for _, change := range result.Changes {
			if change.Kind == ChunkEdited {
				edited[change.Pos] = true
				continue
			}
			assert(activated[change.Pos] == (change.Kind == ChunkDeactivated), "%v twice for %v", change.Kind, change.Pos)
			activated[change.Pos] = change.Kind == ChunkActivated
		}
		for info := range s.Chunks(cube(Coord{}, 20)) {
			resident := info.Residency == Resident
			assert(resident == sink.has(info.Pos), "the sink disagrees about %+v", info)
			assert(activated[info.Pos] == (resident && info.State != ChunkInactive), "the changes disagree about %+v", info)
		}
		assert(tick%6 != 5 || result.Stats.State == Idle, "not healed: %+v", result.Stats)
	}
	for x := range int32(4) {
		assert(edited[at(2*x, 0, 0)], "edit %d was not reported", x)
	}
	return n <= 0
}

func TestAPanicInACallbackLeavesAWorkingStreamerAndLosesNoChange(t *testing.T) {
	t.Parallel()
	for _, c := range []Config[content]{{Slots: Unbounded(0)}, {Slots: LRU(10)}, {Slots: LRU(10), Workers: 2}, {Slots: Modular(3, 1, 3), Workers: 1}} {
		for variant := range 4 {
			for n, reached := 1, true; reached; n++ {
				if message := brokenBy(func() { inBubble(t, func() { reached = runPanic(c, 1+variant/2, n, variant%2 == 0) }) }); message != "" {
					t.Fatalf("%+v, variant %d, call %d: %s", c.Slots, variant, n, message)
				}
			}
		}
	}
}

func TestTickUpdateAndCloseFromACallbackAreRefusedWithAMessage(t *testing.T) {
	t.Parallel()
	tracker, _ := started(Loader{Radius: 1})
	var s *Streamer[content]
	messages := map[string]bool{}
	try := func(Coord) {
		messages[panicOf(func() { s.Tick() })], messages[s.Close().Error()] = true, true
	}
	s = must(NewStreamer(tracker, Config[content]{Source: &testSource{}, Budget: 27, Sink: callbackSink(func(c Coord) {
		try(c)
		messages[panicOf(func() { tracker.Update() })] = true
	})}))
	equal(t, "loaded", s.Tick().Stats.TotalLoaded, 27)
	ok(t, s.Edit(Coord{}, func(*content) { try(Coord{}) }))
	ok(t, s.Close())
	for _, want := range []string{"Tick was called from a callback inside Tick", "Close was called from a callback inside Edit", "Tracker.Update was called from a callback"} {
		equal(t, want, slices.ContainsFunc(slices.Collect(maps.Keys(messages)), func(m string) bool { return strings.Contains(m, want) }), true)
	}
	equal(t, "some call was let through", messages[""], false)
	equal(t, "evictions", s.LastTick().Totals.Evicted, 27)
}

// busyCurve calls back from Progress.
type busyCurve struct {
	line
	call func()
}

func (c *busyCurve) Progress() float64 { c.call(); return c.progress }

func TestACurveMayCancelItsRequestAndPredictAnew(t *testing.T) {
	t.Parallel()
	s := newServer(t, Grid{}, Config[int32]{Budget: 200, Slots: Unbounded(0)})
	var first, second *Request
	next := &line{to: mid(at(0, 0, 40))}
	first = must(s.Predict(&busyCurve{line{to: mid(at(40, 0, 0)), progress: 0.6}, func() {
		first.Cancel()
		second = must(s.Predict(next))
	}}))
	equal(t, "loaded", s.frame().Stats.TotalLoaded, 4*27)
	wantErr(t, first.Err(), context.Canceled)
	next.progress = 1
	s.frame()
	s.frame()
	equal(t, "ended, with nothing left", [2]any{second.Done(), s.Footprint()}, [2]any{true, 0})
}

func TestAZeroValueNamesItsConstructor(t *testing.T) {
	t.Parallel()
	// Every method either answers harmlessly, or says how to make the value.
	for want, value := range map[string]any{"NewTracker": &Tracker{}, "NewStreamer": &Streamer[int]{}, "Tracker.Feed": &Feed{}, "Streamer.Outbox": &Outbox[int]{}} {
		v, named := reflect.ValueOf(value), 0
		for i := range v.NumMethod() {
			if slices.Contains([]string{"Check", "Footprint", "Scored", "Visits"}, v.Type().Method(i).Name) {
				continue // only the tests have these
			}
			var args []reflect.Value
			for in := range v.Method(i).Type().Ins() {
				args = append(args, reflect.Zero(in))
			}
			var message string
			if p := panicOf(func() {
				for _, result := range v.Method(i).Call(args) {
					if err, failed := result.Interface().(error); failed {
						message = err.Error()
					}
				}
			}); p != "" {
				message = p
			}
			if strings.Contains(message, want) {
				named++
			} else if message != "" {
				t.Errorf("%T.%s: %s", value, v.Type().Method(i).Name, message)
			}
		}
		equal(t, "most methods name "+want, 2*named > v.NumMethod(), true)
	}
	_, err := NewStreamer(&Tracker{}, Config[int32]{Source: trivial})
	equal(t, "a zero tracker", strings.Contains(err.Error(), "NewTracker"), true)
}
