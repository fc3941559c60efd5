package lod_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// gate is a source whose calls wait until the test ends them, in any order and with any error.
type gate struct {
	mu      sync.Mutex
	waiting []gated
	instant func() error // without workers nothing can wait, and this decides
}

type gated struct {
	key lod.Key
	ctx context.Context
	end chan error
}

func (g *gate) LoadLevel(ctx context.Context, k lod.Key) (*plot, error) {
	var err error
	if g.instant != nil {
		err = g.instant()
	} else {
		call := gated{k, ctx, make(chan error, 1)}
		g.mu.Lock()
		g.waiting = append(g.waiting, call)
		g.mu.Unlock()
		select {
		case err = <-call.end:
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if err != nil {
		return nil, err
	}
	return newPlot(ctx, k)
}

// release ends the waiting calls for which decide says so. They are put in order first, so that a seed repeats.
func (g *gate) release(decide func() (end bool, err error)) {
	synctest.Wait()
	g.mu.Lock()
	slices.SortFunc(g.waiting, func(a, b gated) int {
		x, y := cellOf(a.key.Pos), cellOf(b.key.Pos)
		return cmp.Or(cmp.Compare(a.key.Level, b.key.Level), slices.Compare(x[:], y[:]))
	})
	g.waiting = slices.DeleteFunc(g.waiting, func(call gated) bool {
		if call.ctx.Err() != nil {
			return true
		}
		end, err := decide()
		if end {
			call.end <- err
		}
		return end
	})
	g.mu.Unlock()
	synctest.Wait()
}

// game is one random run of a pyramid beside its model.
type game struct {
	*rand.Rand
	config   lod.Config[*plot]
	p        *lod.Pyramid[*plot]
	model    *model
	sink     *mirror
	gate     *gate
	failRate float64
	ids      []streaming.LoaderID
	marks    map[coord]int // every edit so far
	edits    int
	loaded   int
	store    *fickle // or nil
	serving
}

func newGame(seed uint64, grid streaming.Grid, editing bool) *game {
	g := &game{Rand: rand.New(rand.NewPCG(seed, 0)), marks: map[coord]int{}}
	if g.IntN(2) == 0 || grid == cubes && g.IntN(2) == 0 {
		span := func() (lo, hi int32) { return -g.Int32N(12), g.Int32N(12) }
		var b streaming.Box
		b.Min.X, b.Max.X = span()
		b.Min.Y, b.Max.Y = span()
		b.Min.Z, b.Max.Z = span()
		grid.Bounds = &b
	}
	g.config = lod.Config[*plot]{
		Grid: grid, Levels: 1 + g.IntN(5), Budget: 1 << g.IntN(8), Workers: []int{0, 64}[g.IntN(2)],
		RetryTicks: 1, MaxRetryTicks: 4, AutosaveTicks: 1 + g.IntN(20), Fold: foldPlot,
	}
	if grid.ChunkSize == cubes.ChunkSize {
		g.config.Levels, g.config.Budget = min(g.config.Levels, 4), 4*g.config.Budget
	}
	if editing && g.IntN(4) > 0 {
		g.store = &fickle{indexed: g.IntN(2) == 0}
		g.config.Store, g.config.Codec = g.store, plotCodec{}
		if g.IntN(2) == 0 {
			g.config.Cache = new(store.Memory)
			g.settleEarlier()
		}
	}
	g.config.CanEdit = g.canEdit
	if editing && g.IntN(3) == 0 {
		g.config.Deactivate = g.deactivate
	}
	g.start()
	return g
}

// settleEarlier fills the store with enough edits for the cache to be used.
func (g *game) settleEarlier() {
	m := newModel(g.config.Grid, 1)
	for range 300 {
		if k := (lod.Key{Pos: g.config.Grid.ChunkAt(g.place(vec{}, 6))}); m.exists(k) {
			g.edits++
			g.marks[k.Pos] = g.edits
			_ = g.config.Store.Save(context.Background(), markRecord(k.Pos, g.edits)) // Memory takes all
		}
	}
}

func (g *game) start() {
	g.sink, g.gate, g.ids = newMirror(), &gate{}, nil
	g.serving = serving{activated: map[coord]bool{}, invalidated: map[coord]bool{}, versions: map[lod.Key]versioned{}}
	if g.config.Workers == 0 {
		g.gate.instant = g.outcome
	}
	g.config.Source, g.config.Sink = g.gate, g.sink
	g.p, g.model = must(lod.New(g.config)), newModel(g.config.Grid, g.config.Levels)
}

func (g *game) outcome() error {
	if g.Float64() >= g.failRate {
		return nil
	}
	return []error{errSource, errSource, lod.ErrNotReady}[g.IntN(3)]
}

// place returns a position within so many chunks of another.
func (g *game) place(from vec, chunks float64) vec {
	size := g.config.Grid.ChunkSize
	along := func(size float64) float64 { return (2*g.Float64() - 1) * chunks * max(size, 1) }
	return from.Add(vec{X: along(size.X), Y: along(size.Y), Z: along(size.Z)})
}

func (g *game) newLoader() loader {
	l := loader{Pos: g.place(vec{}, 10), Radius: []int{0, 1, 2, 2, 2, 3}[g.IntN(6)], Round: g.IntN(2) == 0}
	if l.Round && g.IntN(4) == 0 {
		l.Radius = 5 // from which corners are balanced too
	}
	if g.config.Grid.ChunkSize == cubes.ChunkSize {
		l.Radius = min(l.Radius, 2)
	}
	l.PreloadRadius, l.UnloadRadius = l.Radius+g.IntN(3)/2, l.Radius+g.IntN(2)
	if g.IntN(4) == 0 {
		l.Cap = coord{X: g.Int32N(4) - 1, Y: g.Int32N(4) - 1}
	}
	if g.IntN(2) == 0 {
		l.View = streaming.View{Forward: g.place(vec{}, 1), FOV: 70}
	}
	return l
}

func (g *game) changeLoaders() (err error) {
	if len(g.ids) == 0 || len(g.ids) < 3 && g.IntN(10) == 0 {
		l := g.newLoader()
		id, err := g.p.Add(l)
		g.ids, g.model.loaders[id] = append(g.ids, id), l
		return err
	}
	i := g.IntN(len(g.ids))
	id := g.ids[i]
	l := g.model.loaders[id]
	switch g.IntN(20) {
	case 0:
		g.ids = slices.Delete(g.ids, i, i+1)
		delete(g.model.loaders, id)
		return g.p.Remove(id)
	case 1:
		l = g.newLoader()
		err = g.p.Set(id, l)
	case 4:
		l.Round = !l.Round
		err = g.p.Set(id, l)
	case 2:
		l.View.Forward = g.place(vec{}, 1)
		err = g.p.Look(id, l.View)
	case 3:
		l.Pos = g.place(vec{}, []float64{10, 100}[g.IntN(2)])
		err = g.p.Move(id, l.Pos)
	default:
		l.Pos = g.place(l.Pos, []float64{1, 1, 4}[g.IntN(3)])
		err = g.p.Move(id, l.Pos)
	}
	g.model.loaders[id] = l
	return err
}

// tick lets a share of the waiting loads end, ticks, and checks all that must then hold.
func (g *game) tick(share float64) error {
	g.gate.release(func() (bool, error) { return g.Float64() < share, g.outcome() })
	before := maps.Clone(g.sink.marks)
	r := g.p.Tick()
	g.followServing(r)
	time.Sleep(10 * time.Millisecond)
	g.loaded += r.Stats.LoadedThisTick
	resident := func(k lod.Key) bool { _, ok := g.p.Get(k); return ok && g.sink.marks[k] != nil }
	if err := cmp.Or(g.fault, g.sink.err, g.model.follow(r, resident), g.model.checkSeams(r, g.p.Seams)); err != nil {
		return err
	}
	switch st := r.Stats; {
	case !maps.Equal(g.sink.shown, g.model.shown):
		return errors.New("the sink shows other chunks than the results do")
	case st.TotalLoaded != len(g.sink.slots) || st.LoadedThisTick-st.UnloadedThisTick != len(g.sink.marks)-len(before):
		return fmt.Errorf("the sink went from %d chunks to %d, and the stats are %+v", len(before), len(g.sink.slots), st)
	case st.BudgetUsed > float64(st.Budget):
		return fmt.Errorf("the tick spent %v of %d", st.BudgetUsed, st.Budget)
	}
	for k := range g.model.shown {
		changed := !maps.Equal(before[k], g.sink.marks[k])
		if changed && !slices.Contains(r.Shown, k) && !slices.Contains(r.Edited, k) {
			return fmt.Errorf("%v changed, and Edited does not list it", k)
		}
	}
	return nil
}

// rest lets every load succeed until the pyramid is idle, and checks what is left.
func (g *game) rest() error {
	g.failRate = 0
	g.mend()
	_ = g.p.SetBudget(1000) // which is valid
	// The last ticks are for retries that do not keep it from being idle, and for evictions.
	for tick, idle := 0, 0; idle < 3; tick++ {
		if err := g.tick(1); err != nil {
			return err
		}
		if tick > 2000 {
			return fmt.Errorf("no rest: %+v", g.p.LastTick().Stats)
		}
		if st := g.p.LastTick().Stats; st.State == streaming.Idle && st.InFlight+st.Failed+st.LoadedThisTick+len(g.promises) == 0 {
			idle++
		} else {
			idle = 0
		}
	}
	// A stale chunk beyond every Radius that was not ready is asked for again up to 30 ticks
	// later. Building it then takes a tick here for each chunk below it that has an edit.
	late := func() bool {
		for k := range g.sink.marks {
			if e := g.p.Explain(k); e.Class > streaming.ClassVisible && strings.Contains(e.Why, "it lacks an edit") {
				return true
			}
		}
		return false
	}
	for tick, waits := 0, g.checkMarks() != nil && late(); waits && tick < 1000 && g.checkMarks() != nil; tick++ {
		if err := g.tick(1); err != nil {
			return err
		}
	}
	return cmp.Or(g.checkServing(), g.p.SetBudget(g.config.Budget))
}

// checkKept checks that nothing stays in memory but what is within an UnloadRadius, and its siblings.
func (g *game) checkKept() error {
	kept := g.model.widened(true)
	for k := range g.sink.marks {
		if !kept[k] {
			return fmt.Errorf("%v is still resident: %v", k, g.p.Explain(k))
		}
	}
	if st := g.p.LastTick().Stats; st.PendingCount != 0 || st.TotalVisible+st.CachedCount != st.TotalLoaded {
		return fmt.Errorf("at rest the stats are %+v", st)
	}
	return nil
}

// checkMarks checks that every resident chunk has just the edits that were made in its place.
func (g *game) checkMarks() error {
	want := map[lod.Key]map[coord]int{}
	for c, n := range g.marks {
		for level := range g.config.Levels {
			k := above(lod.Key{Pos: c}, level)
			if want[k] == nil {
				want[k] = map[coord]int{}
			}
			want[k][c] = n
		}
	}
	for k, got := range g.sink.marks {
		if !maps.Equal(got, want[k]) {
			return fmt.Errorf("%v has the marks %v, want %v; %v", k, got, want[k], g.p.Explain(k))
		}
	}
	return nil
}

// pace walks a loader that is at rest across a border and back, and checks that doing so again loads nothing.
func (g *game) pace() error {
	if len(g.ids) == 0 {
		return nil
	}
	id := g.ids[g.IntN(len(g.ids))]
	l := g.model.loaders[id]
	if max(l.UnloadRadius, l.PreloadRadius) == l.Radius {
		return nil
	}
	// A preload that was not ready keeps nothing from being idle, and comes up to 30 ticks later.
	for range 31 {
		g.gate.release(func() (bool, error) { return true, nil })
		r := g.p.Tick()
		g.followServing(r)
		if len(r.Shown)+len(r.Hidden) > 0 {
			return fmt.Errorf("at rest, a tick shows %v and hides %v", r.Shown, r.Hidden)
		}
	}
	ends := [2]vec{g.place(l.Pos, 1), l.Pos}
	if l.Round { // a step across a corner is longer than the one chunk that it may keep beyond its Radius
		ends[0].Y, ends[0].Z = l.Pos.Y, l.Pos.Z
	}
	for step := range 4 {
		l.Pos = ends[step%2]
		g.model.loaders[id] = l
		before := g.loaded
		if err := cmp.Or(g.p.Move(id, l.Pos), g.rest()); err != nil {
			return err
		}
		if step >= 2 && g.loaded > before {
			return fmt.Errorf("pacing between %v loaded %d chunks again", ends, g.loaded-before)
		}
	}
	return nil
}

func (g *game) close() error {
	g.mend()
	if err := cmp.Or(g.p.Close(), g.fault, g.sink.err); err != nil {
		return err
	}
	for c, mark := range g.marks {
		if g.store != nil && g.store.mark(c) != mark {
			return fmt.Errorf("after Close the store has %v at %d, want %d", c, g.store.mark(c), mark)
		}
	}
	if slices.ContainsFunc(g.promises, func(p promise) bool { return !p.request.Done() }) {
		return errors.New("a request outlives Close")
	}
	if len(g.sink.slots) > 0 {
		return fmt.Errorf("after Close the sink has %d chunks", len(g.sink.slots))
	}
	return nil
}

// play runs a few rounds, each of random changes and then a rest.
func (g *game) play(editing bool) (err error) {
	defer func() { err = cmp.Or(err, g.close()) }()
	for round := 0; round < 3 && err == nil; round++ {
		g.failRate = []float64{0, 0.05, 0.4}[g.IntN(3)]
		share, restless := []float64{0.2, 0.7, 1}[g.IntN(3)], 1+g.IntN(4)
		for step := 0; step < 20 && err == nil; step++ {
			for err == nil && (len(g.ids) == 0 || g.IntN(1+restless) == 0) {
				err = g.changeLoaders()
			}
			for editing && g.IntN(3) > 0 {
				g.act()
			}
			g.p.SetPaused(g.IntN(20) == 0)
			err = cmp.Or(err, g.tick(share))
			g.serve()
		}
		g.p.SetPaused(false)
		if err == nil && g.config.Store != nil && g.IntN(3) == 0 {
			err = g.close()
			g.start()
			err = cmp.Or(err, g.changeLoaders())
		}
		if err == nil {
			err = g.rest()
		}
		if err == nil && !editing {
			err = g.pace()
		}
	}
	return err
}

func checkGames(t *testing.T, runs int, grid streaming.Grid, editing bool) {
	t.Parallel()
	properties := gopter.NewProperties(property.Parameters(t, runs))
	properties.Property("the pyramid agrees with its model", prop.ForAllNoShrink(func(seed uint64) (failure string) {
		synctest.Test(t, func(*testing.T) {
			g := newGame(seed, grid, editing)
			if err := g.play(editing); err != nil {
				failure = fmt.Sprintf("%v (%d levels, %d workers, bounds %v)", err, g.config.Levels, g.config.Workers, g.config.Grid.Bounds)
			}
		})
		return failure
	}, gen.UInt64()))
	properties.TestingRun(t)
}

func TestTheFourRulesHoldForAnyMovesAndAnyOrderOfLoads(t *testing.T) {
	t.Parallel()
	t.Run("3D", func(t *testing.T) { checkGames(t, 12, cubes, false) })
	t.Run("2D", func(t *testing.T) { checkGames(t, 30, flat, false) })
	t.Run("columns", func(t *testing.T) { checkGames(t, 30, columns, false) })
}

func TestEveryChangeReachesEveryLevelAndClientThroughMovesFailuresAndRestarts(t *testing.T) {
	t.Parallel()
	t.Run("3D", func(t *testing.T) { checkGames(t, 8, cubes, true) })
	t.Run("columns", func(t *testing.T) { checkGames(t, 60, columns, true) })
}
