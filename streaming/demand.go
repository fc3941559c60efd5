package streaming

import (
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/internal/bitpage"
	"github.com/chunkstream/chunkstream/internal/soa"
)

// wantedClasses is the number of classes that ask for a chunk to be loaded.
const wantedClasses = ClassTrailing

// demand is the half of a streamer that knows nothing of content: which chunks
// are wanted, how much, and which comes next. A chunk that only waits is a few
// bits of a page; it gets a row of the chunk table when its load starts.
type demand struct {
	tracker *Tracker
	shape   *pageShape
	pages   pageSet[demandPage]
	touched []*demandPage // pages with changes that the next tick must see
	alerted []*demandPage // pages whose waiting feeds may have news

	wants    soa.Wants[want]
	byLoader []int32 // a loader's row in the tracker → its row in wants
	scorer   scorer
	minCos   float64 // of the turn that renews a loader's scores
	queue    wantQueue
	reopened []pageKey // pages in which a chunk became loadable again

	visible int // chunks within some Radius
	events  int // tracker events since the last tick
	renewed int // counts the times that any want's scores were renewed
}

type demandPage struct {
	key       pageKey
	listed    bool // in demand.touched
	alerted   bool // in demand.alerted
	rows      *[bitpage.Size]int32
	waiters   []*feedPage
	taken     mask // not to be queued: resident, loading, blocked, or waiting to retry
	known     mask // has a row
	resident  mask
	active    mask
	activated mask // what the changes have said
	changed   mask // its class or its being active may have changed since the last tick
	wanted    [wantedClasses]bitpage.Counter
}

// classOf returns the class that a chunk has if it is resident.
func (p *demandPage) classOf(bit int) Class {
	for class := range wantedClasses {
		if p.wanted[class].Any.Has(bit) {
			return class
		}
	}
	if p.active.Has(bit) {
		return ClassTrailing
	}
	return ClassCached
}

// turnOf returns a chunk's turn to load, or 0 if nothing asks for it.
func (p *demandPage) turnOf(bit int) (turn uint64) {
	for class := range wantedClasses {
		if p.wanted[class].Any.Has(bit) {
			turn = max(turn, loadTurn[class])
		}
	}
	return turn
}

// inUse sets m to the chunks that are wanted, active or have a row.
func (p *demandPage) inUse(m *mask) {
	*m = p.known
	m.Or(&p.active)
	for class := ClassUrgent; class < wantedClasses; class++ { // nearer ones are active
		m.Or(&p.wanted[class].Any)
	}
}

// want is one loader, hint or predicted point.
type want struct {
	center      Coord
	maxDistance uint32
	// A loader has three tiers, each within the next: near, visible and preload.
	// Anything else has one.
	tiers [3]Box
	class Class   // of the first tier
	soon  float32 // of a predicted point, which stands in for its score
	view  View
	lens  lens

	// The queue's progress: the best chunks of one tier, as a heap.
	tier     int
	best     []entry
	complete bool // best held all that the tier had left
	batch    int  // the size of the last scan
}

var noTiers = [3]Box{noBox, noBox, noBox}

func (w *want) classOf(tier int) Class {
	if w.class != ClassNear {
		return w.class
	}
	return [3]Class{ClassNear, ClassVisible, ClassPreload}[tier]
}

// inner returns what the tiers before this one cover.
func (w *want) inner(tier int) Box {
	if tier == 0 {
		return noBox
	}
	return w.tiers[tier-1]
}

func newDemand(t *Tracker, s scorer, turnAngle float64) *demand {
	d := &demand{tracker: t, shape: t.shape, scorer: s, minCos: math.Cos(turnAngle * math.Pi / 180)}
	for key, from := range t.pages.index.All() {
		d.touch(key, &from.active).active = from.active
	}
	for row := range t.loaders.Rows() {
		if t.loaders.Placed()[row] {
			d.follow(&move{row: int32(row), to: t.loaders.Payload()[row].region})
		}
	}
	for _, m := range t.moves {
		// Removed, but in force until the next update. Its row may be a new loader's by now.
		d.setLoader(d.wantOf(m.row), m.from, 0, View{})
	}
	t.demands = append(t.demands, d)
	return d
}

func (d *demand) close() {
	d.tracker.demands = slices.DeleteFunc(d.tracker.demands, func(o *demand) bool { return o == d })
}

// observe takes in an update. Removals come first in moves, so rows can be reused.
func (d *demand) observe(e *Events, moves []move) {
	d.events += e.count
	for _, list := range [2]*runList{&e.loads, &e.preloads} {
		for i := range list.runs {
			r := &list.runs[i]
			d.touch(r.page, &r.mask).active.Or(&r.mask)
		}
	}
	for i := range e.unloads {
		r := &e.unloads[i]
		p := d.touch(r.page, &r.mask)
		p.active.AndNot(&p.active, &r.mask)
	}
	for i := range moves {
		d.follow(&moves[i])
	}
}

