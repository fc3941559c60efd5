package streaming_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/chunkstream/chunkstream/streaming"
)

// journey takes one loader through turns, a zoom, steps, hints, a flight and a
// teleport, and returns what each tick loaded.
func journey(g Grid, slots Slots, variant int) string {
	tracker, sink := must(NewTracker(g)), newSink()
	l := Loader{Radius: 3 + variant%2, PreloadRadius: 4 + variant%3, UnloadRadius: 6, Cap: at(0, 1, 0)}
	c := Config[content]{Source: &testSource{}, Sink: sink, Slots: slots, Budget: 5 + 4*variant}
	if variant > 0 {
		l.View = looking(Vec3{X: 1, Y: -0.2, Z: 0.3})
	}
	if variant == 2 {
		c.Weights = PriorityWeights{Distance: 0.4, Direction: 1, LOD: 0.6, Visibility: 0.2}
		c.LOD, c.MaxLOD = func(c Coord, distance int) uint8 { return uint8(distance) + uint8(c.Z&1) }, 6
		c.Cost = func(c content) float64 { return float64(c.Pos.X&3) / 2 }
	}
	id := must(tracker.Add(l))
	s := must(NewStreamer(tracker, c))
	defer s.Close()
	move := func(x, z int32) { noError(tracker.Move(id, tracker.Grid().Center(at(x, 0, z)))) }
	hint := func(x, z int32, urgent bool) {
		must(s.PreloadView(Hint{Pos: tracker.Grid().Center(at(x, 0, z)), Radius: 2, Cap: at(0, -1, 0), Urgent: urgent}))
	}
	var text strings.Builder
	for tick := range 60 {
		switch tick {
		case 4:
			l.View.Forward = Vec3{X: -l.View.Forward.Z, Z: l.View.Forward.X}
			noError(tracker.Look(id, l.View))
		case 6:
			l.View.FOV /= 3
			noError(tracker.Look(id, l.View))
		case 8:
			noError(s.SetWeights(PriorityWeights{Distance: 1, Direction: 2, LOD: 0.1, Visibility: 0.5}))
		case 12, 13, 14, 20:
			move(int32(tick-11), int32(tick/14))
		case 16:
			hint(12, 2, true)
			hint(14, 5, true)
			hint(-30, 0, false)
			hint(-30, 3, false)
			must(s.Predict(&line{to: tracker.Grid().Center(at(0, 0, 40))}))
		case 30:
			move(100, -7)
		}
		tracker.Update()
		s.Tick()
		for _, call := range sink.log {
			if p := call.Pos; call.Put {
				fmt.Fprintf(&text, " %d,%d,%d", p.X, p.Y, p.Z)
			}
		}
		text.WriteString(";")
		sink.log = nil
	}
	return text.String()
}

// The list was recorded from the first release, and never changes.
func TestOneLoaderLoadsInTheOrderOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	var got []string
	for _, grid := range []string{"3D", "columns"} {
		for _, slots := range []struct {
			name string
			Slots
		}{{"no_cache", Unbounded(0)}, {"cache", Unbounded(5000)}, {"tight_LRU", LRU(70)}, {"LRU", LRU(300)}, {"modular", Modular(7, 3, 8)}} {
			for variant := range 3 {
				got = append(got, fmt.Sprintf("%s/%s/%d:%s", grid, slots.name, variant, journey(modelGrids[grid], slots.Slots, variant)))
			}
		}
	}
	want := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/order.txt")))), "\n")
	equal(t, "journeys", len(got), len(want))
	for i := range want {
		name, _, _ := strings.Cut(want[i], ":")
		gotTicks, wantTicks := strings.Split(got[i], ";"), strings.Split(want[i], ";")
		if strings.Contains(name, "tight_LRU") {
			// From here on it loads chunks that it evicted. Which of two equal ones is evicted is not fixed.
			wantTicks = wantTicks[:25]
		}
		for tick := range wantTicks {
			if gotTicks[tick] != wantTicks[tick] {
				t.Errorf("%s, tick %d:\n got%s\nwant%s", name, tick, gotTicks[tick], wantTicks[tick])
				break
			}
		}
	}
}
