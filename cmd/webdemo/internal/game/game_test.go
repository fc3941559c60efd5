package game

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/tiles"
)

const frame = 20 * time.Millisecond

// screen holds what the page would draw.
type screen map[streaming.Coord][]byte

func (s screen) Put(_ int, c streaming.Coord, chunk *tiles.Chunk) { s[c], _ = Flatten(chunk) }
func (s screen) Drop(_ int, c streaming.Coord)                    { delete(s, c) }

type play struct {
	t *testing.T
	*Game
	screen screen
}

// playing runs f on a fake clock, with a game that has settled.
func playing(t *testing.T, f func(*testing.T, play)) {
	synctest.Test(t, func(t *testing.T) {
		p := play{t: t, screen: screen{}}
		var err error
		if p.Game, err = New(p.screen); err != nil {
			t.Fatal(err)
		}
		defer p.Close()
		p.run(2 * time.Second)
		f(t, p)
	})
}

func (p play) run(d time.Duration) {
	p.t.Helper()
	for range d / frame {
		time.Sleep(frame)
		if err := p.Step(frame); err != nil {
			p.t.Fatal(err)
		}
	}
}

func (p play) do(format string, args ...any) {
	p.t.Helper()
	if err := p.Command(fmt.Appendf(nil, format, args...)); err != nil {
		p.t.Fatal(err)
	}
}

func TestAHoleAcrossFourChunksIsStillThereAfterAFlight(t *testing.T) {
	playing(t, func(t *testing.T, p play) {
		corners := map[streaming.Coord]int{{X: 2, Y: 2}: 0, {X: 1, Y: 2}: 63, {X: 2, Y: 1}: 63 * 64, {X: 1, Y: 1}: 64*64 - 1}
		walls := func() (n int) {
			for c, i := range corners {
				if tiles.Tile(p.screen[c][i]).Wall() {
					n++
				}
			}
			return n
		}
		if walls() != 4 {
			t.Fatalf("the test needs a corner of four walls, and this has %d", walls())
		}
		home := p.pos
		p.do(`{"type": "dig", "x": 128, "y": 128}`)
		p.do(`{"type": "fly_far"}`)
		p.run(flightTime + 2*time.Second)
		if p.screen[streaming.Coord{X: 2, Y: 2}] != nil {
			t.Fatal("the dug chunk never left memory")
		}
		p.do(`{"type": "fly_to", "x": %v, "y": %v}`, home.X, home.Y)
		p.run(flightTime + 2*time.Second)
		if walls() != 0 {
			t.Errorf("%d of the dug tiles are walls again", walls())
		}
	})
}

func TestOnlyAFlightThatArrivesIsReportedAndOnlyOnce(t *testing.T) {
	playing(t, func(t *testing.T, p play) {
		p.do(`{"type": "fly_far"}`)
		p.run(time.Second)
		p.do(`{"type": "fly_to", "x": -500, "y": 70}`)
		p.run(flightTime - frame)
		if !p.IsFlying() || p.TakeArrived() {
			t.Fatal("the replaced flight ended the second")
		}
		p.run(frame)
		if want := (streaming.Vec3{X: -500, Y: 70}); p.IsFlying() || p.pos != want {
			t.Errorf("at %v, want %v", p.pos, want)
		}
		p.do(`{"type": "fly_far"}`)
		if got := []bool{p.TakeArrived(), p.TakeArrived()}; !slices.Equal(got, []bool{true, false}) {
			t.Errorf("TakeArrived gave %v", got)
		}
	})
}

func TestFailingChunksAreExplainedAndRecover(t *testing.T) {
	playing(t, func(t *testing.T, p play) {
		p.do(`{"type": "configure", "settings": {"failPercent": 100, "radius": 5}}`)
		p.do(`{"type": "select", "x": %v, "y": %v}`, p.pos.X+5*tiles.ChunkSize, p.pos.Y)
		p.run(2 * time.Second)
		if e := p.Inspect().Explanation; !strings.Contains(e.Error, errSimulated.Error()) {
			t.Errorf("explanation = %+v", e)
		}
		p.do(`{"type": "configure", "settings": {"failPercent": 0}}`)
		p.run(15 * time.Second)
		if s := p.Stats(); s.StreamingState != streaming.Idle || s.LoadedChunks != 11*11 {
			t.Errorf("%v with %d chunks, want idle with 121", s.StreamingState, s.LoadedChunks)
		}
	})
}

func TestARefusedCommandChangesNothing(t *testing.T) {
	playing(t, func(t *testing.T, p play) {
		for range maxWanderers {
			p.do(`{"type": "add_loader"}`)
		}
		for _, text := range []string{
			`{"type": "add_loader"}`,
			`{"type": "configure", "settings": {"budget": 9, "radius": 99999}}`,
			`{"type": "configure", "settings": {"budget": 9, "distance": -1}}`,
			`{"type": "dig", "x": 64000}`,
			`{"type": "dance"}`,
			`{"type"`,
		} {
			if p.Command([]byte(text)) == nil {
				t.Errorf("%s was accepted", text)
			}
		}
		p.run(frame)
		if p.Describe().Settings != defaultSettings() || p.Stats().ChunkBudget != 4 || p.Scene().LoaderCount != maxWanderers+1 {
			t.Errorf("settings %+v, %d loaders", p.Describe().Settings, p.Scene().LoaderCount)
		}
	})
}

func TestThePlayerFacesAndFliesTheWayThatIsHeld(t *testing.T) {
	for _, held := range []time.Duration{0, frame, time.Second} {
		for yaw, way := range map[float64]streaming.Vec3{-90: {X: -1}, 0: {Y: 1}, 135: {X: 1, Y: -1}} {
			playing(t, func(t *testing.T, p play) {
				p.do(`{"type": "steer", "x": %v, "y": %v}`, way.X, way.Y)
				p.run(held)
				if got := p.Stats().CameraYaw; held == time.Second && math.Abs(got-yaw) > 1e-6 {
					t.Errorf("holding %v, the yaw is %v, want %v", way, got, yaw)
				}
				want := p.pos.Add(way.Unit().Scale(farFlight))
				p.do(`{"type": "fly_far"}`)
				p.run(flightTime)
				if math.Hypot(p.pos.X-want.X, p.pos.Y-want.Y) > 1e-6 {
					t.Errorf("after holding %v for %v, the flight ends at %v, want %v", way, held, p.pos, want)
				}
			})
		}
	}
}

// The page's note on what limits the stream rests on this.
func TestTheStreamRunsAtTheLesserOfTheBudgetAndWhatTheWorkersBring(t *testing.T) {
	for _, c := range []struct{ budget, latencyMs, want int }{{32, 40, workers / 2}, {1, 40, 1}, {32, 0, 32}} {
		playing(t, func(t *testing.T, p play) {
			p.do(`{"type": "configure", "settings": {"radius": 16, "budget": %d, "latencyMs": %d}}`, c.budget, c.latencyMs)
			p.run(4 * frame)
			before := p.Stats().LoadedChunks
			const frames = 10
			p.run(frames * frame)
			if got := float64(p.Stats().LoadedChunks-before) / frames; math.Abs(got/float64(c.want)-1) > 0.25 {
				t.Errorf("budget %d, latency %d ms: %v chunks a frame, want %d", c.budget, c.latencyMs, got, c.want)
			}
		})
	}
}
