package diag

import (
	"context"
	"testing"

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
	if got := longestWaits(s); len(got) != 1 || got[0] != (wait{id, 1, 1, true}) {
		t.Errorf("the waits are %+v", got)
	}
	outbox.Report(10, false)
	if got := longestWaits(s); len(got) != 0 {
		t.Errorf("once all is sent, the waits are %+v", got)
	}
}
