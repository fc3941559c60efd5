package contract

import (
	"context"
	"iter"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
)

type (
	coord    = streaming.Coord
	key      = lod.Key
	loader   = streaming.Loader
	config   = streaming.Config[plot]
	delivery = lod.Delivery[plot]
)

// engine is a streamer or a pyramid. The exported methods are theirs as they stand. The
// others hide the differences: to a streamer, a chunk's key has level 0.
type engine interface {
	Add(loader) (streaming.LoaderID, error)
	Move(streaming.LoaderID, streaming.Vec3) error
	Remove(streaming.LoaderID) error
	Ready(streaming.LoaderID) (bool, float64)
	Waiting() iter.Seq2[streaming.LoaderID, int]
	Throttled() iter.Seq2[streaming.LoaderID, int]
	SetBudget(int) error
	SetPaused(bool)
	Observe(streaming.Observer)
	Edit(coord, func(*plot)) error
	EditAll([]coord, func([]*plot)) error
	Fetch(coord, func(plot, error)) *streaming.Request
	Flush(context.Context) error
	StartFlush() *streaming.Request
	Discard(coord) bool
	Unsaved() iter.Seq2[coord, plot]
	Shutdown(context.Context) error
	Close() error

	tick() streaming.TickResult
	get(key) (plot, bool)
	version(key) uint64
	invalidate(key)
	explain(key) string
	outbox(streaming.LoaderID) (outbox, error)
}

type outbox interface {
	Next() (delivery, bool)
	Versions() (now, had uint64)
	Has(key) bool
	Len() int
	Resend(key)
	Report(sentBytes int, waiting bool)
	Close()
}

type streamer struct{ *streaming.Streamer[plot] }

func newStreamer(c config) streamer {
	return streamer{must(streaming.NewStreamer(must(streaming.NewTracker(columns)), c))}
}

func (s streamer) Add(l loader) (streaming.LoaderID, error) { return s.Tracker().Add(l) }
func (s streamer) Remove(id streaming.LoaderID) error       { return s.Tracker().Remove(id) }
func (s streamer) get(k key) (plot, bool)                   { return s.Get(k.Pos) }
func (s streamer) version(k key) uint64                     { return s.Version(k.Pos) }
func (s streamer) invalidate(k key)                         { s.Invalidate(k.Pos) }
func (s streamer) explain(k key) string                     { return s.Explain(k.Pos).String() }

func (s streamer) Move(id streaming.LoaderID, pos streaming.Vec3) error {
	return s.Tracker().Move(id, pos)
}

func (s streamer) tick() streaming.TickResult {
	s.Tracker().Update()
	return s.Tick()
}

func (s streamer) outbox(id streaming.LoaderID) (outbox, error) {
	o, err := s.Outbox(id)
	return streamerOutbox{o}, err
}

type streamerOutbox struct{ *streaming.Outbox[plot] }

func (o streamerOutbox) Has(k key) bool { return o.Outbox.Has(k.Pos) }
func (o streamerOutbox) Resend(k key)   { o.Outbox.Resend(k.Pos) }

func (o streamerOutbox) Next() (delivery, bool) {
	d, more := o.Outbox.Next()
	return delivery{Kind: d.Kind, Key: key{Pos: d.Pos}, Data: d.Data}, more
}

type pyramid struct{ *lod.Pyramid[plot] }

// pyramidConfig has the settings of c that a pyramid has too.
func pyramidConfig(c config, levels int) lod.Config[plot] {
	return lod.Config[plot]{
		Grid: columns, Levels: levels, Fold: fold, Source: c.Source.(lod.Source[plot]), Sink: c.Sink.(lod.Sink[plot]),
		Budget: c.Budget, Cost: c.Cost, TimeBudget: c.TimeBudget, Workers: c.Workers,
		RetryTicks: c.RetryTicks, MaxRetryTicks: c.MaxRetryTicks,
		Store: c.Store, Codec: c.Codec, AutosaveTicks: c.AutosaveTicks, MaxUnsaved: c.MaxUnsaved,
		Deactivate: c.Deactivate, CanEdit: c.CanEdit, Logger: c.Logger,
	}
}

func (p pyramid) get(k key) (plot, bool) { return p.Get(k) }
func (p pyramid) version(k key) uint64   { return p.Version(k) }
func (p pyramid) invalidate(k key)       { p.Invalidate(k) }
func (p pyramid) explain(k key) string   { return p.Explain(k).String() }

func (p pyramid) tick() streaming.TickResult {
	r := p.Tick()
	return streaming.TickResult{Stats: r.Stats, Changes: r.Changes, Totals: r.Totals, Traffic: r.Traffic}
}

func (p pyramid) outbox(id streaming.LoaderID) (outbox, error) { return p.Outbox(id) }
