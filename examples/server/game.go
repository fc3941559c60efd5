package main

import (
	"log"
	"math"
	"math/rand/v2"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	viewRadius = 2    // in plots
	spawnWidth = 1024 // in tiles
	stride     = 0.4  // in tiles a tick
)

// A player wanders, and mows the grass underfoot.
type player struct {
	id      streaming.LoaderID
	feed    *streaming.Feed
	pos     streaming.Vec3
	heading float64
	// client stands in for the connection: it holds what the player was sent.
	client map[streaming.Coord]plot
}

// A game belongs to one goroutine, as its tracker and streamer do. A real
// server would pass its connections' input to that goroutine over a channel.
type game struct {
	tracker *streaming.Tracker
	plots   *streaming.Streamer[plot]
	players []*player
	random  *rand.Rand
	mown    int // tiles, since the start
}

func newGame(saves streaming.Store) (*game, error) {
	tracker, err := streaming.NewTracker(grid)
	if err != nil {
		return nil, err
	}
	meadow, err := newMeadow()
	if err != nil {
		return nil, err
	}
	plots, err := streaming.NewStreamer(tracker, streaming.Config[plot]{
		Source:  meadow,
		Workers: 2,   // with none, Tick would wait for the disk
		Budget:  128, // the default suits one viewer
		Store:   saves,
		Codec:   codec{},

		AutosaveTicks: 5 * ticksPerSecond,
	})
	if err != nil {
		return nil, err
	}
	// A fixed seed repeats the walks, so after a restart nothing is mown until
	// the players pass the point where they stopped.
	return &game{tracker: tracker, plots: plots, random: rand.New(rand.NewPCG(1, 2))}, nil
}

// join adds a player at a random place.
func (g *game) join() error {
	pos := streaming.Vec3{X: g.random.Float64() - 0.5, Z: g.random.Float64() - 0.5}.Scale(spawnWidth)
	// The margin keeps a player who paces across a border from being sent plots again.
	id, err := g.tracker.Add(streaming.Loader{Pos: pos, Radius: viewRadius, UnloadRadius: viewRadius + 1})
	if err != nil {
		return err
	}
	// Unlike the tracker's feed, the streamer's waits until there is a plot to send.
	feed, err := g.plots.Feed(id)
	if err != nil {
		return err
	}
	g.players = append(g.players, &player{
		id: id, feed: feed, pos: pos,
		heading: g.random.Float64() * 2 * math.Pi,
		client:  map[streaming.Coord]plot{},
	})
	return nil
}

// tick moves the players and streams the world around them.
func (g *game) tick() error {
	for _, p := range g.players {
		if err := g.walk(p); err != nil {
			return err
		}
	}
	g.stream()
	return nil
}

// stream loads and saves plots, and tells each player what changed.
func (g *game) stream() {
	g.tracker.Update()
	tick := g.plots.Tick()

	// Feeds are read after every tick, while each plot that entered is still in memory.
	for _, p := range g.players {
		for event := range p.feed.Read() {
			switch event.Kind {
			case streaming.Entered:
				p.client[event.Pos], _ = g.plots.Get(event.Pos)
			case streaming.Left:
				delete(p.client, event.Pos)
			}
		}
	}
	for _, change := range tick.Changes {
		switch change.Kind {
		case streaming.ChunkEdited:
			g.resend(change.Pos)
		case streaming.ChunkLoadFailed:
			log.Print(change.Err)
		}
	}
}

// walk takes a step, and mows the tile there if its plot has arrived.
func (g *game) walk(p *player) error {
	p.heading += g.random.NormFloat64() * 0.1
	p.pos = p.pos.Add(streaming.Vec3{X: math.Cos(p.heading), Z: math.Sin(p.heading)}.Scale(stride))
	if err := g.tracker.Move(p.id, p.pos); err != nil {
		return err
	}
	// Every Edit leads to a save, so look first.
	c, tile := spot{int32(math.Floor(p.pos.X)), int32(math.Floor(p.pos.Z))}.locate()
	if grass, ok := g.plots.Get(c); !ok || grass.tiles[tile] == mown || grass.tiles[tile] >= trunk {
		return nil
	}
	g.mown++
	return g.plots.Edit(c, func(grass *plot) { grass.tiles[tile], grass.hay = mown, grass.hay+1 })
}

// resend gives an edited plot to the players who hold a copy.
func (g *game) resend(c streaming.Coord) {
	grass, ok := g.plots.Get(c)
	if !ok {
		return // evicted in the tick that reports the edit
	}
	for _, p := range g.players {
		if p.feed.Has(c) {
			p.client[c] = grass
		}
	}
}
