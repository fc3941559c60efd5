package game

import (
	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/tiles"
)

// Description is what the page needs once.
type Description struct {
	Layout    []uint32   `json:"layout"`
	ChunkSize int        `json:"chunkSize"`
	Workers   int        `json:"workers"`
	Palette   [][3]uint8 `json:"palette"`
	Settings  Settings   `json:"settings"`
}

// Inspection is what the side panel shows.
type Inspection struct {
	Map         *debugmap.MapSnapshot      `json:"map"`
	Explanation *debugmap.ChunkExplanation `json:"explanation,omitempty"`
}

// Describe returns the stats layout, the tiles' colours and the current settings.
func (g *Game) Describe() Description {
	d := Description{Layout: streaming.StatsLayout(), ChunkSize: tiles.ChunkSize, Workers: workers, Settings: g.settings}
	for tile := range 256 {
		c := tiles.Tile(tile).Color()
		d.Palette = append(d.Palette, [3]uint8{c.R, c.G, c.B})
	}
	return d
}

// Scene returns the chunks and loaders that the main view covers. It is valid until the next call.
func (g *Game) Scene() *debugmap.MapSnapshot {
	g.scene.Capture(g.streamer, debugmap.Query{Follow: g.player, Reach: g.sceneReach})
	return &g.scene
}

// Inspect returns the debug map, valid until the next call, and explains the selected chunk.
func (g *Game) Inspect() Inspection {
	g.panel.Capture(g.streamer, debugmap.Query{Follow: g.player})
	out := Inspection{Map: &g.panel}
	if g.selected != nil {
		out.Explanation = debugmap.Explain(g.streamer, *g.selected)
	}
	return out
}

// Flatten returns a byte for each tile of a chunk, and x, y, w, h for each collision rectangle.
func Flatten(chunk *tiles.Chunk) (cells, rects []byte) {
	cells = make([]byte, len(chunk.Tiles()))
	for i, tile := range chunk.Tiles() {
		cells[i] = byte(tile)
	}
	for _, r := range chunk.Rects() {
		rects = append(rects, byte(r.X), byte(r.Y), byte(r.W), byte(r.H))
	}
	return cells, rects
}
