package game

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/tiles"
)

// Settings is what the page's controls change.
type Settings struct {
	Budget        int  `json:"budget"`
	Paused        bool `json:"paused"`
	Round         bool `json:"round"`
	Radius        int  `json:"radius"`
	PreloadRadius int  `json:"preloadRadius"`
	UnloadRadius  int  `json:"unloadRadius"`
	LatencyMs     int  `json:"latencyMs"`
	FailPercent   int  `json:"failPercent"`
	streaming.PriorityWeights
}

func defaultSettings() Settings {
	return Settings{
		Budget: 4, Radius: 3, PreloadRadius: 4, UnloadRadius: 5, LatencyMs: 60,
		PriorityWeights: streaming.DefaultWeights(),
	}
}

// command is the Command of web/pages/demo/protocol.ts.
type command struct {
	Type     string   `json:"type"`
	X        float64  `json:"x"`
	Y        float64  `json:"y"`
	Digging  bool     `json:"digging"`
	Reach    int      `json:"reach"`
	Settings Settings `json:"settings"`
}

// Command obeys one JSON message from the page.
func (g *Game) Command(text []byte) error {
	c := command{Settings: g.settings}
	if err := json.Unmarshal(text, &c); err != nil {
		return fmt.Errorf("reading a command: %w", err)
	}
	at := streaming.Vec3{X: c.X, Y: c.Y}
	switch c.Type {
	case "steer":
		g.steering, g.digging = at, c.Digging
	case "dig":
		return g.dig(at)
	case "fly_to":
		return g.fly(at)
	case "fly_far":
		// A held key decides, since the player may not have finished turning.
		return g.fly(g.pos.Add(cmp.Or(g.steering, g.heading).Unit().Scale(farFlight)))
	case "add_loader":
		return g.addWanderer(at)
	case "remove_loaders":
		return g.removeWanderers()
	case "select":
		g.selected = new(tiles.Grid().ChunkAt(at))
	case "deselect":
		g.selected = nil
	case "look":
		g.sceneReach = c.Reach
	case "configure":
		return g.configure(c.Settings)
	default:
		return fmt.Errorf("unknown command %q", c.Type)
	}
	return nil
}

// configure applies all of the settings or none.
func (g *Game) configure(s Settings) error {
	old := g.settings
	err := g.apply(s)
	if err != nil {
		_ = g.apply(old) // these were accepted before
	}
	return err
}

func (g *Game) apply(s Settings) error {
	g.settings = s
	g.source.latencyMs.Store(int64(s.LatencyMs))
	g.source.failPercent.Store(int64(s.FailPercent))
	g.streamer.SetPaused(s.Paused)
	if err := g.streamer.SetBudget(s.Budget); err != nil {
		return err
	}
	if err := g.streamer.SetWeights(s.PriorityWeights); err != nil {
		return err
	}
	return g.tracker.Set(g.player, g.playerLoader())
}
