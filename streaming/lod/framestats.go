package lod

import "github.com/chunkstream/chunkstream/streaming"

// FrameStats joins the game's figures with those of the last tick, as [streaming.Streamer.FrameStats] does.
func (p *Pyramid[T]) FrameStats(f streaming.Frame) streaming.FrameStats {
	return f.Stats(p.made().last.Stats, p.demand.trackers...)
}
