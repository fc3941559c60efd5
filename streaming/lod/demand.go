package lod

import (
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

// MaxChunks is the most chunks that one loader may keep, over all levels together.
// It allows seven levels at a radius of 52 in 3D, and of 546 in 2D.
const MaxChunks = 1 << 23

// loader is what a pyramid keeps of a loader beside the trackers.
type loader struct {
	id      streaming.LoaderID
	order   uint64 // counts from 1 in the order of adding
	changed bool   // it is listed for the next update
	removed bool
	placed  bool // it has been through an update

	// As of the last update.
	spans []span // one for each level
	plan  plan
	seats seats
}

// span is the families that a loader asks for at one level, for each need.
type span [needs]streaming.Box

var noSpan = span{noBox, noBox, noBox, noBox}

// demand owns the loaders, and the count in each family of those that ask for it.
// Each level has a tracker, which works out the loaders' regions there. All
// trackers get the same calls, so a loader has the same ID in each.
type demand struct {
	tree     *tree
	grids    []streaming.Grid
	trackers []*streaming.Tracker
	loaders  map[streaming.LoaderID]*loader
	added    uint64
	changed  []*loader
	before   []span // the changed loaders' spans before the update, loader by loader
	viewer   *loader
}

// demandListener hears what an update changes.
type demandListener interface {
	// needChanged says that a family got its first loader with that need, or lost its last.
	needChanged(*family, need)
	// loaderChanged says that a loader has moved, turned, come or gone.
	loaderChanged(*loader)
}

func newDemand(base streaming.Grid, levels int) (*demand, error) {
	d := &demand{loaders: map[streaming.LoaderID]*loader{}}
	for level := range uint8(levels) {
		t, err := streaming.NewTracker(levelGrid(base, level))
		if err != nil {
			return nil, err
		}
		d.trackers, d.grids = append(d.trackers, t), append(d.grids, t.Grid())
		base = d.grids[0]
	}
	d.tree = newTree(d.grids)
	return d, nil
}

func (d *demand) add(l streaming.Loader) (streaming.LoaderID, error) {
	l = withMargin(l)
	if err := d.checkSize(l); err != nil {
		return 0, err
	}
	id, err := d.trackers[0].Add(l)
	if err != nil {
		return 0, err
	}
	d.repeat(l.Pos, func(t *streaming.Tracker, pos streaming.Vec3) error {
		l.Pos = pos
		_, err := t.Add(l)
		return err
	})
	d.added++
	added := &loader{id: id, order: d.added, spans: make([]span, len(d.grids)), plan: newPlan(len(d.grids))}
	for level := range added.spans {
		added.spans[level] = noSpan
	}
	d.loaders[id] = added
	d.markChanged(added)
	return id, nil
}

func (d *demand) set(id streaming.LoaderID, l streaming.Loader) error {
	l = withMargin(l)
	if err := d.checkSize(l); err != nil {
		return err
	}
	if err := d.trackers[0].Set(id, l); err != nil {
		return err
	}
	d.repeat(l.Pos, func(t *streaming.Tracker, pos streaming.Vec3) error {
		l.Pos = pos
		return t.Set(id, l)
	})
	d.markChanged(d.loaders[id])
	return nil
}

func (d *demand) move(id streaming.LoaderID, pos streaming.Vec3) error {
	if err := d.trackers[0].Move(id, pos); err != nil {
		return err
	}
	d.repeat(pos, func(t *streaming.Tracker, pos streaming.Vec3) error { return t.Move(id, pos) })
	if l := d.loaders[id]; l.plan.center != d.grids[0].ChunkAt(pos) {
		d.markChanged(l)
	}
	return nil
}

func (d *demand) look(id streaming.LoaderID, v streaming.View) error {
	for _, t := range d.trackers {
		if err := t.Look(id, v); err != nil {
			return err
		}
	}
	if l := d.loaders[id]; l.plan.turnedTo(v) {
		d.markChanged(l)
	}
	return nil
}

func (d *demand) remove(id streaming.LoaderID) error {
	for _, t := range d.trackers {
		if err := t.Remove(id); err != nil {
			return err
		}
	}
	l := d.loaders[id]
	delete(d.loaders, id)
	l.removed = true
	d.markChanged(l)
	return nil
}

// repeat makes a call that level 0 has accepted on the coarser levels. It cannot
// fail there, where regions are no larger and lie nearer the origin.
func (d *demand) repeat(pos streaming.Vec3, call func(*streaming.Tracker, streaming.Vec3) error) {
	k := Key{Pos: d.grids[0].ChunkAt(pos)}
	for _, t := range d.trackers[1:] {
		k = k.Parent()
		// A position a hair below zero can round to zero when divided by a larger size.
		if g := d.grids[k.Level]; g.ChunkAt(pos) != k.Pos {
			pos = g.Center(k.Pos)
		}
		_ = call(t, pos)
	}
}

// withMargin has a loader keep chunks further than it preloads them. A pyramid has no
// cache, so otherwise pacing across a border would preload a slab at every step.
func withMargin(l streaming.Loader) streaming.Loader {
	if l.PreloadRadius > max(l.Radius, 0) && l.PreloadRadius < streaming.MaxRadius {
		l.UnloadRadius = max(l.UnloadRadius, l.PreloadRadius+1)
	}
	return l
}

// checkSize holds a loader to MaxChunks, wherever it may stand.
func (d *demand) checkSize(l streaming.Loader) error {
	radius := max(l.Radius, 0)
	kept := max(l.UnloadRadius, l.PreloadRadius, radius)
	if kept > streaming.MaxRadius {
		return nil // the tracker names that limit
	}
	reach, margin := d.reachOf(l), float64(kept-radius)
	side := func(reach, lo, hi int32) float64 {
		return math.Min(2*(float64(reach)+margin)+2, float64(hi)-float64(lo)+1)
	}
	var total float64
	for _, level := range d.tree.levels {
		lo, hi := level.bounds.Min, level.bounds.Max
		total += side(reach.X, lo.X, hi.X) * side(reach.Y, lo.Y, hi.Y) * side(reach.Z, lo.Z, hi.Z)
	}
	if total > MaxChunks {
		return fmt.Errorf("%w: radius %d covers %.0f chunks in %d levels, above the limit of %d; lower it or set a Cap",
			streaming.ErrLimit, kept, total, len(d.grids), MaxChunks)
	}
	return nil
}

// reachOf returns a loader's Radius along each axis, after its Cap.
func (d *demand) reachOf(l streaming.Loader) streaming.Coord {
	radius, size := int32(max(l.Radius, 0)), d.grids[0].ChunkSize
	axis := func(size float64, limit int32) int32 {
		switch {
		case size == 0 || limit < 0:
			return 0
		case limit == 0:
			return radius
		}
		return min(radius, limit)
	}
	return streaming.Coord{X: axis(size.X, l.Cap.X), Y: axis(size.Y, l.Cap.Y), Z: axis(size.Z, l.Cap.Z)}
}

func (d *demand) markChanged(l *loader) {
	if !l.changed {
		l.changed = true
		d.changed = append(d.changed, l)
	}
}

// update applies the changes to loaders since the last call, and returns the number of the trackers' events.
func (d *demand) update(to demandListener) (events int) {
	for _, t := range d.trackers {
		events += t.Update().Len()
	}
	d.before = d.before[:0]
	for _, l := range d.changed {
		d.before = append(d.before, l.spans...)
		d.measure(l)
	}
	// All gains come first, so that a family handed between loaders never counts zero.
	// They run from the top and from the widest need, since a family needs its parent.
	levels := len(d.grids)
	for i, l := range d.changed {
		for level := levels - 1; level >= 0; level-- {
			for n := needKept; n >= needNear; n-- {
				d.count(uint8(level), n, l.spans[level][n], d.before[i*levels+level][n], +1, to)
			}
		}
	}
	for i, l := range d.changed {
		for level := range levels {
			for n := range needs {
				d.count(uint8(level), n, d.before[i*levels+level][n], l.spans[level][n], -1, to)
			}
		}
		l.changed, l.placed = false, true
		to.loaderChanged(l)
	}
	d.changed = emptied(d.changed)
	return events
}

// measure sets a loader's spans from its regions.
func (d *demand) measure(l *loader) {
	var near streaming.Box
	for i, t := range d.trackers {
		level := uint8(i)
		r, _ := t.Region(l.id) // empty for a loader that was removed
		if level == 0 {
			near = around(r.Load, r.Center)
		}
		// The positions of these families are the near chunks of the next level.
		near = d.tree.familiesOf(level, near)
		visible, preload := d.tree.familiesOf(level, r.Load), d.tree.familiesOf(level, r.Preload)
		if preload == visible {
			preload = noBox
		}
		l.spans[level] = span{near, visible, preload, d.tree.familiesOf(level, r.Unload)}
	}
}

// count adds step, 1 or -1, to the families of box that are not in except.
func (d *demand) count(level uint8, n need, box, except streaming.Box, step int32, to demandListener) {
	if box == except {
		return
	}
	eachOutside(box, except, func(pos streaming.Coord) {
		f := d.tree.obtain(level, pos)
		had := f.has(n)
		if f.asked[n] += step; f.has(n) != had {
			to.needChanged(f, n)
		}
	})
}

// currentViewer returns the loader that was named as the viewer, or else the oldest, or nil.
func (d *demand) currentViewer() *loader {
	if d.viewer != nil && !d.viewer.removed {
		return d.viewer
	}
	d.viewer = nil
	for _, l := range d.loaders {
		if d.viewer == nil || l.order < d.viewer.order {
			d.viewer = l
		}
	}
	return d.viewer
}

// appendGrids appends what the viewer sees at each level.
func (d *demand) appendGrids(grids []streaming.GridInfo) []streaming.GridInfo {
	l := d.currentViewer()
	for level := range uint8(len(d.grids)) {
		info := streaming.GridInfo{Box: noBox}
		if l != nil {
			info.Box = d.tree.membersOf(level, l.spans[level][needVisible])
			info.Center, info.Reach = Key{Pos: l.plan.center}.Ancestor(level).Pos, l.plan.reach
		}
		grids = append(grids, info)
	}
	return grids
}
