package streaming_test

import (
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	. "github.com/chunkstream/chunkstream/streaming"
)

// op is one random step. Each model reads the fields in its own way.
type op struct{ Kind, Who, X, Y, Z, N int }

func (o op) coord() Coord { return at(int32(o.X), int32(o.Y), int32(o.Z)) }

// checkOps runs random slices of steps, and fails on a panic.
func checkOps(t *testing.T, runs int, run func(ops []op)) {
	params := property.Parameters(t, runs)
	params.Rng.Seed(params.Seed() + int64(crc32.ChecksumIEEE([]byte(t.Name())))) // so that subtests take different steps
	params.MinSize, params.MaxSize = 20, 120
	axis := gen.IntRange(-4, 4)
	ops := gen.SliceOf(gen.Struct(reflect.TypeFor[op](), map[string]gopter.Gen{
		"Kind": gen.IntRange(0, 9999), "Who": gen.IntRange(0, 999), "X": axis, "Y": axis, "Z": axis, "N": gen.IntRange(0, 1<<20),
	}))
	properties := gopter.NewProperties(params)
	var failedAt time.Time
	properties.Property(t.Name(), prop.ForAll(func(ops []op) string {
		if !failedAt.IsZero() && time.Since(failedAt) > 5*time.Second {
			return "" // it has failed already; stop shrinking
		}
		message := brokenBy(func() { run(ops) })
		if message != "" && failedAt.IsZero() {
			failedAt = time.Now()
		}
		return message
	}, ops))
	properties.TestingRun(t, gopter.NewFormatedReporter(false, 100, os.Stdout))
}

type violation string

// brokenBy returns the message of the first broken assertion in f, or "".
func brokenBy(f func()) (message string) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case violation:
			message = string(r)
		default:
			panic(r)
		}
	}()
	f()
	return ""
}

func assert(cond bool, format string, args ...any) {
	if !cond {
		panic(violation(fmt.Sprintf(format, args...)))
	}
}

func noError(err error) { assert(err == nil, "unexpected error: %v", err) }

var modelGrids = map[string]Grid{
	"3D":      {},
	"2D":      {ChunkSize: Vec3{X: 64, Y: 64}},
	"columns": {ChunkSize: Vec3{X: 16, Z: 16}},
	"bounded": {Bounds: &Box{Min: at(-3, -1, -9), Max: at(9, 1, 2)}},
}

// modelLoader works out a loader's regions chunk by chunk.
type modelLoader struct {
	Loader
	grid   Grid
	center Coord
}

func (l modelLoader) covers(c Coord, radius int) bool {
	if l.grid.Bounds != nil && !l.grid.Bounds.Contains(c) {
		return false
	}
	near := func(d, limit int32, size float64) bool {
		r := int32(radius)
		if limit != 0 {
			r -= max(0, int32(l.Radius)-max(limit, 0))
		}
		return d == 0 || size != 0 && max(d, -d) <= r
	}
	x, y, z, size := c.X-l.center.X, c.Y-l.center.Y, c.Z-l.center.Z, l.grid.ChunkSize
	inBox := near(x, l.Cap.X, size.X) && near(y, l.Cap.Y, size.Y) && near(z, l.Cap.Z, size.Z)
	return inBox && (!l.Round || int(x*x+y*y+z*z) <= radius*radius+radius)
}

func (l modelLoader) chunks(radius int) (list []Coord) {
	for c := range cube(l.center, int32(radius)).All() {
		if l.covers(c, radius) {
			list = append(list, c)
		}
	}
	return list
}

// modelEvent is an event in a form that compares.
type modelEvent struct {
	kind      string
	loadedFor string
}

// trackerModel applies the rule to every chunk by brute force.
type trackerModel struct {
	tracker *Tracker
	ids     []LoaderID
	stale   []LoaderID
	loaders map[LoaderID]modelLoader
	applied map[LoaderID]modelLoader // as of the last update
	states  map[Coord]ChunkState
	feeds   []*feedModel
}

func newTrackerModel(g Grid) *trackerModel {
	return &trackerModel{tracker: must(NewTracker(g)), loaders: map[LoaderID]modelLoader{}, states: map[Coord]ChunkState{}}
}

func (m *trackerModel) pick(o op) LoaderID { return m.ids[o.Who%len(m.ids)] }

func (m *trackerModel) remember(id LoaderID, l Loader) {
	g := m.tracker.Grid()
	l.Radius = max(l.Radius, 0)
	l.PreloadRadius = max(l.PreloadRadius, l.Radius)
	l.UnloadRadius = max(l.UnloadRadius, l.PreloadRadius)
	m.loaders[id] = modelLoader{l, g, g.ChunkAt(l.Pos)}
}

func randomView(o op) View {
	return View{Forward: Vec3{X: float64(o.Z), Y: float64(o.X), Z: float64(o.Y)}, FOV: float64(o.N % 3 * 50)}
}

