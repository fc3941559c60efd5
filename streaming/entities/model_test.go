package entities_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
)

// world is what a World of either layout has.
type world interface {
	NewID() uint64
	Tick()
	Err() error
	In(streaming.Coord) iter.Seq[int]
	Ready(streaming.LoaderID) (bool, float64)
	Flush(context.Context) error
	StartFlush() *streaming.Request
	Close() error
	Viewer(streaming.LoaderID) (*entities.Viewer, error)
	Invalidate(streaming.Coord)
	Held() int
}

const gone = "gone"

// life is the states that an entity has had, each from a step on.
type life struct {
	steps     []int
	states    []string
	transient bool
	// stranded is set while it may be in another chunk's record, and so may stay asleep.
	stranded bool
	chunk    streaming.Coord
}

func (l *life) now() string { return l.states[len(l.states)-1] }

// hadSince reports whether a state was the entity's at a step or later.
func (l *life) hadSince(step int, state string) bool {
	for i := len(l.steps) - 1; i >= 0; i-- {
		if l.states[i] == state {
			return true
		}
		if l.steps[i] <= step {
			return false
		}
	}
	return state == gone // before its birth
}

// promise says that from so many batches on, the store is as new as a step.
type promise struct{ batches, step int }

type player struct {
	id     streaming.LoaderID
	loader streaming.Loader
	sees   map[streaming.Coord]bool
	viewer *entities.Viewer
	client beasts
	pace   int
}

// model plays a random game against a world, and keeps its own account of it.
type model struct {
	t      testing.TB
	rand   *rand.Rand
	stable bool
	config entities.Config

	tracker *streaming.Tracker
	world   world
	rows    beasts
	disk    *disk
	down    bool
	fenced  bool // columns from 2 on may not be edited

	step     int
	lives    map[uint64]*life
	players  []*player
	active   map[streaming.Coord]bool
	promises []promise
	flushes  map[*streaming.Request]int

	// sent, if set, hears of each update, and of the rows that its client must then have.
	sent func(to *player, update []byte, want map[uint64]string)
}

var errFenced = fmt.Errorf("%w: fenced", streaming.ErrRefused)

func newModel(t testing.TB, seed uint64, stable bool) *model {
	m := &model{t: t, rand: rand.New(rand.NewPCG(seed, 1)), stable: stable, lives: map[uint64]*life{}}
	m.config = entities.Config{
		Budget: 1 << m.rand.IntN(7), Workers: 2 * m.rand.IntN(2), AutosaveTicks: 1 + m.rand.IntN(12), MaxUnsaved: 4 << (5 * m.rand.IntN(2)),
		Transient: func(row int) bool { return m.lives[m.rows.ID()[row]].transient },
		CanEdit: func(c streaming.Coord) error {
			if m.refuses(c) {
				return errFenced
			}
			return nil
		},
	}
	m.start(newDisk())
	return m
}

func (m *model) refuses(c streaming.Coord) bool { return m.fenced && c.X >= 2 }

func (m *model) newTable() beasts {
	if m.stable {
		return new(zoo.Statues)
	}
	return new(zoo.Beasts)
}

func (m *model) start(d *disk) {
	var err error
	m.tracker, err = streaming.NewTracker(columnsGrid)
	must(m.t, err)
	m.disk, m.config.Store, m.down = d, d, false
	if m.stable {
		w, err := entities.New[zoo.Statues](m.tracker, m.config)
		must(m.t, err)
		m.world, m.rows = w, w.Rows()
	} else {
		w, err := entities.New[zoo.Beasts](m.tracker, m.config)
		must(m.t, err)
		m.world, m.rows = w, w.Rows()
	}
	m.promises = []promise{{len(d.history()), m.step}}
	m.players, m.active, m.flushes = nil, map[streaming.Coord]bool{}, map[*streaming.Request]int{}
	m.join()
}

func (m *model) note(id uint64, state string) {
	l := m.lives[id]
	l.steps, l.states = append(l.steps, m.step+1), append(l.states, state)
}

