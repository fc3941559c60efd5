package game

import (
	"context"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// maxRetryTicks keeps the wait for a mended disk to a few seconds, also at a low frame rate.
const maxRetryTicks = 64

// autosaveTicks saves each edit at once. Edits are few and small, and a lost display ends the process with no warning.
const autosaveTicks = 1

// Tick is what streaming did in one frame.
type Tick struct {
	Stats streaming.TickStats
	// Changed says that the chunks to draw are not those of the frame before.
	Changed bool
	failed  []lod.Failure
}

// stream keeps the chunks around the player in memory: at one level of detail, or at several.
type stream interface {
	// follow moves the player. After an error it is where it was.
	follow(streaming.Vec3, streaming.View) error
	// replace gives the player another loader. After an error it has the one it had.
	replace(streaming.Loader) error
	tick() Tick
	// level gives the chunks of one level of detail; 0 is the finest.
	level(n int) level
	// loadAhead asks for what a flight will need, until cancel is called.
	loadAhead(*flight) (cancel func(), err error)

	Edit(streaming.Coord, func(**voxel.Chunk)) error
	SetPaused(bool)
	SetWeights(streaming.PriorityWeights) error
	FrameStats(streaming.Frame) streaming.FrameStats
	Flush(context.Context) error
	Close() error
}

// level is the chunks of one size.
type level interface {
	Get(streaming.Coord) (*voxel.Chunk, bool)
	LastTick() streaming.TickResult
	Tracker() *streaming.Tracker
}

// single is a stream of one level.
type single struct {
	*streaming.Streamer[*voxel.Chunk]
	player streaming.LoaderID
}

func newSingle(c Config, v view) (single, error) {
	tracker, err := streaming.NewTracker(v.grid)
	if err != nil {
		return single{}, err
	}
	player, err := tracker.Add(v.loader(c.Aspect))
	if err != nil {
		return single{}, err
	}
	config := streaming.Config[*voxel.Chunk]{
		Source: c.World, Sink: c.Sink, Budget: c.Budget, Workers: c.Workers, Cost: voxel.Cost,
		Slots: v.slots(c.Modular), MaxRetryTicks: maxRetryTicks, AutosaveTicks: autosaveTicks,
	}
	if c.Store != nil {
		config.Store, config.Codec = c.Store, voxel.Codec{}
	}
	streamer, err := streaming.NewStreamer(tracker, config)
	return single{streamer, player}, err
}

func (s single) follow(pos streaming.Vec3, view streaming.View) error {
	if err := s.Tracker().Look(s.player, view); err != nil {
		return err
	}
	return s.Tracker().Move(s.player, pos)
}

func (s single) replace(l streaming.Loader) error { return s.Tracker().Set(s.player, l) }

func (s single) tick() Tick {
	s.Tracker().Update()
	result := s.Tick()
	t := Tick{Stats: result.Stats, Changed: len(result.Changes) > 0}
	for _, c := range result.Changes {
		if c.Kind == streaming.ChunkLoadFailed {
			t.failed = append(t.failed, lod.Failure{Key: lod.Key{Pos: c.Pos}, Err: c.Err})
		}
	}
	return t
}

func (s single) level(int) level { return s }

func (s single) loadAhead(f *flight) (cancel func(), err error) {
	path, err := s.Predict(f)
	if err != nil {
		return nil, err
	}
	// A fast flight never fills its view, so only an urgent hint gets a turn.
	landing, err := s.PreloadView(streaming.Hint{Pos: f.leg.to.Pos, Radius: 1, Urgent: true})
	if err != nil {
		path.Cancel()
		return nil, err
	}
	return func() { path.Cancel(); landing.Cancel() }, nil
}

// layered is a stream of several levels.
type layered struct {
	*lod.Pyramid[*voxel.Chunk]
	player streaming.LoaderID
}

func newLayered(c Config, v view, horizon *world.Horizon) (layered, error) {
	config := lod.Config[*voxel.Chunk]{
		Grid: v.grid, Levels: v.levels, Source: horizon, Fold: horizon.Fold, Sink: c.LevelSink,
		Budget: c.Budget, Workers: c.Workers, Cost: voxel.Cost, MaxRetryTicks: maxRetryTicks, AutosaveTicks: autosaveTicks,
	}
	if c.Store != nil {
		config.Store, config.Codec = c.Store, voxel.Codec{}
	}
	if c.Source != nil {
		config.Source = c.Source
	}
	pyramid, err := lod.New(config)
	if err != nil {
		return layered{}, err
	}
	player, err := pyramid.Add(v.loader(c.Aspect))
	if err != nil {
		_ = pyramid.Close() // nothing has been edited
	}
	return layered{pyramid, player}, err
}

func (l layered) follow(pos streaming.Vec3, view streaming.View) error {
	if err := l.Look(l.player, view); err != nil {
		return err
	}
	return l.Move(l.player, pos)
}

func (l layered) replace(loader streaming.Loader) error { return l.Set(l.player, loader) }

func (l layered) tick() Tick {
	r := l.Tick()
	return Tick{Stats: r.Stats, Changed: len(r.Shown)+len(r.Hidden)+len(r.Edited) > 0, failed: r.Failed}
}

func (l layered) level(n int) level { return l.Level(n) }

// loadAhead asks for nothing: the coarse levels show the whole way already.
func (layered) loadAhead(*flight) (cancel func(), err error) { return func() {}, nil }