// change makes one random change to the loaders.
func (m *trackerModel) change(o op) {
	t, g := m.tracker, m.tracker.Grid()
	random := Loader{Pos: g.Center(o.coord()), Radius: o.N%4 - 1, PreloadRadius: o.N / 4 % 4, UnloadRadius: o.N / 16 % 5, Round: o.N/2160%2 == 0}
	if o.Who%2 == 0 {
		random.View = randomView(o)
	}
	if o.N/80%3 == 0 {
		random.Cap = at(int32(o.N/240%3), int32(o.N/720%3-1), 0)
	}
	kind := o.Kind / 100 % 12
	if len(m.ids) == 0 || kind < 2 && len(m.ids) < 5 {
		id := must(t.Add(random))
		assert(!slices.Contains(m.ids, id) && !slices.Contains(m.stale, id), "ID %v was given before", id)
		m.ids = append(m.ids, id)
		m.remember(id, random)
		return
	}
	id := m.pick(o)
	l := m.loaders[id].Loader
	switch kind {
	case 2:
		noError(t.Remove(id))
		m.ids, m.stale = slices.DeleteFunc(m.ids, func(o LoaderID) bool { return o == id }), append(m.stale, id)
		delete(m.loaders, id)
		return
	case 3:
		if o.Who/2%3 == 0 { // nothing but a change of shape
			l.Round = !l.Round
		} else {
			l = random
		}
		noError(t.Set(id, l))
	case 4:
		switch v := &l.View; o.Who / 8 % 3 {
		case 0:
			*v = randomView(o)
		case 1: // a zoom, large or small
			v.FOV = min(v.FOV*[]float64{0.3, 0.94, 1.7}[o.N%3], 170)
		default: // a small turn
			v.Forward.X += 0.07 * v.Forward.Len()
		}
		noError(t.Look(id, l.View))
	case 5: // far enough to cross the wide pages of a flat grid
		l.Pos = g.Center(at(int32(o.X*8), int32(o.Y*4), int32(o.Z*4)))
		noError(t.Move(id, l.Pos))
	case 6:
		for _, id := range m.stale {
			assert(t.Move(id, Vec3{}) != nil && t.Set(id, random) != nil && t.Remove(id) != nil, "stale ID %v was accepted", id)
		}
	default:
		l.Pos = l.Pos.Add(g.Center(at(int32(o.X/3), int32(o.Y/3), int32(o.Z/3))).Sub(g.Center(Coord{})))
		noError(t.Move(id, l.Pos))
	}
	m.remember(id, l)
}

// covering lists, for each chunk, the loaders that covered it at the last update.
func (m *trackerModel) covering(radius func(modelLoader) int) map[Coord][]LoaderID {
	by := map[Coord][]LoaderID{}
	for _, id := range slices.Sorted(maps.Keys(m.applied)) {
		for _, c := range m.applied[id].chunks(radius(m.applied[id])) {
			by[c] = append(by[c], id)
		}
	}
	return by
}

func loadRadius(l modelLoader) int    { return l.Radius }
func preloadRadius(l modelLoader) int { return l.PreloadRadius }
func unloadRadius(l modelLoader) int  { return l.UnloadRadius }

// update updates the tracker and the model, and returns the events of each.
func (m *trackerModel) update() (*Events, map[Coord]modelEvent) {
	m.applied = maps.Clone(m.loaders)
	want := map[Coord]modelEvent{}
	for c, ids := range m.covering(loadRadius) {
		if m.states[c] != ChunkLoaded {
			m.states[c], want[c] = ChunkLoaded, modelEvent{"load", idText(ids)}
		}
	}
	for c, ids := range m.covering(preloadRadius) {
		if m.states[c] == ChunkInactive {
			m.states[c], want[c] = ChunkPreloaded, modelEvent{"preload", idText(ids)}
		}
	}
	kept := m.covering(unloadRadius)
	for c := range m.states {
		if kept[c] == nil {
			delete(m.states, c)
			want[c] = modelEvent{kind: "unload"}
		}
	}
	for _, f := range m.feeds {
		f.follow(m.applied)
	}
	return m.tracker.Update(), want
}

func idText(ids []LoaderID) string {
	var text []byte
	for _, id := range slices.Sorted(slices.Values(ids)) {
		text = append(strconv.AppendUint(text, uint64(id), 16), ' ')
	}
	return string(text)
}

// feedModel is what one player should have been told.
type feedModel struct {
	feed   *Feed
	id     LoaderID
	inView map[Coord]bool
	told   map[Coord]bool // by the feed
}

func (m *trackerModel) addFeed(id LoaderID, feed *Feed) {
	f := &feedModel{feed, id, map[Coord]bool{}, map[Coord]bool{}}
	f.follow(m.applied)
	m.feeds = append(m.feeds, f)
}

func (m *trackerModel) closeFeed(o op) {
	if len(m.feeds) > 0 {
		i := o.Who % len(m.feeds)
		m.feeds[i].feed.Close()
		m.feeds = slices.Delete(m.feeds, i, i+1)
	}
}

func (f *feedModel) follow(loaders map[LoaderID]modelLoader) {
	l, alive := loaders[f.id]
	maps.DeleteFunc(f.inView, func(c Coord, _ bool) bool { return !alive || !l.covers(c, l.UnloadRadius) })
	if alive {
		for _, c := range l.chunks(l.Radius) {
			f.inView[c] = true
		}
	}
}

// read takes up to limit events, and returns the chunks that entered.
func (f *feedModel) read(limit int) (entered []Coord) {
	want := max(f.feed.Len()-limit, 0)
	for e := range f.feed.Read() {
		assert(f.told[e.Pos] == (e.Kind == Left), "%v twice in a row for %v", e.Kind, e.Pos)
		if delete(f.told, e.Pos); e.Kind == Entered {
			f.told[e.Pos], entered = true, append(entered, e.Pos)
		}
		if limit--; limit == 0 {
			break
		}
	}
	assert(f.feed.Len() == want, "%d events unread, want %d", f.feed.Len(), want)
	return entered
}