func (m *model) anywhere() [3]float64 {
	return [3]float64{float64(m.rand.IntN(8*side*4))/4 - 4*side, float64(m.rand.IntN(5)), float64(m.rand.IntN(4*side*4))/4 - 2*side}
}

func (m *model) anyRow() (id uint64, row int, ok bool) {
	live := maps.Collect(rowsOf(m.rows))
	if len(live) == 0 {
		return 0, 0, false
	}
	id = slices.Sorted(maps.Keys(live))[m.rand.IntN(len(live))]
	return id, live[id], true
}

func (m *model) add() {
	pos := m.anywhere()
	if m.refuses(columnOf(pos)) {
		return
	}
	row, id := m.rows.Add(), m.world.NewID()
	if m.lives[id] != nil {
		m.t.Fatalf("the ID %d was given twice", id)
	}
	must(m.t, m.rows.SetID(row, id))
	m.rows.Pos()[row] = pos
	m.lives[id] = &life{transient: m.rand.IntN(8) == 0, chunk: columnOf(pos)}
	m.note(id, savedText(m.rows, row))
}

func (m *model) remove() {
	if id, row, ok := m.anyRow(); ok {
		m.rows.Remove(row)
		m.note(id, gone)
	}
}

// change alters one column. Slices are written to in place where they can be.
func (m *model) change() {
	id, row, ok := m.anyRow()
	if !ok {
		return
	}
	b, n := m.rows, m.rand.IntN(100)
	switch m.rand.IntN(12) {
	case 0:
		b.Health()[row] = int16(n - 50)
	case 1:
		b.Anger()[row] = float32(n)
	case 2:
		b.Name()[row] = fmt.Sprint("bête", n)
	case 3:
		b.Mood()[row] = zoo.Mood(n % 3)
	case 4:
		b.Tame()[row] = !b.Tame()[row]
	case 5:
		b.Age()[row] = -n
	case 6:
		b.Owner()[row] = 1<<63 + uint64(n)
	case 7:
		b.Path()[row] = append(b.Path()[row][:min(len(b.Path()[row]), n%3)], [2]float32{float32(n) / 2, 1})
	case 8:
		tags := &b.Tags()[row][n%2]
		*tags = append((*tags)[:min(len(*tags), n%3)], fmt.Sprint("t", n))
	case 9:
		b.Pockets()[row][n%9] = uint8(n + 150)
	case 10:
		if len(b.Memory()[row]) == 0 {
			b.Memory()[row] = [][]int8{{0}}
		}
		b.Memory()[row][0][0] = int8(n)
	case 11:
		b.Path()[row] = nil
	}
	m.note(id, savedText(b, row))
}

func (m *model) move() {
	id, row, ok := m.anyRow()
	if !ok {
		return
	}
	to := m.rows.Pos()[row]
	to[2*m.rand.IntN(2)] += float64(m.rand.IntN(21) - 10)
	if m.rand.IntN(5) == 0 {
		to = m.anywhere()
	}
	if l := m.lives[id]; l.transient || !m.refuses(columnOf(to)) {
		m.rows.Pos()[row], l.chunk = to, columnOf(to)
		m.note(id, savedText(m.rows, row))
	}
}

// trespass moves a row where it may not go, and leaves the model as it is.
func (m *model) trespass() {
	m.tick()
	if id, row, ok := m.anyRow(); ok && m.fenced && !m.lives[id].transient {
		m.rows.Pos()[row] = middle(40, 0)
		m.tick()
	}
}

func (m *model) sort() {
	if b, ok := m.rows.(*zoo.Beasts); ok {
		sign := 1 - 2*m.rand.IntN(2)
		b.SortFunc(func(x, y int) int { return sign * int(b.Pos()[x][0]-b.Pos()[y][0]) })
	}
}

