package streaming

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/engine"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// front is a streamer's side of its engine. It orders the loads by its wants, and turns
// the engine's news into the tick's changes and the feeds' events.
type front struct {
	*wants
	pick schedule.Pick // the last

	changes  changeBatch
	arrivals arrivals
	hadNews  bool // the last tick had changes or events
}

func (f *front) Idle() bool {
	return !f.hadNews && f.events == 0 && f.queue.Idle() && !f.lanes.Pending() && len(f.predictions) == 0 &&
		f.waits.Idle() && !f.arrivals.board.Alerted()
}

func (f *front) BeginTick(afterPanic bool) {
	if !afterPanic {
		f.changes.Reset()
	}
	f.advancePredictions()
}

func (f *front) EndWaits() { f.waits.EndSome() }

func (f *front) EndTick() (events int, busy bool) {
	f.arrivals.deliver()
	events, f.events = f.events, 0
	f.hadNews = events+f.changes.Len() > 0
	return events, false
}

func (f *front) Trim() {
	f.changes.items = container.Trimmed(f.changes.items)
	f.keys = container.Trimmed(f.keys[:0])
	f.arrivals.board.Trim()
	f.demand.Trim()
	f.lanes.Trim()
	f.queue.Trim()
}

// With one level there is nowhere to carry edits, and nothing to hide before it is dropped.
func (*front) CarryEdits() {}
func (*front) Closing()    {}

func (f *front) BeginLoads() bool {
	f.wakeAll()
	return !f.queue.Idle()
}

func (f *front) Next(o *schedule.Offer) (pick engine.Pick, ok bool) {
	f.queue.StartTick(f.tick)
	f.pick, ok = f.queue.Next(o)
	pick.Lane = f.pick.Lane
	if ok && !f.pick.Several {
		pick.Chunk = f.chunks.At(f.pick.Pos)
	}
	return pick, ok
}

func (f *front) Took() { f.queue.Took(f.pick) }

func (f *front) Drain(take func(*resident.Page, *space.Mask) bool) {
	f.queue.Drain(f.pick, func(key space.Key, m *space.Mask) bool { return take(f.chunks.Find(key), m) })
}

func (f *front) Moved(p *resident.Page) { f.arrivals.board.Alert(p.Key()) }

func (f *front) Changed(kind soa.ChangeKind, p *resident.Page, m *space.Mask) {
	shape := f.tracker.shape
	origin := shape.Origin(p.Key())
	for bit := range m.All() {
		f.changes.Append(Change{Kind: ChangeKind(kind), Pos: Coord(shape.At(origin, bit))})
	}
}

func (f *front) Failed(at space.Address, _, reported error) {
	f.changes.Append(Change{Kind: ChunkLoadFailed, Pos: Coord(at.Pos), Err: reported})
}
