package lod

import (
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
)

// Tick does one frame's work: it follows the loaders, loads within the budget, and
// brings the cut up to date. With workers it never waits for a source or a disk.
// After Close it does nothing. It panics if it is called from a callback.
//
// If the sink panics and the caller recovers, the next Tick only makes the rest of
// the sink's calls, and returns the result that was lost. After a panic in any other
// callback, the next tick goes on from there.
func (p *Pyramid[T]) Tick() Result {
	if sink := &p.made().front.sink; sink.due || p.engine.Tick() {
		p.takeReport()
		p.engine.Inside("Tick", sink.deliver)
	}
	return p.front.result
}

// LastTick returns what the last Tick returned.
func (p *Pyramid[T]) LastTick() Result { return p.made().front.result }

func (p *Pyramid[T]) takeReport() {
	report, r := p.engine.Report(), &p.front.result
	r.Stats = streaming.TickStats(engine.StatsOf[streaming.StreamState, streaming.StallReason](report))
	r.Totals, r.Traffic = streaming.Totals(report.Totals), streaming.Traffic(report.Traffic)
}

// FrameStats joins the game's figures with those of the last tick, as [streaming.Streamer.FrameStats] does.
func (p *Pyramid[T]) FrameStats(f streaming.Frame) streaming.FrameStats {
	r := &p.made().front.result
	s := f.Stats(r.Stats, p.front.demand.trackers...)
	s.LoadBatches, s.SentBytes, s.ThrottledLoaders = int64(r.Traffic.Batches), int64(r.Traffic.SentBytes), int64(r.Traffic.Throttled)
	return s
}

// Observe sets the observer, in place of any before; see [streaming.Observer].
func (p *Pyramid[T]) Observe(o streaming.Observer) { p.made().engine.Observe(schedule.Observer(o)) }

// Totals counts what all ticks so far have done.
func (p *Pyramid[T]) Totals() streaming.Totals { return p.LastTick().Totals }
