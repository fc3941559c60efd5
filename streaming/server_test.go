package streaming_test

import (
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

// server is a streamer of small numbers with any number of loaders.
type server struct {
	*Streamer[int32]
	tb      testing.TB
	tracker *Tracker
}

func newServer(tb testing.TB, g Grid, c Config[int32]) *server {
	if c.Source == nil {
		c.Source = trivial
	}
	tracker := must(NewTracker(g))
	s := &server{must(NewStreamer(tracker, c)), tb, tracker}
	tb.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *server) add(l Loader) LoaderID { return must(s.tracker.Add(l)) }

func (s *server) move(id LoaderID, pos Vec3) { ok(s.tb, s.tracker.Move(id, pos)) }

func (s *server) frame() TickResult {
	s.tracker.Update()
	return s.Tick()
}

// fill loads all that is wanted at once, and then sets the budget.
func (s *server) fill(budget int) {
	ok(s.tb, s.SetBudget(1<<20))
	s.tracker.Update()
	settle(s.tb, s.Streamer)
	ok(s.tb, s.SetBudget(budget))
}

// within calls before and runs a frame until done, and fails if that takes more ticks than allowed.
func (s *server) within(ticks int, before func(tick int), done func() bool) {
	s.tb.Helper()
	for tick := range ticks {
		if before != nil {
			before(tick)
		}
		if s.frame(); done() {
			return
		}
	}
	s.tb.Fatalf("not done within %d ticks: %+v", ticks, s.LastTick().Stats)
}

func (s *server) isReady(id LoaderID) func() bool {
	return func() bool { ready, _ := s.Ready(id); return ready }
}

func (s *server) hasAll(box Box) func() bool {
	return func() bool {
		for c := range box.All() {
			if _, resident := s.Get(c); !resident {
				return false
			}
		}
		return true
	}
}
