// Package game is the demo without its window or its page: a camera that streams a world,
// flies or walks over it and edits it. A Game belongs to one goroutine.
package game

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// The default budgets. Each level of detail is about as many chunks as a view of one level.
const (
	SingleBudget  = 8
	LayeredBudget = 32
)

// BuildingHorizon is the label for the progress that [Game.Building] gives.
const BuildingHorizon = "Preparing the horizon"

// Config sets up a Game. Only World is needed.
type Config struct {
	// World comes described, since world.Describe would link the Minecraft reader into the page's download.
	World world.Described
	// Source, if set, makes the pyramid's chunks in place of the world, and must make the same ones.
	Source lod.Source[*voxel.Chunk]
	// Sink is given the resident chunks if there is one level, and LevelSink if there are more.
	Sink      streaming.Sink[*voxel.Chunk]
	LevelSink lod.Sink[*voxel.Chunk]
	// Aspect is the picture's width over its height.
	Aspect float64
	// Camera, Radius and Weights replace the defaults unless they are nil.
	Camera  *camera.Camera
	Radius  *int
	Weights *streaming.PriorityWeights

	// Levels and Budget replace the defaults unless they are 0.
	Levels, Budget int
	Workers        int
	// Modular chooses that slot policy instead of LRU. Only a single level has slots.
	Modular bool
	// Round starts with a round view instead of a box.
	Round bool
	// Walk starts on foot.
	Walk bool
	// Save is the file that keeps edits, if any. Without one Store keeps them, which the caller closes.
	Save  string
	Store streaming.Store
	// Cache is the folder for the coarse levels of a world from a file, or empty for the user's cache folder.
	Cache string
}

// Game streams a world around its camera.
type Game struct {
	// Camera is where the last Step left it.
	Camera camera.Camera
	// Streamer is nil unless there is one level, and Pyramid is nil unless there
	// are more. They are for reading, and for diagnostics.
	Streamer *streaming.Streamer[*voxel.Chunk]
	Pyramid  *lod.Pyramid[*voxel.Chunk]

	world   world.Described
	horizon *world.Horizon // nil with one level
	stream  stream
	view    view
	aspect  float64
	save    *saveFile // nil without one
	stored  bool      // edits go to a save file or another store
	pilot   pilot
	walker  *walker // nil while flying
	speed   float64 // voxels a second, near the ground
	brush   int
	paused  bool
	failing map[lod.Key]Failure
	news    []string
	remarks remarks
}

// New starts a game. Close it before its world and its sink.
func New(c Config) (_ *Game, err error) {
	v := chooseView(c)
	if err := v.check(); err != nil {
		return nil, err
	}
	g := &Game{
		Camera: v.start, world: c.World, view: v, aspect: c.Aspect, speed: v.speed(), brush: v.brush(),
		failing: map[lod.Key]Failure{},
	}
	if c.Save != "" {
		if g.save, err = openSave(c.Save, c.World.ID()); err != nil {
			return nil, err
		}
		c.Store = g.save
	}
	g.stored = c.Store != nil
	if err := g.openStream(c); err != nil {
		return nil, errors.Join(err, g.closeFiles())
	}
	if c.Weights != nil {
		// Not through the config, where weights that are all zero would mean the default.
		if err := g.stream.SetWeights(*c.Weights); err != nil {
			return nil, errors.Join(err, g.Close())
		}
	}
	if c.Walk {
		g.walker = &walker{}
	}
	return g, nil
}

func (g *Game) openStream(c Config) (err error) {
	if g.view.levels == 1 {
		c.Budget = cmp.Or(c.Budget, SingleBudget)
		s, err := newSingle(c, g.view)
		g.stream, g.Streamer = s, s.Streamer
		return err
	}
	// No load waits for the horizon, so that the ground nearby comes while that is being built.
	if g.horizon, err = world.NewHorizon(g.world, world.HorizonConfig{CacheDir: c.Cache, NoWait: true}); err != nil {
		return err
	}
	g.horizon.Prefer(g.Camera.Pos)
	c.Budget = cmp.Or(c.Budget, LayeredBudget)
	l, err := newLayered(c, g.view, g.horizon)
	g.stream, g.Pyramid = l, l.Pyramid
	return err
}

// Radius returns the view distance at each level, in that level's chunks.
func (g *Game) Radius() int { return g.view.radius }

// Round reports whether the view is round.
func (g *Game) Round() bool { return g.view.round }

// Levels returns the number of levels of detail.
func (g *Game) Levels() int { return g.view.levels }

// SetAspect follows a resized picture.
func (g *Game) SetAspect(aspect float64) { g.aspect = aspect }

// FrameStats joins a frame's figures with those of the last Step.
func (g *Game) FrameStats(f streaming.Frame) streaming.FrameStats { return g.stream.FrameStats(f) }

// Building reports whether the world's coarse levels are still being made, and how much of them is done.
func (g *Game) Building() (fraction float64, building bool) {
	if g.horizon == nil {
		return 1, false
	}
	done, total := g.horizon.Progress()
	return float64(done) / float64(max(total, 1)), done < total
}

// Step lets dt pass under the player's input, and streams for one frame.
// An edit reaches the sink within the same call, and the coarser levels soon after.
func (g *Game) Step(dt time.Duration, in Input) Tick {
	before := g.Camera
	// Clicks come first: they were aimed at the picture on screen.
	for _, action := range in.Actions {
		g.act(action)
	}
	g.steer(dt, in)
	g.fly(dt)

	if g.stream.follow(g.Camera.Pos, g.Camera.View(g.aspect)) != nil {
		g.Camera = before
		g.pilot.stop()
		g.say("The grid ends here")
	}
	if _, building := g.Building(); building {
		g.horizon.Prefer(g.Camera.Pos)
	}
	tick := g.stream.tick()
	g.noteFailures(tick)
	g.remark(tick)
	return tick
}

// TakeNews returns the messages for the player since its last call.
func (g *Game) TakeNews() []string {
	news := g.news
	g.news = nil
	return news
}

func (g *Game) say(format string, args ...any) { g.news = append(g.news, fmt.Sprintf(format, args...)) }