func (d *demand) follow(m *move) {
	row := d.wantOf(m.row)
	if m.removed {
		d.removeWant(row)
		d.byLoader[m.row] = 0
		return
	}
	l := &d.tracker.loaders.Payload()[m.row]
	d.setLoader(row, m.to, uint32(l.radii[1]), l.view)
}

// wantOf returns a loader's row in wants, and adds one if it has none.
func (d *demand) wantOf(loaderRow int32) int {
	for int(loaderRow) >= len(d.byLoader) {
		d.byLoader = append(d.byLoader, 0)
	}
	if d.byLoader[loaderRow] == 0 {
		d.byLoader[loaderRow] = int32(d.addWant(ClassNear)) + 1
	}
	return int(d.byLoader[loaderRow]) - 1
}

func (d *demand) setLoader(row int, r Region, maxDistance uint32, v View) {
	tiers := [3]Box{r.Load.within(r.Center, 1), r.Load, r.Preload}
	if r.Preload == r.Load {
		tiers[2] = noBox
	}
	w := &d.wants.Payload()[row]
	if w.center != r.Center || w.tiers != tiers || w.maxDistance != maxDistance || v.turnedFrom(w.view, d.minCos) {
		d.setWant(row, r.Center, tiers, maxDistance, v)
	}
}

func (d *demand) addWant(class Class) int {
	row := d.wants.Add()
	w := &d.wants.Payload()[row]
	w.class, w.tiers = class, noTiers
	return row
}

func (d *demand) removeWant(row int) {
	d.cover(&d.wants.Payload()[row], noTiers)
	d.dequeue(row)
	d.wants.Remove(row)
	d.renewed++
}

// setWant moves a want and renews its scores, which costs nothing until its turn comes.
func (d *demand) setWant(row int, center Coord, tiers [3]Box, maxDistance uint32, v View) {
	w := &d.wants.Payload()[row]
	d.cover(w, tiers)
	w.center, w.maxDistance = center, maxDistance
	if v != w.view {
		w.view, w.lens = v, newLens(v, d.shape.size)
	}
	outer := tiers[0]
	for _, b := range tiers[1:] {
		if !b.Empty() {
			outer = b
		}
	}
	d.wants.Low()[row], d.wants.High()[row] = outer.Min.array(), outer.Max.array()
	d.renewed++
	d.restart(row)
}

// cover moves a want's share of the counters to new tiers.
func (d *demand) cover(w *want, tiers [3]Box) {
	var walk pageWalk
	var flipped mask
	for tier, to := range tiers {
		from, class := w.tiers[tier], w.classOf(tier)
		if from == to {
			continue
		}
		count := 0
		for walk.start(d.shape, to, from); walk.next(); {
			c := &d.pages.obtain(walk.key).wanted[class]
			if flipped.AndNot(&walk.mask, &c.Any); !flipped.Empty() {
				d.touch(walk.key, &flipped)
				count += flipped.Count()
			}
			c.Add(&walk.mask)
		}
		for walk.start(d.shape, from, to); walk.next(); {
			c := &d.pages.find(walk.key).wanted[class]
			c.Sub(&walk.mask)
			if flipped.AndNot(&walk.mask, &c.Any); !flipped.Empty() {
				d.touch(walk.key, &flipped)
				count -= flipped.Count()
			}
		}
		if class == ClassVisible {
			d.visible += count
		}
	}
	w.tiers = tiers
}

// touch notes that some chunks of a page may have changed class.
func (d *demand) touch(key pageKey, m *mask) *demandPage {
	p := d.pages.obtain(key)
	p.key = key
	p.changed.Or(m)
	d.list(p)
	return p
}

func (d *demand) list(p *demandPage) {
	if !p.listed {
		p.listed = true
		d.touched = append(d.touched, p)
	}
}

// settle ends a tick's look at a touched page, and frees the page if nothing uses it.
func (d *demand) settle(p *demandPage) {
	p.changed, p.listed = mask{}, false
	var used mask
	if p.inUse(&used); used.Empty() {
		d.pages.release(p.key)
	}
}

// volume adds up the sizes of the boxes that put chunks in a class.
func (d *demand) volume(class Class) (n int64) {
	for row := range d.wants.Rows() {
		w := &d.wants.Payload()[row]
		for tier, box := range w.tiers {
			if w.classOf(tier) == class {
				n += int64(box.count())
			}
		}
	}
	return n
}

// locate returns a chunk's page, or nil, and its bit there.
func (d *demand) locate(c Coord) (*demandPage, int) {
	return d.pages.find(d.shape.key(c)), d.shape.bit(c)
}
