package streaming

import (
	"cmp"
	"math"
	"slices"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/demand"
	"github.com/chunkstream/chunkstream/streaming/internal/lanes"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// wants is the half of a streamer that knows nothing of content. It turns a tracker's
// loaders, and the streamer's hints, into classes of chunks and a queue of loads.
type wants struct {
	tracker *Tracker
	chunks  *resident.Chunks
	tick    *schedule.Tick

	demand *demand.Demand
	lanes  *lanes.Lanes
	queue  *schedule.Queue
	scorer rank.Scorer
	waits  schedule.Waits[*demand.Want]

	byRow       []*demand.Want // for each row of the tracker's loaders
	minCos      float64        // the cosine of Config.TurnAngle
	keys        []space.Key    // of the pages with events in an update
	predictions []*hintTask
	hints       map[hint]*sharedWant
	events      int // how many the tracker has had since the last tick
}

func newWants(t *Tracker, chunks *resident.Chunks, now *schedule.Tick, s rank.Scorer, turnAngle float64) *wants {
	w := &wants{tracker: t, chunks: chunks, tick: now, demand: demand.New(t.shape), scorer: s, hints: map[hint]*sharedWant{}, minCos: math.Cos(turnAngle * math.Pi / 180)}
	w.lanes = lanes.New(chunks, w.demand)
	w.queue = schedule.NewQueue(&w.scorer, w.lanes, &now.Meter)
	w.waits.Tick, w.waits.Ready = now, w.ready
	return w
}

// attach starts following the tracker, from its present state.
func (w *wants) attach() {
	t := w.tracker
	for key := range t.pages.All() {
		w.demand.Touch([]space.Key{key})
	}
	var moves []move
	for row := range t.loaders.Rows() {
		if l := t.loaders.Payload()[row]; t.loaders.Placed()[row] {
			moves = append(moves, move{id: l.id, row: int32(row), to: l.region, loader: l})
		}
	}
	for _, m := range t.moves { // removed, but in force until the next update
		moves = append(moves, move{id: m.id, row: m.row, to: m.from, loader: m.loader})
	}
	w.observe(&Events{}, moves)
	t.streamers = append(t.streamers, w)
}

func (w *wants) detach() {
	w.tracker.streamers = slices.DeleteFunc(w.tracker.streamers, func(o *wants) bool { return o == w })
}

// observe takes in an update. Removals come first in moves, so rows can be reused.
func (w *wants) observe(e *Events, moves []move) {
	w.events += e.count
	w.keys = w.keys[:0]
	for _, list := range [2]*runList{&e.loads, &e.preloads} {
		for i := range list.runs {
			w.keys = append(w.keys, list.runs[i].Page)
		}
	}
	for i := range e.unloads {
		w.keys = append(w.keys, e.unloads[i].Page)
	}
	w.demand.Touch(w.keys)
	for i := range moves {
		w.follow(&moves[i])
	}
	w.chunks.Warm(w.keys)
	w.publish()
	for i := range moves {
		if m := &moves[i]; !m.removed && m.to.Load != m.from.Load {
			w.waits.Begin(&w.byRow[m.row].Wait)
		}
	}
}

func (w *wants) follow(m *move) {
	for int(m.row) >= len(w.byRow) {
		w.byRow = append(w.byRow, nil)
	}
	want := w.byRow[m.row]
	if m.removed {
		w.remove(want)
		w.byRow[m.row] = nil
		return
	}
	if want == nil {
		want = w.add(soa.ClassNear)
		want.Loader, want.Wait.Loader, w.byRow[m.row] = uint64(m.id), want, want
	}
	r, l := &m.to, m.loader
	zones := rank.Zones{r.Near(), r.Load, r.Preload}
	if r.Preload == r.Load {
		zones[2] = space.NoZone
	}
	w.queue.SetShare(&want.Owner, cmp.Or(l.share, 1))
	maxDistance, view := uint32(l.radii[1]), l.view.inner()
	if want.Center != r.Center || want.Zones != zones || want.MaxDistance != maxDistance || view.TurnedFrom(want.View(), w.minCos) {
		w.set(want, r.Center, zones, maxDistance, view)
	}
}

// add, set and remove change the demand. The chunks' classes follow at the next publish.
func (w *wants) add(class soa.Class) *demand.Want {
	want := w.demand.Add(class)
	w.queue.Add(&want.Owner)
	return want
}

func (w *wants) set(want *demand.Want, center space.Coord, zones rank.Zones, maxDistance uint32, v rank.View) {
	from := want.Zones
	w.demand.Set(want, center, zones, maxDistance, v)
	w.queue.Moved(&want.Owner, &from)
}

func (w *wants) remove(want *demand.Want) {
	w.demand.Remove(want)
	w.queue.Remove(&want.Owner)
	w.waits.End(&want.Wait)
}

func (w *wants) publish() {
	w.chunks.Age()
	w.demand.Publish(func(key space.Key, wanted *[rank.Wanted]*space.Mask, hadEvents bool) {
		var active *space.Mask
		if hadEvents {
			active = &noChunks
			if p := w.tracker.pages.Find(key); p != nil {
				active = &p.active
			}
		}
		w.chunks.Classify(key, wanted, active, nil)
	})
}

var noChunks space.Mask

// wakeAll makes loaders and hints look again at pages where a chunk is back in the queue,
// as after a failure or an eviction.
func (w *wants) wakeAll() {
	for n := w.tick.UpkeepLimit(); n > 0 && w.lanes.Pending() && w.tick.Left(); n-- {
		w.lanes.WakeNext(func(want *demand.Want, lane schedule.Lane) {
			w.queue.Wake(&want.Owner, lane)
			if want.IsLoader() {
				w.waits.Begin(&want.Wait)
			}
		})
	}
}

func (w *wants) ready(want *demand.Want) bool {
	visible, resident := w.chunks.Visible()
	return visible == resident || w.chunks.AllResident(&want.Zones[1])
}