func (m *model) anyLoader() streaming.Loader {
	radius := m.rand.IntN(4)
	return streaming.Loader{Pos: vec(m.anywhere()), Radius: radius, UnloadRadius: radius + m.rand.IntN(2), Round: m.rand.IntN(2) == 0}
}

func (m *model) join() {
	if len(m.players) >= 4 {
		return
	}
	p := &player{loader: m.anyLoader(), sees: map[streaming.Coord]bool{}, client: m.newTable(), pace: []int{1, 1, 3, 12}[m.rand.IntN(4)]}
	var err error
	p.id, err = m.tracker.Add(p.loader)
	must(m.t, err)
	p.viewer, err = m.world.Viewer(p.id)
	must(m.t, err)
	m.players = append(m.players, p)
}

func (m *model) steer() {
	if len(m.players) == 0 {
		return
	}
	at := m.rand.IntN(len(m.players))
	p := m.players[at]
	switch m.rand.IntN(8) {
	case 0:
		m.tick()
		must(m.t, m.tracker.Remove(p.id))
		m.players = slices.Delete(m.players, at, at+1)
		m.tick()
		clear(p.sees)
		m.read(p)
		return
	case 1: // a reconnect, into the old table
		m.tick()
		p.viewer.Close()
		var err error
		p.viewer, err = m.world.Viewer(p.id)
		must(m.t, err)
		clear(p.sees)
		m.tick()
	case 2:
		p.loader = m.anyLoader()
	default:
		p.loader.Pos.X = min(max(p.loader.Pos.X+float64(side*(m.rand.IntN(3)-1)), -5*side), 5*side)
	}
	must(m.t, m.tracker.Set(p.id, p.loader))
}

func within(l streaming.Loader, radius int, c streaming.Coord) bool {
	center := columnOf([3]float64{l.Pos.X, 0, l.Pos.Z})
	x, z := int(c.X-center.X), int(c.Z-center.Z)
	return max(x, -x, z, -z) <= radius && (!l.Round || x*x+z*z <= radius*radius+radius)
}

// follow works out a set of chunks by brute force: they come within a radius, and go past an unload radius.
func follow(set map[streaming.Coord]bool, players ...*player) {
	maps.DeleteFunc(set, func(c streaming.Coord, _ bool) bool {
		return !slices.ContainsFunc(players, func(p *player) bool { return within(p.loader, p.loader.UnloadRadius, c) })
	})
	for _, p := range players {
		center, r := columnOf([3]float64{p.loader.Pos.X, 0, p.loader.Pos.Z}), int32(p.loader.Radius)
		for x := center.X - r; x <= center.X+r; x++ {
			for z := center.Z - r; z <= center.Z+r; z++ {
				if c := (streaming.Coord{X: x, Z: z}); within(p.loader, p.loader.Radius, c) {
					set[c] = true
				}
			}
		}
	}
}

func (m *model) tick() { m.run(m.world.Tick) }

// run does a tick, or a flush, and checks the live rows and the clients.
func (m *model) run(tick func()) {
	m.step++
	m.tracker.Update()
	follow(m.active, m.players...)
	tick()
	byChunk := map[streaming.Coord][]int{}
	for id, row := range rowsOf(m.rows) {
		l := m.lives[id]
		if got := savedText(m.rows, row); got != l.now() {
			m.t.Fatalf("step %d: entity %d is %s, want %s", m.step, id, got, l.now())
		}
		if !l.transient && !m.active[l.chunk] {
			m.t.Fatalf("step %d: entity %d is live in %v, which is not active", m.step, id, l.chunk)
		}
		byChunk[l.chunk] = append(byChunk[l.chunk], row)
	}
	for c, want := range byChunk {
		if got := slices.Sorted(m.world.In(c)); !slices.Equal(got, want) {
			m.t.Fatalf("step %d: %v holds rows %v, want %v", m.step, c, got, want)
		}
	}
	for _, p := range m.players {
		follow(p.sees, p)
		if m.rand.IntN(p.pace) == 0 {
			m.read(p)
		}
	}
	for request, step := range m.flushes {
		if request.Done() && request.Err() == nil {
			m.promises = append(m.promises, promise{len(m.disk.history()), step})
		}
		if request.Done() {
			delete(m.flushes, request)
		}
	}
}

