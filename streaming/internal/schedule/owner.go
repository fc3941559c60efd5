package schedule

import (
	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// Lane is a kind of waiting chunk. Each kind has a limit of its own, so each has
// its own queues: when one lane must pause, nobody loses a place in the others.
type Lane uint8

// Within a class, lanes are served in this order, or with one loader by score.
const (
	// Retry is the chunks that failed and are due again.
	Retry Lane = iota
	// Generate is the chunks that the store is known to lack.
	Generate
	// Fresh is the chunks that have not been tried.
	Fresh
	// FreshVisible is those of Fresh that are within some Radius. It lets an urgent hint
	// hurry them while its own chunks have no room.
	FreshVisible

	Lanes
)

// Owner is a loader, a hint or a predicted point, as a [Queue] knows it.
type Owner struct {
	rank.Area
	share   float64
	cursors [Lanes]*cursor
	// passed is the part of each zone in which the owner has found nothing more to load, and
	// which it has covered ever since. Drain skips it: if a chunk there comes to wait again,
	// some owner is woken for it.
	passed rank.Zones
}

// cursor is an owner's progress through one lane. It exists only while the owner
// may have chunks there, so an owner with nothing to load costs nothing.
type cursor struct {
	owner *Owner
	lane  Lane
	zone  int // the first that may have a waiting chunk
	list  rank.Shortlist

	// A loader has a seat in the turns of its present zone. When it moves it starts
	// again from its first zone, and keeps the later seats, so that it loses no place.
	seats [len(rank.Zones{})]Seat[*cursor]

	// A hint stands in a heap, ordered by batch and then by head, which ranks at least as
	// high as its best chunk. The batch is 0 unless the hint came while its class was under pressure.
	batch uint64
	head  rank.Entry
	place int
}

// unscanned goes before every entry, so that a hint under it is scanned first.
var unscanned = rank.Entry{Key: 1<<64 - 1}

func (c *cursor) Before(o *cursor) bool {
	return c.batch < o.batch || c.batch == o.batch && c.head.Before(o.head)
}

func (c *cursor) Placed(place int) { c.place = place }

// line is the owners that wait in one lane and class. Loaders take turns. Hints and
// predicted points have classes of their own, and are merged by score.
type line struct {
	loaders Turns[*cursor]
	hints   container.Heap[*cursor]
}

func (l *line) empty() bool { return l.loaders.Len()+l.hints.Len() == 0 }

func (q *Queue) lineOf(c *cursor, zone int) *line { return &q.lines[c.lane][c.owner.ClassOf(zone)] }

// Add enters a new owner, whose Class is set.
func (q *Queue) Add(o *Owner) {
	if o.share, o.passed = 1, rank.NoZones; o.IsLoader() {
		q.loaders++
	}
}

// Remove forgets an owner.
func (q *Queue) Remove(o *Owner) {
	for _, c := range o.cursors {
		if c != nil {
			q.retire(c)
		}
	}
	if o.IsLoader() {
		q.loaders--
	}
}

// SetShare changes a loader's share of the loads.
func (q *Queue) SetShare(o *Owner, share float64) {
	if o.share == share {
		return
	}
	o.share = share
	for _, c := range o.cursors {
		for zone := 0; c != nil && zone < len(c.seats); zone++ {
			if seat, turns := &c.seats[zone], &q.lineOf(c, zone).loaders; seat.Taken() {
				turns.Leave(seat)
				turns.Join(seat, share)
			}
		}
	}
}

// Moved says that an owner's area has changed, from some zones. Its chunks are scored when its turn comes.
func (q *Queue) Moved(o *Owner, from *rank.Zones) {
	for zone := range o.Zones {
		o.passed[zone] = o.passed[zone].StillIn(from[zone], o.Zones[zone])
	}
	q.restart(o, Fresh)
	for _, lane := range [...]Lane{Retry, Generate} {
		if o.cursors[lane] != nil || q.chunks.Waiting(lane, soa.ClassHinted) > 0 {
			q.restart(o, lane)
		}
	}
	// One loader alone shuts nobody out.
	for lane := Retry; lane <= Fresh && (q.loaders > 1 || !o.IsLoader()); lane++ {
		if p := q.pressureOn(lane, o.Class); p != nil {
			p.arrived = true
		}
	}
}

// Wake makes an owner look through a lane again, from its first zone.
func (q *Queue) Wake(o *Owner, lane Lane) {
	if lane == Fresh {
		o.passed = rank.NoZones
	}
	q.restart(o, lane)
}

func (q *Queue) restart(o *Owner, lane Lane) {
	c := o.cursors[lane]
	if c == nil {
		c = q.spares.Get()
		q.cursors[lane]++
		c.owner, c.lane, c.batch, o.cursors[lane] = o, lane, 0, c
		if p := q.pressureOn(lane, o.Class); !o.IsLoader() && p != nil && p.high() {
			q.batches++
			c.batch = q.batches // behind the hints that it would otherwise shut out
		}
	}
	q.hurrying = q.hurrying && lane == FreshVisible
	q.enter(c, 0)
}

func (q *Queue) enter(c *cursor, zone int) {
	q.visits++
	c.zone = zone
	c.list.Reset()
	switch l := q.lineOf(c, zone); {
	case c.owner.IsLoader():
		c.seats[zone].Owner = c
		l.loaders.Join(&c.seats[zone], c.owner.share)
	case c.place == 0:
		c.head = unscanned
		l.hints.Push(c)
	default:
		c.head = unscanned
		l.hints.Replace(c.place, c)
	}
}

// advance moves on from a zone in which nothing waits.
func (q *Queue) advance(c *cursor) {
	if c.lane == Fresh {
		c.owner.passed[c.zone] = c.owner.Zones[c.zone]
	}
	for zone := c.zone + 1; zone < len(c.seats); zone++ {
		if c.owner.Zones[zone] != space.NoZone {
			q.lineOf(c, c.zone).loaders.Leave(&c.seats[c.zone])
			q.enter(c, zone)
			return
		}
	}
	q.retire(c)
}

func (q *Queue) retire(c *cursor) {
	for zone := range c.seats {
		q.lineOf(c, zone).loaders.Leave(&c.seats[zone])
	}
	if c.place != 0 {
		q.lineOf(c, 0).hints.Remove(c.place)
	}
	if q.last == c {
		q.last = nil
	}
	c.list.Reset()
	c.owner.cursors[c.lane], c.owner = nil, nil
	q.cursors[c.lane]--
	q.spares.Put(c)
}

// Rescore makes the hints find their places anew, after the scorer's weights changed.
// Loaders need nothing: their turns do not depend on scores.
func (q *Queue) Rescore() {
	for lane := range q.lines {
		for class := range q.lines[lane] {
			for _, c := range q.lines[lane][class].allHints() {
				q.enter(c, 0)
			}
		}
	}
}

func (l *line) allHints() (all []*cursor) {
	for i := range l.hints.Len() {
		all = append(all, l.hints.At(i+1))
	}
	return all
}
