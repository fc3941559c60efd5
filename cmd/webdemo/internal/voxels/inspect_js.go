package main

import (
	"github.com/chunkstream/chunkstream/internal/debugmap"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

// inspector is what the map and Explain show. It is the MapChoice of web/pages/voxels/protocol.ts.
type inspector struct {
	Level int
	// Selected is a chunk of that level, or nil. The map shows its layer.
	Selected *[3]int32
}

func (i *inspector) explain(k lod.Key) {
	i.Level, i.Selected = int(k.Level), &[3]int32{k.Pos.X, k.Pos.Y, k.Pos.Z}
}

// inspection is the Inspection of web/pages/voxels/protocol.ts.
type inspection struct {
	Name        string                     `json:"name"`
	IsTerrain   bool                       `json:"isTerrain"`
	Camera      pose                       `json:"camera"`
	Distance    *float64                   `json:"distance,omitempty"`
	Edits       string                     `json:"edits"`
	Level       int                        `json:"level"`
	Levels      int                        `json:"levels"`
	Map         debugmap.MapSnapshot       `json:"map"`
	Explanation *debugmap.ChunkExplanation `json:"explanation,omitempty"`
}

func (s *scene) inspect(stats streaming.TickStats) *inspection {
	g := s.game
	s.inspector.Level = min(max(s.inspector.Level, 0), g.Levels()-1)
	out := &inspection{
		Name: s.name, IsTerrain: s.farm != nil, Camera: poseOf(g.Camera), Edits: s.edits(stats),
		Level: s.inspector.Level, Levels: g.Levels(),
	}
	if target, ok := g.Target(); ok {
		out.Distance = &target.Distance
	}
	var level debugmap.Streamer = g.Streamer
	if g.Pyramid != nil {
		level = g.Pyramid.Level(out.Level)
	}
	camera := level.LastTick().Grid.Center.Y
	layer := camera
	if bounds := level.Tracker().Grid().Bounds; bounds != nil {
		layer = min(max(layer, bounds.Min.Y), bounds.Max.Y) // an object is seen from above its top
	}
	if at := s.inspector.Selected; at != nil {
		out.Explanation = debugmap.Explain(level, streaming.Coord{X: at[0], Y: at[1], Z: at[2]})
		out.Explanation.Level = out.Level
		layer = at[1]
	}
	out.Map.Capture(level, debugmap.Query{Layer: layer - camera})
	return out
}

func (s *scene) edits(stats streaming.TickStats) string {
	switch {
	case s.db == nil:
		return "in_memory"
	case stats.Unsaved > 0:
		return "unsaved"
	}
	return "saved"
}