func (m *model) read(p *player) {
	update := p.viewer.AppendUpdate(nil)
	want := map[uint64]string{}
	for id, row := range rowsOf(m.rows) {
		if p.sees[columnOf(m.rows.Pos()[row])] {
			want[id] = sentText(m.rows, row)
		}
	}
	if len(update) > 0 {
		must(m.t, p.client.ApplyUpdate(update))
		if m.sent != nil {
			m.sent(p, update, want)
		}
	}
	if got := textsOf(p.client, sentText); !maps.Equal(got, want) || p.client.Len() != len(want) {
		m.t.Fatalf("step %d: a client has %v, want %v", m.step, got, want)
	}
	if again := p.viewer.AppendUpdate(nil); len(again) > 0 {
		m.t.Fatalf("step %d: a second update has %d bytes", m.step, len(again))
	}
}

func (m *model) flush() {
	var err error
	m.run(func() { err = m.world.Flush(m.t.Context()) })
	if err == nil {
		m.promises = append(m.promises, promise{len(m.disk.history()), m.step})
	} else if !m.down && !errors.Is(err, errFenced) {
		m.t.Fatalf("step %d: flush: %v", m.step, err)
	}
}

func (m *model) startFlush() { m.flushes[m.world.StartFlush()] = m.step + 1 }

func (m *model) setDown(down bool) {
	m.down = down
	m.disk.with(func() { m.disk.down = down })
	if !down {
		_ = m.world.StartFlush() // a save that was under way may still report the outage
		m.run(func() { _ = m.world.Flush(m.t.Context()) })
	}
}

func (m *model) strandAll() {
	for _, l := range m.lives {
		l.stranded = true
	}
}

func (m *model) setFenced(fenced bool) {
	m.tick()
	m.fenced = fenced
	m.strandAll()
	m.tick()
}

func (m *model) invalidate() {
	m.tick()
	m.world.Invalidate(columnOf(m.anywhere()))
	m.strandAll()
	for _, p := range m.players {
		m.read(p)
	}
}

// settle checks that at rest every entity in a loader's radius is live.
func (m *model) settle() {
	m.setDown(false)
	missing := func(id uint64) bool {
		l := m.lives[id]
		_, live := m.rows.ByID(id)
		near := slices.ContainsFunc(m.players, func(p *player) bool { return within(p.loader, p.loader.Radius, l.chunk) })
		return !live && l.now() != gone && (l.transient || near && !l.stranded && !m.refuses(l.chunk))
	}
	ids := slices.Collect(maps.Keys(m.lives))
	for start := time.Now(); slices.ContainsFunc(ids, missing); m.flush() {
		if time.Since(start) > 20*time.Second {
			m.t.Fatalf("step %d: entity %d does not wake", m.step, ids[slices.IndexFunc(ids, missing)])
		}
		time.Sleep(20 * time.Microsecond)
	}
}

// checkHistory checks the store as it was after each batch of this run, and returns its entities after one of them.
func (m *model) checkHistory(batches [][]streaming.Record, after int) (then map[uint64]stored) {
	records := map[streaming.Coord][]stored{}
	for i, batch := range batches {
		for _, r := range batch {
			records[r.Pos] = readRecord(m.t, r, m.newTable())
		}
		floor := -1
		for _, p := range m.promises {
			if p.batches <= i+1 {
				floor = max(floor, p.step)
			}
		}
		if floor < 0 {
			continue
		}
		all := map[uint64]stored{}
		for _, rec := range records {
			for _, e := range rec {
				if other, twice := all[e.id]; twice {
					m.t.Fatalf("after batch %d, entity %d is in %v and %v", i, e.id, e.in, other.in)
				}
				all[e.id] = e
			}
		}
		for id, l := range m.lives {
			state := gone
			if e, ok := all[id]; ok {
				state = e.text
			}
			if l.transient && state != gone || !l.transient && !l.hadSince(floor, state) {
				m.t.Fatalf("after batch %d, entity %d is %s; since step %d it has been %v at %v", i, id, state, floor, l.states, l.steps)
			}
		}
		if i+1 == after {
			then = all
		}
	}
	return then
}

