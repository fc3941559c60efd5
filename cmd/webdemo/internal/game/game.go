// Package game is the browser demo's world: a player and some wandering loaders
// over streamed tiles. It knows nothing of JavaScript, and belongs to one goroutine.
package game

//go:generate go run ../../../statsgen stats.yaml

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
	"github.com/chunkstream/chunkstream/world/tiles"
)

const (
	seed        = 1
	workers     = 4
	cacheChunks = 96
	maxLOD      = 3 // levels only order the loads; every chunk has full detail

	walkSpeed    = 110.0 // tiles a second
	turnSpeed    = 12.0  // radians a second
	wanderSpeed  = 45.0
	maxWanderers = 24
	// maxStep keeps a throttled tab from jumping when it wakes.
	maxStep = 100 * time.Millisecond

	flightTime = 3 * time.Second
	farFlight  = 24 * tiles.ChunkSize
	digRadius  = 6
)

// Game is the demo's whole state.
type Game struct {
	tracker  *streaming.Tracker
	streamer *streaming.Streamer[*tiles.Chunk]
	source   *source
	settings Settings

	player    streaming.LoaderID
	pos       streaming.Vec3
	heading   streaming.Vec3
	steering  streaming.Vec3
	digging   bool
	flight    *camera.Flight
	arrived   bool
	wanderers []wanderer
	frameTime time.Duration
	own       FrameStats

	selected     *streaming.Coord
	sceneReach   int
	scene, panel debugmap.MapSnapshot
}

// New starts a game whose chunks go to sink.
func New(sink streaming.Sink[*tiles.Chunk]) (*Game, error) {
	world := tiles.New(seed)
	g := &Game{source: &source{world: world}, pos: world.Spawn(), heading: streaming.Vec3{X: 1}, flight: new(camera.Flight)}
	var err error
	if g.tracker, err = streaming.NewTracker(tiles.Grid()); err != nil {
		return nil, err
	}
	if g.player, err = g.tracker.Add(g.playerLoader()); err != nil {
		return nil, err
	}
	g.streamer, err = streaming.NewStreamer(g.tracker, streaming.Config[*tiles.Chunk]{
		Source: g.source, Sink: sink, Workers: workers, Slots: streaming.Unbounded(cacheChunks),
		Codec: tiles.Codec{}, Store: new(store.Memory),
		MaxLOD: maxLOD, LOD: func(_ streaming.Coord, distance int) uint8 { return uint8(min(distance/3, maxLOD)) },
	})
	if err != nil {
		return nil, err
	}
	return g, g.configure(defaultSettings())
}

// Close stops the loads.
func (g *Game) Close() error { return g.streamer.Close() }

// Step lets time pass and runs one tick.
func (g *Game) Step(elapsed time.Duration) error {
	g.frameTime = elapsed
	dt := min(elapsed, maxStep)
	if g.flight.IsAnimating() {
		g.pos = g.flight.Advance(dt).Pos
		g.arrived = g.flight.TakeCompleted() || g.arrived
	} else if g.steering != (streaming.Vec3{}) {
		g.pos = g.pos.Add(g.steering.Scale(walkSpeed * dt.Seconds()))
		g.heading = turn(g.heading, g.steering, turnSpeed*dt.Seconds())
	}
	err := g.tracker.Set(g.player, g.playerLoader())
	for i := range g.wanderers {
		w := &g.wanderers[i]
		w.age += dt.Seconds()
		err = errors.Join(err, g.tracker.Move(w.id, w.pos()))
	}
	if g.digging {
		err = errors.Join(err, g.dig(g.pos))
	}
	g.tracker.Update()
	g.streamer.Tick()
	return err
}

// turn rotates a heading towards a direction, by at most an angle. Blending the
// two vectors would not do: it never leaves the line when they are opposite.
func turn(heading, towards streaming.Vec3, most float64) streaming.Vec3 {
	angle := math.Atan2(heading.Y, heading.X)
	left := math.Remainder(math.Atan2(towards.Y, towards.X)-angle, 2*math.Pi)
	if math.Abs(left) <= most {
		return towards.Unit()
	}
	sin, cos := math.Sincos(angle + math.Copysign(most, left))
	return streaming.Vec3{X: cos, Y: sin}
}

// Stats returns the last step's stats. Yaw is the heading, clockwise from up.
func (g *Game) Stats() streaming.FrameStats {
	yaw := math.Atan2(g.heading.X, g.heading.Y) * 180 / math.Pi
	return g.streamer.FrameStats(streaming.Frame{Time: g.frameTime, Pos: g.pos, Yaw: yaw})
}

// OwnStats returns the stats that stats.yaml declares.
func (g *Game) OwnStats() FrameStats { return g.own }

// IsFlying reports whether a flight is under way.
func (g *Game) IsFlying() bool { return g.flight.IsAnimating() }

// TakeArrived returns true once after a flight arrives, even if another has begun since.
func (g *Game) TakeArrived() bool {
	arrived := g.arrived
	g.arrived = false
	return arrived
}

// IsChunkLoadedAt reports whether the chunk that holds p is resident.
func (g *Game) IsChunkLoadedAt(p streaming.Vec3) bool { return g.streamer.IsChunkLoadedAt(p) }

func (g *Game) playerLoader() streaming.Loader {
	return streaming.Loader{
		Pos: g.pos, Round: g.settings.Round,
		Radius: g.settings.Radius, PreloadRadius: g.settings.PreloadRadius, UnloadRadius: g.settings.UnloadRadius,
		View: streaming.View{Forward: g.heading, Up: streaming.Vec3{Z: 1}, FOV: 90},
	}
}

func (g *Game) fly(to streaming.Vec3) error {
	g.flight.Cancel()
	g.flight = camera.NewFlight(camera.Camera{Pos: g.pos}, camera.Camera{Pos: to}, flightTime)
	if to != g.pos {
		g.heading = to.Sub(g.pos).Unit()
	}
	_, err := g.streamer.Predict(g.flight)
	return err
}

// dig empties a disc, which may span four chunks. Its middle must be in memory,
// and the chunks that are not stay whole.
func (g *Game) dig(center streaming.Vec3) error {
	if !g.streamer.IsChunkLoadedAt(center) {
		return fmt.Errorf("nothing to dig here: chunk %v is not in memory", tiles.Grid().ChunkAt(center))
	}
	for dy := -digRadius; dy <= digRadius; dy++ {
		for dx := -digRadius; dx <= digRadius; dx++ {
			c, x, y := tiles.Locate(center.Add(streaming.Vec3{X: float64(dx), Y: float64(dy)}))
			chunk, ok := g.streamer.Get(c)
			if !ok || dx*dx+dy*dy > digRadius*(digRadius+1) || !chunk.At(x, y).Wall() {
				continue
			}
			if err := g.streamer.Edit(c, func(chunk **tiles.Chunk) { (*chunk).Dig(x, y) }); err != nil {
				return err
			}
			g.own.Dug++
		}
	}
	return nil
}
