// Package game is the demo without its window: a camera that streams a world,
// flies over it and edits it. A Game belongs to one goroutine.
package game

import (
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// maxRetryTicks keeps the wait for a mended disk to a few seconds, also at a low frame rate.
const maxRetryTicks = 64

// Config sets up a Game. Only World is needed.
type Config struct {
	World world.World
	// Sink is given the resident chunks.
	Sink streaming.Sink[*voxel.Chunk]
	// Aspect is the picture's width over its height.
	Aspect float64
	// Camera, Radius and Weights replace the defaults unless they are nil.
	Camera  *camera.Camera
	Radius  *int
	Weights *streaming.PriorityWeights

	Budget, Workers int
	// Modular chooses that slot policy instead of LRU.
	Modular bool
	// Save is the file that keeps edits, if any.
	Save string
}

// Game streams a world around its camera.
type Game struct {
	// Camera is where the last Step left it.
	Camera camera.Camera
	// Streamer is for reading, and for diagnostics.
	Streamer *streaming.Streamer[*voxel.Chunk]

	world   world.World
	view    view
	tracker *streaming.Tracker
	player  streaming.LoaderID
	aspect  float64
	save    *saveFile // nil without one
	pilot   pilot
	speed   float64 // voxels a second
	brush   int
	paused  bool
	failing map[streaming.Coord]Failure
	news    []string
}

// New starts a game. Close it before its world and its sink.
func New(c Config) (*Game, error) {
	v := chooseView(c)
	g := &Game{
		Camera: v.start, world: c.World, view: v, aspect: c.Aspect, speed: v.speed(), brush: v.brush(),
		failing: map[streaming.Coord]Failure{},
	}
	var err error
	if g.tracker, err = streaming.NewTracker(v.grid); err != nil {
		return nil, err
	}
	// Alone first, so that a fault is put down to the right flag.
	if g.player, err = g.tracker.Add(streaming.Loader{Pos: v.start.Pos}); err != nil {
		return nil, fmt.Errorf("the camera is too far out; move -camera nearer the origin: %w", err)
	}
	if err := g.tracker.Set(g.player, v.loader(c.Aspect)); err != nil {
		return nil, fmt.Errorf("radius %d is too large; lower -radius: %w", v.radius, err)
	}
	config := streaming.Config[*voxel.Chunk]{
		Source: c.World, Sink: c.Sink, Budget: c.Budget, Workers: c.Workers, Cost: voxel.Cost,
		Slots: v.slots(c.Modular), MaxRetryTicks: maxRetryTicks,
		// Edits are few and small, so each is saved at once: a lost display ends the process with no warning.
		AutosaveTicks: 1,
	}
	if c.Save != "" {
		if g.save, err = openSave(c.Save, c.World.ID()); err != nil {
			return nil, err
		}
		config.Store, config.Codec = g.save, voxel.Codec{}
	}
	if g.Streamer, err = streaming.NewStreamer(g.tracker, config); err != nil {
		_ = g.save.close() // nothing has been written
		return nil, err
	}
	if c.Weights != nil {
		// Not through the config, where weights that are all zero would mean the default.
		if err := g.Streamer.SetWeights(*c.Weights); err != nil {
			_ = g.Close()
			return nil, err
		}
	}
	return g, nil
}

// Radius returns the view distance in chunks.
func (g *Game) Radius() int { return g.view.radius }

// SetAspect follows a resized picture.
func (g *Game) SetAspect(aspect float64) { g.aspect = aspect }

// Step lets dt pass under the player's input, and streams for one frame.
// An edit reaches the sink within the same call.
func (g *Game) Step(dt time.Duration, in Input) streaming.TickResult {
	before := g.Camera
	// Clicks come first: they were aimed at the picture on screen.
	for _, action := range in.Actions {
		g.act(action)
	}
	g.steer(dt, in)
	g.fly(dt)

	if g.tracker.Move(g.player, g.Camera.Pos) != nil || g.tracker.Look(g.player, g.Camera.View(g.aspect)) != nil {
		g.Camera = before
		g.pilot.stop()
		g.say("The grid ends here")
	}
	g.tracker.Update()
	tick := g.Streamer.Tick()
	g.noteFailures(tick)
	return tick
}

// TakeNews returns the messages for the player since its last call.
func (g *Game) TakeNews() []string {
	news := g.news
	g.news = nil
	return news
}

func (g *Game) say(format string, args ...any) { g.news = append(g.news, fmt.Sprintf(format, args...)) }
