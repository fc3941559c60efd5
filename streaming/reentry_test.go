package streaming_test

import (
	"context"
	"maps"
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
