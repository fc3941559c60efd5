package streaming

import (
	"runtime/metrics"
	"sync"
	"time"
)

// Stats is one frame's stats from any schema. The FrameStats that statsgen
// generates is one, the engine's and a game's own alike, so the HUD, the
// diagnostics page and the metrics all take it. Pass a pointer to avoid an
// allocation.
type Stats interface {
	// DescribeStats returns a new slice with one element for each stat. The
	// answer is the same for every value of a type, so ask once.
	DescribeStats() []StatInfo
	// AppendStats appends the stats' values in the same order. A bool is 0 or 1,
	// and an enum is its value's number.
	AppendStats(dst []float64) []float64
}

// StatInfo is what a schema says about one stat. It is an alias of an unnamed
// struct so that a game's generated code has the same type without importing
// this package.
type StatInfo = struct {
	// Index is its place in a frame.
	Index int `json:"index"`
	// Name is its name in the schema, such as "frame_time_ms".
	Name string `json:"name"`
	// Key is its name in JSON and TypeScript, such as "frameTimeMs".
	Key string `json:"key"`
	// Type is "float", "int", "bool", or the name of an enum.
	Type string `json:"type"`
	// Unit and Description are text for people. Either may be empty.
	Unit        string `json:"unit"`
	Description string `json:"description"`
	// Aggregate says how to sum up several frames: "latest", "mean", "max" or "sum".
	Aggregate string `json:"aggregate"`
	// Kind is "gauge", or "counter" for a total since the start.
	Kind string `json:"kind"`
	// Overlay is whether the overlay gives it a line of its own.
	Overlay bool `json:"overlay"`
	// Values names an enum's values, each at its number. It is empty for other types.
	Values []string `json:"values"`
}

var _ Stats = FrameStats{}

// Frame is the part of a frame's stats that only the game knows. Every field is optional.
type Frame struct {
	// Time is how long the frame took.
	Time time.Duration
	// Pos is the camera's position.
	Pos Vec3
	// Yaw and Pitch are the camera's angles in degrees.
	Yaw, Pitch float64
	// AtlasTotal and AtlasUsed count the renderer's cells.
	AtlasTotal, AtlasUsed int
}

// FrameStats joins the game's figures with those of the last tick. Neither it nor
// [FrameStats.Pack] allocates:
//
//	buf = s.FrameStats(frame).Pack(buf)
func (s *Streamer[T]) FrameStats(f Frame) FrameStats {
	stats := f.Stats(s.last.Stats, s.Tracker())
	stats.fromTraffic(&s.last.Traffic)
	return stats
}

// Stats is [Streamer.FrameStats] for whatever else ticks, such as a pyramid with
// a tracker for each level. The first tracker's grid gives the camera's chunk.
func (f Frame) Stats(tick TickStats, trackers ...*Tracker) (s FrameStats) {
	s.fromFrame(&f)
	s.fromTickStats(&tick)
	s.FrameTimeMs = float64(f.Time) / float64(time.Millisecond)
	s.WasmMemoryBytes = runtimeMemory.read()
	s.SaveFailing = tick.SaveErr != nil
	for _, t := range trackers {
		s.ActiveChunks += int64(t.ActiveCount())
	}
	if len(trackers) > 0 {
		c := trackers[0].Grid().ChunkAt(f.Pos)
		s.CameraChunkX, s.CameraChunkY, s.CameraChunkZ = int64(c.X), int64(c.Y), int64(c.Z)
	}
	return s
}

var runtimeMemory memoryGauge

// memoryGauge asks the runtime on every 16th call only, since that takes a lock
// that the allocator needs too.
type memoryGauge struct {
	mu      sync.Mutex
	samples [2]metrics.Sample
	calls   uint
}

func (g *memoryGauge) read() int64 {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.calls%16 == 0 {
		g.samples[0].Name, g.samples[1].Name = "/memory/classes/total:bytes", "/memory/classes/heap/released:bytes"
		metrics.Read(g.samples[:])
	}
	g.calls++
	return int64(g.samples[0].Value.Uint64() - g.samples[1].Value.Uint64())
}
