package diag

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

func TestALoaderThatWaitsForTheNetworkIsListedAsSuch(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	tracker, err := streaming.NewTracker(streaming.Grid{})
	check(err)
	source := streaming.SourceFunc[int](func(context.Context, streaming.Coord) (int, error) { return 0, nil })
	s, err := streaming.NewStreamer(tracker, streaming.Config[int]{Source: source, Budget: 1000})
	check(err)
	defer s.Close()
	id, err := tracker.Add(streaming.Loader{Radius: 1, UnloadRadius: 1})
	check(err)
	outbox, err := s.Outbox(id)
	check(err)
	for range 5 {
		tracker.Update()
		s.Tick()
	}
	outbox.Report(10, true)
	s.Tick()
	if got := longestWaits(s, 0); len(got) != 1 || got[0] != (wait{id, 1, 1, true}) {
		t.Errorf("the waits are %+v", got)
	}
	outbox.Report(10, false)
	if got := longestWaits(s, 0); len(got) != 0 {
		t.Errorf("once all is sent, the waits are %+v", got)
	}
}

func TestAWaitIsListedAfterASecondAndOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := NewHandler()
		g := newGame(t, h, "terrain", 1000)
		g.run(int(2 * time.Second / tickTime))
		g.streamer.SetPaused(true)
		id, err := g.tracker.Add(streaming.Loader{Pos: streaming.Vec3{X: 3200}})
		check(t, err)
		outbox, err := g.streamer.Outbox(id)
		check(t, err)
		g.run(10)
		outbox.Report(0, true)

		g.run(int(trivialWait / 2 / tickTime))
		if waits := poll(t, h, "", g).Answer.Waits; len(waits) != 0 {
			t.Errorf("after half a second the waits are %+v", waits)
		}
		g.run(int(trivialWait / tickTime))
		if waits := poll(t, h, "", g).Answer.Waits; len(waits) != 1 || waits[0].ID != id || waits[0].Network {
			t.Errorf("the waits are %+v, want only that of %v for its load", waits, id)
		}
	})
}
