package lod

import (
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
)

// Delivery is one message for a client.
type Delivery[T any] struct {
	// Kind is Entered, Updated or Left.
	Kind streaming.FeedKind
	// Key is the chunk.
	Key Key
	// Data is the chunk's present content, for Entered and Updated. It is the pyramid's
	// own: encode or copy it before the next edit or tick.
	Data T
}

// Outbox is a [streaming.Outbox] for every level, and its methods mean the same. It gives what a
// client's pyramid with the same loader needs: all within the Radius at each level, widened to whole
// parents. The ground underfoot comes first, and then coarse before fine.
type Outbox[T any] struct {
	box     watch.Outbox
	pyramid *Pyramid[T]
	loader  *loader
}

// Outbox opens an outbox for a loader whose client has no chunk yet. It fails with
// [streaming.ErrUnknownLoader] or [streaming.ErrClosed].
func (p *Pyramid[T]) Outbox(id streaming.LoaderID) (*Outbox[T], error) {
	if p.made().engine.Closed() {
		return nil, streaming.ErrClosed
	}
	if _, err := p.front.demand.trackers[0].Loader(id); err != nil {
		return nil, err
	}
	l := p.front.demand.loaders[id]
	o := &Outbox[T]{pyramid: p, loader: l}
	p.engine.Post().Open(&o.box, uint64(id))
	l.outboxes = append(l.outboxes, &o.box)
	p.front.followOutboxes(l, &o.box)
	return o, nil
}

// followOutboxes moves some of a loader's outboxes to where it now is.
func (f *front[T]) followOutboxes(l *loader, outboxes ...*watch.Outbox) {
	if len(outboxes) == 0 || !l.placed {
		return
	}
	if l.areas == nil {
		l.areas = make([]rank.Area, len(l.spans))
	}
	lens := rank.NewLens(l.plan.view, f.tree.shape.ChunkSize)
	for i, s := range l.spans {
		level, area := uint8(i), &l.areas[i]
		zones := rank.Zones{f.tree.widened(level, s[needNear]), f.tree.widened(level, s[needVisible]), space.NoZone}
		*area = rank.Area{Center: l.plan.center.Coarser(level), MaxDistance: l.plan.farthest + 1, Zones: zones, Lens: lens}
		if s == noSpan {
			area = nil
		}
		kept := f.tree.widened(level, s[needKept])
		for _, o := range outboxes {
			o.Follow(level, &zones[1], &kept, area)
		}
	}
}

// Next returns the next delivery and counts it as sent, or returns false if there is none for now.
func (o *Outbox[T]) Next() (d Delivery[T], ok bool) {
	if !o.made().HasNews() || o.pyramid.engine.Closed() {
		return d, false
	}
	c, ok := o.box.Next()
	if !ok {
		return d, false
	}
	d.Kind, d.Key = streaming.FeedKind(o.box.Last.Kind), keyOf(o.box.Last.At)
	if c.Known() {
		d.Data = o.pyramid.engine.Content(c)
	}
	return d, true
}

// Versions returns the [Pyramid.Version] of the last delivery, and the version that the client had before.
func (o *Outbox[T]) Versions() (now, had uint64) { return o.made().Versions() }

// Has reports whether a chunk has been delivered, and has not yet Left.
func (o *Outbox[T]) Has(k Key) bool { return o.made().Has(k.address()) }

// Len returns how many deliveries Next would give now.
func (o *Outbox[T]) Len() int {
	if !o.made().HasNews() || o.pyramid.engine.Closed() {
		return 0
	}
	return o.box.Len()
}

// Resend has a chunk that the client has delivered again, as Updated.
func (o *Outbox[T]) Resend(k Key) { o.made().Resend(k.address()) }

// Report tells the stats what the connection has sent since the last call, and whether it is holding deliveries back.
func (o *Outbox[T]) Report(sentBytes int, throttled bool) { o.made().Report(sentBytes, throttled) }

// Close ends the outbox and drops what was not sent. It may be called again.
func (o *Outbox[T]) Close() {
	o.made().Close()
	o.loader.outboxes = slices.DeleteFunc(o.loader.outboxes, func(other *watch.Outbox) bool { return other == &o.box })
}

func (o *Outbox[T]) made() *watch.Outbox {
	if o.pyramid == nil {
		panic("lod: an Outbox must be made with Pyramid.Outbox")
	}
	return &o.box
}