// crash starts again from the store as it was after any batch since the last flush.
func (m *model) crash() {
	m.tick()
	batches := m.disk.history()
	m.disk.with(func() { m.disk.down = true })
	_ = m.world.Close() // it only ends the goroutines
	least := slices.MaxFunc(m.promises, func(a, b promise) int { return a.batches - b.batches }).batches
	keep := least + m.rand.IntN(len(batches)-least+1)
	all := m.checkHistory(batches, keep)
	for id, l := range m.lives {
		*l = life{steps: []int{0}, states: []string{gone}}
		if e, ok := all[id]; ok {
			l.states[0], l.chunk, l.stranded = e.text, e.over, e.in != e.over
		}
	}
	m.start(newDisk(batches[:keep]...))
}

// finish closes the world, after which the store must hold the model's entities.
func (m *model) finish() {
	if m.fenced {
		m.setFenced(false)
	}
	m.settle()
	for _, p := range m.players {
		must(m.t, m.tracker.Remove(p.id))
	}
	m.players = nil
	for id := range maps.Collect(rowsOf(m.rows)) {
		if m.lives[id].transient {
			row, _ := m.rows.ByID(id)
			m.rows.Remove(row)
			m.note(id, gone)
		}
	}
	m.flush()
	for range 9 {
		m.tick()
	}
	if m.rows.Len() != 0 || m.world.Held() != 0 {
		m.t.Fatalf("with no loader there are %d rows, and %d things held", m.rows.Len(), m.world.Held())
	}
	must(m.t, m.world.Close())
	batches := m.disk.history()
	m.promises = append(m.promises, promise{len(batches), m.step})
	for id, e := range m.checkHistory(batches, len(batches)) {
		if e.in != e.over && !m.lives[id].stranded {
			m.t.Fatalf("entity %d stands in %v, and is stored in %v", id, e.over, e.in)
		}
	}
}

type move struct {
	weight int
	do     func(*model)
}

var moves = []move{
	{60, (*model).tick}, {40, (*model).add}, {8, (*model).remove}, {50, (*model).change}, {90, (*model).move}, {4, (*model).sort},
	{6, (*model).join}, {20, (*model).steer}, {3, (*model).flush}, {4, (*model).startFlush}, {3, (*model).settle}, {2, (*model).crash},
	{2, func(m *model) { m.setDown(!m.down) }},
}

// clusterMoves leave entities in other chunks' records, so that less can be said of where they are.
var clusterMoves = []move{{3, func(m *model) { m.setFenced(!m.fenced) }}, {3, (*model).trespass}, {5, (*model).invalidate}}

func (m *model) play(steps int, moves []move) {
	var all []func(*model)
	for _, one := range moves {
		all = append(all, slices.Repeat([]func(*model){one.do}, one.weight)...)
	}
	for range steps {
		all[m.rand.IntN(len(all))](m)
	}
}

func TestEachEntityExistsOnceAfterACrashAtAnyBatchAndEachClientHasItsView(t *testing.T) {
	properties := gopter.NewProperties(property.Parameters(t, 40))
	properties.Property("the world agrees with the model", prop.ForAllNoShrink(func(seed uint64, stable, cluster bool) bool {
		m := newModel(t, seed, stable)
		if cluster {
			m.play(500, slices.Concat(moves, clusterMoves))
		} else {
			m.play(500, moves)
		}
		m.finish()
		return true
	}, gen.UInt64(), gen.Bool(), gen.Bool()))
	properties.TestingRun(t)
}
