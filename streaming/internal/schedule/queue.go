package schedule

import (
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// A tick may score this many chunks, and so many more for each unit of budget,
// before it gives up strict turns.
const baseEffort, effortPerLoad = 1 << 17, 64

// With a large budget, a loader's turn is a part of it and not one chunk. Turning to another
// loader for each chunk would give every load a job of its own.
const turnsInBudget, shortestTurn = 64, 4

// Chunks tells a [Queue] which chunks are waiting.
type Chunks interface {
	// Keep removes from m the chunks of a page that do not wait in a lane.
	Keep(lane Lane, page space.Key, m *space.Mask)
	// Has reports whether one chunk waits in a lane.
	Has(lane Lane, c space.Coord) bool
	// Waiting counts the chunks in a lane whose class is the given one or a more urgent one.
	Waiting(lane Lane, class soa.Class) int
}

// Queue says which chunk loads next: the first class that has one, within it the
// loader whose turn it is, and of that loader's chunks the one with the best score.
//
// There is no list of all waiting chunks, since keeping one in order is what stops
// a server from scaling. Each owner ranks its own chunks when its turn comes.
type Queue struct {
	scorer  *rank.Scorer
	chunks  Chunks
	meter   *Meter
	filters [Lanes]laneFilter

	lines     [Lanes][rank.Wanted]line
	spares    container.Spares[cursor]
	cursors   [Lanes]int // in use
	pressures [Fresh + 1][2]pressure
	lastLane  Lane
	loaders   int
	batches   uint64
	visits    int
	hurrying  bool // the urgent hints are in the FreshVisible lane, and up to date

	budget    int
	tick      int64
	effortEnd int     // the scorer's count at which the tick's effort is spent
	reordered int     // how often a hint has changed its place in this tick
	last      *cursor // the loader that had the last load
	walk      space.Walk
	runs      []space.Run // of a long turn
}

type laneFilter struct {
	chunks Chunks
	lane   Lane
}

func (f *laneFilter) Keep(page space.Key, m *space.Mask) { f.chunks.Keep(f.lane, page, m) }

// NewQueue returns a queue with no owners.
func NewQueue(s *rank.Scorer, chunks Chunks, m *Meter) *Queue {
	q := &Queue{scorer: s, chunks: chunks, meter: m}
	for lane := range Lanes {
		q.filters[lane] = laneFilter{chunks, lane}
	}
	return q
}

// Filter returns the filter for a lane's chunks.
func (q *Queue) Filter(lane Lane) rank.Filter { return &q.filters[lane] }

// Loaders returns the number of loaders.
func (q *Queue) Loaders() int { return q.loaders }

// Visits counts the times that an owner has begun to look through a zone.
func (q *Queue) Visits() int { return q.visits }

// Idle reports whether no owner has anything to look for.
func (q *Queue) Idle() bool { return q.spares.InUse() == 0 }

// StartTick renews the effort, once in each tick.
func (q *Queue) StartTick(t *Tick) {
	if q.tick == t.Now {
		return
	}
	q.tick, q.budget = t.Now, t.Budget
	q.effortEnd, q.last = q.scorer.Scored()+baseEffort+effortPerLoad*min(t.Budget, 1<<20), nil
	q.reordered = 0
	for lane := range q.pressures {
		for i := range q.pressures[lane] {
			q.pressures[lane][i].startTick(q.cursors[lane] > 0)
		}
	}
}

// Offer says what the caller can take.
type Offer struct {
	// Paused marks the lanes that have reached their limits.
	Paused [Lanes]bool
	// Limit is the first class for which there is no room.
	Limit soa.Class
	// Need is about how many chunks the caller will take.
	Need int
	// Sure, if set, says how many chunks of a lane and class are certain to load together.
	Sure func(Lane, soa.Class) int
}

// Pick is the chunk that goes first. It stays first until it no longer waits.
type Pick struct {
	Pos   space.Coord
	Lane  Lane
	Class soa.Class
	// Several means that the pick is several chunks that are sure to load together: all the
	// fresh ones of the class, or a long turn's. The caller then uses [Queue.Drain].
	Several bool
	turn    int

	key     uint64
	cursor  *cursor
	emptied classSet // earlier classes that had nothing in this lane

	contested bool // another lane had a chunk too
}

// Next returns the first pick, or false if there is none or the meter has run out.
func (q *Queue) Next(o *Offer) (Pick, bool) {
	if q.cursors[Retry]+q.cursors[Generate] == 0 {
		return q.from(0, Fresh, o)
	}
	var picks [Fresh + 1]Pick
	var found [Fresh + 1]bool
	best := Lanes
	for lane := Retry; lane <= Fresh; lane++ {
		if o.Paused[lane] || q.cursors[lane] == 0 {
			continue
		}
		if picks[lane], found[lane] = q.from(0, lane, o); found[lane] && (best == Lanes || q.outranks(&picks[lane], &picks[best])) {
			best = lane
		}
	}
	if best == Lanes || q.meter.Out() {
		return Pick{}, false
	}
	// Under pressure the lanes take turns, or an endless class in one would shut out the others.
	pressed, rivals := false, 0
	for lane := range picks {
		if found[lane] {
			rivals++
		}
		p := q.pressureOn(Lane(lane), picks[best].Class)
		pressed = pressed || found[lane] && p != nil && p.high()
	}
	if pressed && picks[best].cursor != nil {
		for best = (q.lastLane + 1) % (Fresh + 1); !found[best]; {
			best = (best + 1) % (Fresh + 1)
		}
	}
	picks[best].contested = rivals > 1
	return picks[best], true
}

// outranks compares the pick of a lane with that of an earlier lane. The scores of different loaders do not compare.
func (q *Queue) outranks(a, b *Pick) bool {
	if a.Class == b.Class {
		return q.loaders <= 1 && a.entry().Before(b.entry())
	}
	return rank.Urgency(a.Class) > rank.Urgency(b.Class)
}

// from picks from one lane, among the classes from rank.LoadOrder[first] on.
func (q *Queue) from(first int, lane Lane, o *Offer) (Pick, bool) {
	var emptied classSet
	for i := first; i < len(rank.LoadOrder); i++ {
		class := rank.LoadOrder[i]
		p := q.pressureOn(lane, class)
		if p != nil && p.high() && p.served { // this class had the last load, so the later ones go first
			if pick, ok := q.from(i+1, lane, o); ok {
				pick.emptied |= emptied
				return pick, true
			}
		}
		var pick Pick
		var ok bool
		switch {
		case q.lines[lane][class].empty():
		case class < o.Limit:
			pick, ok = q.inLine(lane, class, o)
		case class == soa.ClassUrgent && class == o.Limit && lane == Fresh && q.loaders == 1:
			pick, ok = q.hurry(o)
		}
		if ok || q.meter.Out() {
			pick.emptied = emptied
			return pick, ok
		}
		emptied |= 1 << class
	}
	if first == 0 {
		q.relieve(lane, emptied)
	}
	return Pick{}, false
}

func (p *Pick) entry() rank.Entry { return rank.Entry{Key: p.key, Pos: p.Pos} }

// hurry picks a visible chunk that an urgent hint covers too. It is for when the slots
// have no room for the hint's other chunks.
func (q *Queue) hurry(o *Offer) (Pick, bool) {
	if !q.hurrying {
		for _, c := range q.lines[Fresh][soa.ClassUrgent].allHints() {
			q.Wake(c.owner, FreshVisible)
		}
		q.hurrying = true
	}
	return q.inLine(FreshVisible, soa.ClassUrgent, o)
}

func (q *Queue) inLine(lane Lane, class soa.Class, o *Offer) (Pick, bool) {
	l := &q.lines[lane][class]
	waiting := q.chunks.Waiting(lane, class)
	need, turn := 2*o.Need/max(l.loaders.Len()+l.hints.Len(), 1), 1
	if lane != Retry && waiting > 0 && q.loaders > 1 && l.loaders.Len() > 0 && o.Sure != nil {
		sure := o.Sure(lane, class)
		if lane == Fresh && waiting <= sure {
			return Pick{Lane: lane, Class: class, Several: true}, true
		}
		if long := min(sure, q.budget/turnsInBudget, rank.Few); long >= shortestTurn && class != soa.ClassNear {
			need, turn = max(need, rank.Few), long
		}
	}
	for !l.empty() && q.meter.Left() {
		c := q.head(l, class)
		if c == nil {
			continue
		}
		e, ok := rank.Entry{}, false
		if waiting > 0 {
			e, ok = q.first(c, need)
		}
		switch {
		case !ok:
			q.advance(c)
		case c.place != 0 && c.head != e && !q.spent():
			q.reordered++
			c.head = e
			l.hints.Replace(c.place, c)
		default:
			return Pick{Pos: e.Pos, Lane: lane, Class: class, Several: turn > 1, turn: turn, key: e.Key, cursor: c}, true
		}
	}
	return Pick{}, false
}

// spent reports whether the tick's effort is used up. In a crowd, thousands of owners rank the same
// chunks, and each load spoils all their lists. From then on one owner goes on, and a loader pays later.
func (q *Queue) spent() bool { return q.scorer.Scored()+q.reordered > q.effortEnd }

// head returns the cursor whose turn it is, or nil if it had to leave the line.
func (q *Queue) head(l *line, class soa.Class) *cursor {
	if l.hints.Len() > 0 {
		return l.hints.At(1)
	}
	if c := q.last; c != nil && q.spent() && q.lineOf(c, c.zone) == l {
		return c
	}
	c := l.loaders.Next()
	if c.owner.ClassOf(c.zone) != class { // it moved, and its nearer chunks come first
		zone, _ := c.owner.ZoneOf(class)
		l.loaders.Leave(&c.seats[zone])
		return nil
	}
	return c
}

// first returns the best of a cursor's chunks that still wait.
func (q *Queue) first(c *cursor, need int) (rank.Entry, bool) {
	for {
		e, ok := q.scorer.First(&c.list, &c.owner.Area, c.zone, &q.filters[c.lane], need)
		if !ok || q.chunks.Has(c.lane, e.Pos) {
			return e, ok
		}
		c.list.Pop()
	}
}

// Took charges a pick to its owner. Call no other method between Next and Took.
func (q *Queue) Took(p Pick) {
	if c := p.cursor; c.owner.IsLoader() {
		q.lineOf(c, c.zone).loaders.Charge(&c.seats[c.zone], c.owner.share, p.turn)
		q.last = c
	}
	lane := min(p.Lane, Fresh)
	if p.contested { // a hurried round for the ground often has one lane alone, and must not use up its turn
		q.lastLane = lane
	}
	q.relieve(lane, p.emptied)
	near, urgent := q.pressureOn(lane, soa.ClassNear), q.pressureOn(lane, soa.ClassUrgent)
	if near.served = p.Class == soa.ClassNear; !near.served {
		urgent.served = p.Class == soa.ClassUrgent
	}
}

// Drain hands out the chunks of a pick that is several, a page at a time, for as long as take returns true.
func (q *Queue) Drain(p Pick, take func(page space.Key, m *space.Mask) bool) {
	if p.cursor != nil {
		q.drainTurn(p, take)
	} else {
		q.drainClass(p.Class, take)
	}
}

func (q *Queue) drainTurn(p Pick, take func(page space.Key, m *space.Mask) bool) {
	shape, c := q.scorer.Shape, p.cursor
	q.runs = q.runs[:0]
	for _, e := range c.list.Take(p.turn) {
		key := shape.Key(e.Pos)
		i := slices.IndexFunc(q.runs, func(r space.Run) bool { return r.Page == key })
		if i < 0 {
			i, q.runs = len(q.runs), append(q.runs, space.Run{Page: key})
		}
		q.runs[i].Mask.Set(shape.Bit(e.Pos))
	}
	p.turn = 0
	for i := range q.runs {
		q.chunks.Keep(p.Lane, q.runs[i].Page, &q.runs[i].Mask)
		p.turn += q.runs[i].Mask.Count()
	}
	q.Took(p)
	handedOut := false
	defer func() {
		if !handedOut { // its list lacks chunks that still wait
			c.list.Reset()
		}
	}()
	for i := range q.runs {
		if r := &q.runs[i]; !r.Mask.Empty() && !take(r.Page, &r.Mask) {
			return
		}
	}
	handedOut = true
}

func (q *Queue) drainClass(class soa.Class, take func(page space.Key, m *space.Mask) bool) {
	l, w := &q.lines[Fresh][class], &q.walk
	for !l.empty() && q.chunks.Waiting(Fresh, class) > 0 {
		c := q.head(l, class)
		if c == nil {
			continue
		}
		for w.StartZones(q.scorer.Shape, &c.owner.Zones[c.zone], &c.owner.passed[c.zone]); w.Next(); {
			q.chunks.Keep(Fresh, w.Key, &w.Mask)
			if !w.Mask.Empty() && !take(w.Key, &w.Mask) {
				return
			}
		}
		q.advance(c)
	}
}

// Trim gives back storage after a burst.
func (q *Queue) Trim() {
	for lane := range q.lines {
		for class := range q.lines[lane] {
			q.lines[lane][class].loaders.Trim()
			q.lines[lane][class].hints.Trim()
		}
	}
}
