package diag

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

const tickTime = 10 * time.Millisecond

// game is a watched streamer whose viewer has Radius 3.
type game struct {
	tracker  *streaming.Tracker
	streamer *streaming.Streamer[int]
	probe    *Probe
	frame    streaming.Frame
}

func newGame(t testing.TB, h *Handler, name string, budget int) *game {
	t.Helper()
	tracker, err := streaming.NewTracker(streaming.Grid{})
	check(t, err)
	_, err = tracker.Add(streaming.Loader{Radius: 3})
	check(t, err)
	streamer, err := streaming.NewStreamer(tracker, streaming.Config[int]{
		Budget: budget,
		Source: streaming.SourceFunc[int](func(context.Context, streaming.Coord) (int, error) { return 0, nil }),
	})
	check(t, err)
	t.Cleanup(func() { check(t, streamer.Close()) })
	return &game{tracker: tracker, streamer: streamer, probe: Watch(h, name, streamer)}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (g *game) tick() {
	g.tracker.Update()
	g.streamer.Tick()
	g.probe.Publish(g.frame)
}

func (g *game) run(ticks int) {
	for range ticks {
		time.Sleep(tickTime)
		g.tick()
	}
}

func get(h http.Handler, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, target, nil))
	return w
}

// poll asks as a browser does, while this goroutine ticks the games.
func poll(t *testing.T, h *Handler, query string, games ...*game) (r report) {
	t.Helper()
	done := make(chan *httptest.ResponseRecorder)
	go func() { done <- get(h, "/?get=poll&"+query) }()
	for {
		select {
		case w := <-done:
			if err := json.Unmarshal(w.Body.Bytes(), &r); err != nil {
				t.Fatalf("%v in %q", err, w.Body)
			}
			return r
		case <-time.After(tickTime):
			for _, g := range games {
				g.tick()
			}
		}
	}
}

// stat returns one stat of each frame in an answer.
func stat(a *answer, index int) (values []float32) {
	for at := index * 4; at < len(a.Frames); at += streaming.StatCount * 4 {
		values = append(values, math.Float32frombits(binary.LittleEndian.Uint32(a.Frames[at:])))
	}
	return values
}
