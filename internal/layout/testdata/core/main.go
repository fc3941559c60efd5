// Command core imports the streaming core and nothing else.
package main

import (
	"context"

	"github.com/chunkstream/chunkstream/streaming"
)

func main() {
	tracker, _ := streaming.NewTracker(streaming.Grid{})
	load := func(context.Context, streaming.Coord) (int, error) { return 0, nil }
	s, _ := streaming.NewStreamer(tracker, streaming.Config[int]{Source: streaming.SourceFunc[int](load)})
	tracker.Update()
	s.Tick()
}
