package lod

import (
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
	"github.com/chunkstream/chunkstream/streaming/internal/watch"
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
	wait  schedule.Wait[*loader]

	outboxes []*watch.Outbox
	areas    []rank.Area // for those, one for each level
}

// span is the chunks that a loader asks for at one level, for each need, less their siblings.
type span [needs]space.Zone

var noSpan = span{space.NoZone, space.NoZone, space.NoZone, space.NoZone}

// demand owns the loaders. Each level has a tracker, which works out the loaders' regions there. All
// trackers get the same calls, so a loader has the same ID in each.
type demand struct {
	tree     *tree
	grids    []streaming.Grid
	trackers []*streaming.Tracker
	loaders  map[streaming.LoaderID]*loader
	added    uint64
	changed  []*loader
	classes  classes
	viewer   *loader
}

func newDemand(base streaming.Grid, levels int) (*demand, error) {
	d := &demand{tree: &tree{levels: make([]treeLevel, levels)}, loaders: map[streaming.LoaderID]*loader{}}
	for level := range uint8(levels) {
		t, err := streaming.NewTracker(levelGrid(base, level))
		if err != nil {
			return nil, err
		}
		d.trackers, d.grids = append(d.trackers, t), append(d.grids, t.Grid())
		base, d.tree.levels[level].bounds = d.grids[0], boundsOf(t.Grid())
	}
	d.tree.shape, d.classes.tree = space.NewShape(space.Vec(base.ChunkSize)), d.tree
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
	added.wait.Loader = added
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
	if l := d.loaders[id]; l.plan.center != space.Coord(d.grids[0].ChunkAt(pos)) {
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
	for level := range d.tree.levels {
		lo, hi := d.tree.levels[level].bounds.Min, d.tree.levels[level].bounds.Max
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

// update applies the changes to loaders since the last call, and then calls changed for each
// that has moved, turned, come or gone. It returns the number of the trackers' events.
func (d *demand) update(cut *cut, changed func(*loader)) (events int) {
	for _, t := range d.trackers {
		events += t.Update().Len()
	}
	for _, l := range d.changed {
		d.measure(l)
	}
	d.classes.publish(cut)
	for _, l := range d.changed {
		l.changed, l.placed = false, true
		changed(l)
	}
	d.changed = emptied(d.changed)
	return events
}

// measure sets a loader's spans from its regions.
func (d *demand) measure(l *loader) {
	var near space.Box
	now, _ := d.trackers[0].Loader(l.id) // zero for a loader that was removed, whose regions are empty
	for level, t := range d.trackers {
		r, _ := t.Region(l.id)
		zone := func(box streaming.Box, radius int) space.Zone {
			if !now.Round {
				radius = 0
			}
			return space.Round(spaceBox(box), space.Coord(r.Center), radius)
		}
		to := span{space.NoZone, zone(r.Load, now.Radius), zone(r.Preload, now.PreloadRadius), zone(r.Unload, now.UnloadRadius)}
		if level == 0 {
			near = to[needVisible].Box.Within(space.Coord(r.Center), 1)
		}
		to[needNear], near = to[needVisible].Clipped(near), near.Coarser(1)
		if to[needPreload] == to[needVisible] {
			to[needPreload] = space.NoZone
		}
		d.classes.move(uint8(level), &l.spans[level], &to)
		l.spans[level] = to
	}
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
		info := streaming.GridInfo{Box: publicBox(space.NoBox)}
		if l != nil {
			info.Box = publicBox(d.tree.widened(level, l.spans[level][needVisible]).Box)
			info.Center, info.Reach, info.Round = streaming.Coord(l.plan.center.Coarser(level)), l.plan.reach, l.plan.round
		}
		grids = append(grids, info)
	}
	return grids
}
