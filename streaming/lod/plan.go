package lod

import (
	"cmp"
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

const (
	// turnCosine is that of 10 degrees, the turn after which a plan is ranked again.
	turnCosine = 0.9848
	// jumpChunks is how many base chunks a loader must move in one tick to count as arriving anew.
	jumpChunks = 3
	// keptRanks is the storage that an empty lane keeps: enough for a step, but not for a first fill.
	keptRanks = 512
)

// plan is the order in which one loader's chunks load. It has a lane for each
// need and level. A lane is brought up to date only when its turn comes, and
// then looks only at the families that came into its zone or still wait.
type plan struct {
	pos      streaming.Vec3
	view     rank.View
	center   space.Coord
	reach    streaming.Coord
	round    bool
	farthest uint32 // the PreloadRadius
	lanes    [needKept][]lane

	arriving    bool // the loader is new or has jumped, and some of its ground has yet to start loading
	horizonNext bool
}

type lane struct {
	waiting []ranked   // the best last
	zone    space.Zone // what the loader needs, in whole families
	listed  space.Zone // each family here that has a queued chunk is in waiting
	ranked  bool       // waiting is in order, and listed is the whole zone
}

type ranked struct {
	family   space.Coord
	level    uint8
	inView   bool
	score    float32
	distance float32 // squared
}

func newPlan(levels int) plan {
	p := plan{arriving: true}
	for n := range p.lanes {
		p.lanes[n] = make([]lane, levels)
		for level := range p.lanes[n] {
			p.lanes[n][level] = lane{zone: space.NoZone, listed: space.NoZone}
		}
	}
	return p
}

// turnedTo reports whether v differs enough from the view that the plan was ranked for.
func (p *plan) turnedTo(v streaming.View) bool { return rankView(v).TurnedFrom(p.view, turnCosine) }

func rankView(v streaming.View) rank.View {
	return rank.View{Forward: space.Vec(v.Forward), Up: space.Vec(v.Up), FOV: v.FOV, Aspect: v.Aspect}
}

// planner ranks the lanes of every loader.
type planner struct {
	demand  *demand
	weights streaming.PriorityWeights
}

// follow notes where a loader is now, and which of its lanes that puts out of date.
func (pl *planner) follow(l *loader, now streaming.Loader) {
	d, p := pl.demand, &l.plan
	from, turned := p.center, p.turnedTo(now.View)
	p.pos, p.center, p.reach, p.farthest = now.Pos, space.Coord(d.grids[0].ChunkAt(now.Pos)), d.reachOf(now), uint32(now.PreloadRadius)
	p.arriving = p.arriving || from.Vec().Sub(p.center.Vec()).Len() > jumpChunks
	p.round = now.Round
	if turned {
		p.view = rankView(now.View)
	}
	for level := range uint8(len(l.spans)) {
		// A step of half a chunk changes enough of what is in view.
		half := max(level, 1) - 1
		moved := from.Coarser(half) != p.center.Coarser(half)
		for n := range needKept {
			lane, zone := &p.lanes[n][level], d.tree.widened(level, l.spans[level][n])
			if n == needPreload && zone == p.lanes[needVisible][level].zone {
				zone = space.NoZone
			}
			if moved || turned || zone != lane.listed || zone != lane.zone {
				lane.listed, lane.ranked = lane.listed.StillIn(lane.zone, zone), false
			}
			lane.zone = zone
		}
	}
}

// forgetRanks has all of a loader's lanes ranked again.
func (p *plan) forgetRanks() {
	for _, lanes := range p.lanes {
		for level := range lanes {
			lanes[level].ranked = false
		}
	}
}

// next returns the chunk that a loader would load next for a need, if any.
func (pl *planner) next(l *loader, n need) (none resident.Chunk) {
	var best *ranked
	if n == needNear {
		best = pl.ground(l)
	} else if best = pl.horizon(l, n); best == nil {
		best = pl.coarsest(l, n)
	}
	if best == nil {
		return none
	}
	return pl.demand.tree.closestQueued(best, l.plan.center)
}

// ground picks from level 0 up, so that the ground is shown at once and stays. A
// loader that has just arrived waits for nothing else. One that travels gives every
// other turn to its horizon, since ground that is coarse is better than a hole.
func (pl *planner) ground(l *loader) (r *ranked) {
	for level := 0; level < len(l.spans) && r == nil; level++ {
		r = pl.first(l, needNear, uint8(level))
	}
	p := &l.plan
	p.arriving, p.horizonNext = p.arriving && r != nil, !p.horizonNext
	if r != nil && !p.arriving && p.horizonNext && len(l.spans) > 1 {
		return cmp.Or(pl.horizon(l, needVisible), r)
	}
	return r
}

// horizon picks from the top level, for which nothing can stand in. Its preloads go
// before the finer levels too, or a flight that the budget never catches up with
// would open holes ahead.
func (pl *planner) horizon(l *loader, n need) *ranked {
	top := pl.demand.tree.top()
	if r := pl.first(l, n, top); r != nil || top == 0 {
		return r
	}
	return pl.first(l, needPreload, top)
}

// coarsest picks from the levels below the top: what is in view from coarse to fine, then the rest likewise.
func (pl *planner) coarsest(l *loader, n need) (outOfView *ranked) {
	for level := len(l.spans) - 2; level >= 0; level-- {
		r := pl.first(l, n, uint8(level))
		if r != nil && r.inView {
			return r
		}
		outOfView = cmp.Or(outOfView, r)
	}
	return outOfView
}

// first returns the best family of a lane that has a queued chunk, or nil.
func (pl *planner) first(l *loader, n need, level uint8) *ranked {
	lane := &l.plan.lanes[n][level]
	if !lane.ranked {
		pl.renew(l, n, level)
	}
	for last := len(lane.waiting) - 1; last >= 0; last-- {
		if r := &lane.waiting[last]; pl.demand.tree.hasQueued(level, r.family) {
			return r
		}
		lane.waiting = lane.waiting[:last]
	}
	if cap(lane.waiting) > keptRanks {
		lane.waiting = nil
	}
	return nil
}

// renew lists what came into a lane's zone, forgets what left it or is done, and sorts the rest.
func (pl *planner) renew(l *loader, n need, level uint8) {
	t, p := pl.demand.tree, &l.plan
	lane := &p.lanes[n][level]
	lane.waiting = slices.DeleteFunc(lane.waiting, func(r ranked) bool {
		member := t.membersOf(level, space.Box{Min: r.family, Max: r.family}).Min
		return !lane.listed.Contains(member) || !lane.zone.Contains(member) || !t.hasQueued(level, r.family)
	})
	t.eachFamily(level, &lane.zone, &lane.listed, func(pos space.Coord) {
		if t.hasQueued(level, pos) {
			lane.waiting = append(lane.waiting, ranked{family: pos, level: level})
		}
	})
	lane.listed, lane.ranked = lane.zone, true
	if len(lane.waiting) == 0 {
		return
	}
	view := p.view
	if n == needNear {
		view = rank.View{}
	}
	pl.score(p, view, level, lane.waiting)
	slices.SortFunc(lane.waiting, func(a, b ranked) int {
		switch {
		case a.inView && !b.inView:
			return 1
		case b.inView && !a.inView:
			return -1
		case a.score != b.score:
			return cmp.Compare(a.score, b.score)
		}
		return cmp.Compare(b.distance, a.distance)
	})
}

// score judges families from where the loader stands. Each counts as one chunk of
// its parent's size.
func (pl *planner) score(p *plan, view rank.View, level uint8, families []ranked) {
	g := pl.demand.grids[min(level+1, pl.demand.tree.top())]
	lens := rank.NewLens(view, space.Vec(g.ChunkSize))
	chunks := float32(1) // along a family's side
	if level < pl.demand.tree.top() {
		chunks = 2
	}
	offset := func(family int32, eye, size float64) float32 {
		if size == 0 {
			return 0
		}
		return float32(float64(family) + 0.5 - eye/size)
	}
	for i := range families {
		r := &families[i]
		c, size := r.family, g.ChunkSize
		x, y, z := offset(c.X, p.pos.X, size.X), offset(c.Y, p.pos.Y, size.Y), offset(c.Z, p.pos.Z, size.Z)
		in := lens.Offset(x, y, z)
		in.Distance, in.MaxDistance = uint32(chunks*max(x, -x, y, -y, z, -z)), p.farthest
		r.inView = in.InFrustum && pl.weights.Visibility > 0
		r.score, r.distance = rank.Weights(pl.weights).Score(in), x*x+y*y+z*z
	}
}

// queued reports whether a wanted chunk waits for its turn to load.
func queued(c resident.Chunk) bool { return c.State() <= resident.Due }

// eachFamily visits the families of a zone that are not in another. Both hold whole families.
func (t *tree) eachFamily(level uint8, z, except *space.Zone, visit func(space.Coord)) {
	if z.IsBox() && except.IsBox() { // in this order, which breaks ties between their scores
		t.familiesOf(level, z.Box).EachOutside(t.familiesOf(level, except.Box), visit)
		return
	}
	var w space.Walk
	for w.StartZones(t.shape, z, except); w.Next(); {
		if level < t.top() {
			t.shape.KeepFirsts(&w.Mask)
		}
		for bit := range w.Mask.All() {
			visit(t.shape.Coord(w.Key, bit).Coarser(min(t.top()-level, 1)))
		}
	}
}

func (t *tree) hasQueued(level uint8, family space.Coord) bool {
	for pos := range t.membersOf(level, space.Box{Min: family, Max: family}).All() {
		if queued(t.levels[level].chunks.At(pos)) {
			return true
		}
	}
	return false
}

// closestQueued returns the queued member of a family that is closest to a base chunk.
func (t *tree) closestQueued(r *ranked, base space.Coord) (closest resident.Chunk) {
	center, least := base.Coarser(r.level), int64(math.MaxInt64)
	for pos := range t.membersOf(r.level, space.Box{Min: r.family, Max: r.family}).All() {
		x, y, z := int64(pos.X-center.X), int64(pos.Y-center.Y), int64(pos.Z-center.Z)
		if c, d := t.levels[r.level].chunks.At(pos), x*x+y*y+z*z; d < least && queued(c) {
			closest, least = c, d
		}
	}
	return closest
}
