package lod_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// This file adds to a game what a server does. Each edit has a mark that is higher than any before.

var errVeto = errors.New("that land is somebody else's")

// fickle is a store that says what it lacks, and whose saves can be made to fail.
type fickle struct {
	store.Memory
	indexed bool
	down    atomic.Bool
}

func (s *fickle) Save(ctx context.Context, batch []streaming.Record) error {
	if s.down.Load() {
		return context.DeadlineExceeded
	}
	return s.Memory.Save(ctx, batch)
}

func (s *fickle) Indexes(streaming.Store) bool { return s.indexed }

func (s *fickle) Lacks(ctx context.Context, chunks []coord, lacks []bool) error {
	for i, c := range chunks {
		_, found, err := s.Load(ctx, c)
		lacks[i] = !found && err == nil
	}
	return nil
}

// mark returns a saved chunk's mark. The store may be nil.
func (s *fickle) mark(c coord) int {
	if s == nil {
		return 0
	}
	data, found, _ := s.Load(context.Background(), c) // only the context can fail it
	if !found {
		return 0
	}
	return must(plotCodec{}.Decode(data)).marks[c]
}

// serving is what a game knows of one pyramid's requests and clients.
type serving struct {
	promises    []promise
	players     []*player
	activated   map[coord]bool
	invalidated map[coord]bool // at any time, so they may be stale
	versions    map[lod.Key]versioned
	veto        bool  // CanEdit refuses every second chunk
	fault       error // the first that a callback saw
}

// promise is a flush or a fetch, with the least marks that it may end with.
type promise struct {
	request *streaming.Request
	least   map[coord]int
	flush   bool
}

type versioned struct {
	version uint64
	marks   map[coord]int
}

// player is what a client has been sent.
type player struct {
	id     streaming.LoaderID
	outbox *lod.Outbox[*plot]
	chunks map[lod.Key]versioned
	resent keySet
}

func (g *game) expect(holds bool, format string, args ...any) {
	if !holds && g.fault == nil {
		g.fault = fmt.Errorf(format, args...)
	}
}

func (g *game) canEdit(c coord) error {
	if g.veto && c.X&1 == 1 {
		return errVeto
	}
	return nil
}

// write changes a chunk that the pyramid has handed over for editing.
func (g *game) write(c coord, p *plot) {
	g.expect(p.marks[c] == g.marks[c] && g.canEdit(c) == nil, "an edit of %v got the mark %d, want %d; CanEdit: %v", c, p.marks[c], g.marks[c], g.canEdit(c))
	g.edits++
	p.marks[c], g.marks[c] = g.edits, g.edits
}

func (g *game) deactivate(c coord, p **plot) bool {
	if (c.X+c.Y+c.Z)%7 != 0 || g.invalidated[c] || g.canEdit(c) != nil {
		return false
	}
	g.write(c, *p)
	return true
}

func (g *game) edit(c coord) {
	err := g.p.Edit(c, func(p **plot) { g.write(c, *p) })
	_, resident := g.p.Get(lod.Key{Pos: c})
	g.expect(err == nil || errors.Is(err, streaming.ErrNotResident) && !resident || errors.Is(err, errVeto) && g.canEdit(c) != nil ||
		errors.Is(err, streaming.ErrStale) && g.invalidated[c], "an edit of %v gives: %v", c, err)
}

// overwrite saves a chunk as another server would.
func (g *game) overwrite(c coord) {
	if _, unsaved := maps.Collect(g.p.Unsaved())[c]; !unsaved && g.store != nil && g.model.exists(lod.Key{Pos: c}) {
		g.edits++
		g.marks[c] = g.edits
		_ = g.store.Memory.Save(context.Background(), markRecord(c, g.edits)) // Memory takes all
	}
	g.invalidated[c] = true
	g.p.Invalidate(lod.Key{Pos: c})
}

func (g *game) fetch(c coord, then func(coord)) {
	p := promise{least: map[coord]int{c: g.marks[c]}}
	p.request = g.p.Fetch(c, func(got *plot, err error) {
		if err == nil {
			g.expect(got.marks[c] >= p.least[c], "the fetch of %v got the mark %d; it was made at %d", c, got.marks[c], p.least[c])
			then(c)
		}
	})
	g.promises = append(g.promises, p)
}

func (g *game) discard(c coord) {
	before := maps.Collect(g.p.Unsaved())
	g.p.Discard(c)
	after := maps.Collect(g.p.Unsaved())
	for pos := range before {
		if after[pos] != nil {
			continue
		}
		g.marks[pos], g.invalidated[pos] = g.store.mark(pos), true
		if g.marks[pos] == 0 {
			delete(g.marks, pos)
		}
		for _, p := range g.promises {
			delete(p.least, pos)
		}
	}
}

// act makes one random call, mostly about a chunk near a loader.
func (g *game) act() {
	if len(g.ids) == 0 {
		return
	}
	near := g.model.loaders[g.ids[g.IntN(len(g.ids))]].Pos
	c := g.config.Grid.ChunkAt(g.place(near, []float64{1, 2, 2, 20}[g.IntN(4)]))
	switch kind := g.IntN(20); {
	case kind < 7:
		g.edit(c)
	case kind < 9:
		next := coord{X: c.X + 1, Y: c.Y, Z: c.Z}
		_ = g.p.EditAll([]coord{c, next}, func(p []**plot) { // it fails as Edit does
			g.write(c, *p[0])
			g.write(next, *p[1])
		})
	case kind < 12:
		g.overwrite(c)
	case kind < 13:
		g.p.Invalidate(above(lod.Key{Pos: c}, 1+g.IntN(g.config.Levels)))
	case kind < 16:
		g.fetch(c, []func(coord){g.edit, g.edit, g.overwrite}[g.IntN(3)])
	case kind < 17 && g.store != nil:
		g.promises = append(g.promises, promise{g.p.StartFlush(), maps.Clone(g.marks), true})
	case kind < 19:
		g.discard(c)
	default:
		g.veto = g.IntN(3) == 0
		if g.store != nil {
			g.store.down.Store(g.IntN(2) == 0)
		}
	}
}

// mend lets all edits and saves succeed.
func (g *game) mend() {
	g.veto = false
	if g.store != nil {
		g.store.down.Store(false)
	}
}

// followServing checks a tick's changes, and the requests that it ended.
func (g *game) followServing(r lod.Result) {
	g.promises = slices.DeleteFunc(g.promises, func(p promise) bool {
		if p.flush && p.request.Done() && p.request.Err() == nil {
			for c, least := range p.least {
				g.expect(g.store.mark(c) >= least, "a flush succeeded, and the store has %v at %d, want %d", c, g.store.mark(c), least)
			}
		}
		return p.request.Done()
	})
	for _, c := range r.Changes {
		if c.Kind == streaming.ChunkActivated || c.Kind == streaming.ChunkDeactivated {
			g.expect(g.activated[c.Pos] == (c.Kind == streaming.ChunkDeactivated), "%v twice in a row for %v", c.Kind, c.Pos)
			g.activated[c.Pos] = c.Kind == streaming.ChunkActivated
		}
	}
}

// serve opens an outbox, or makes one random call of one.
func (g *game) serve() {
	if len(g.ids) > 0 && len(g.players) < 1+g.IntN(3) {
		id := g.ids[g.IntN(len(g.ids))]
		g.players = append(g.players, &player{id, must(g.p.Outbox(id)), map[lod.Key]versioned{}, keySet{}})
	}
	if len(g.players) == 0 {
		return
	}
	i := g.IntN(len(g.players))
	switch p := g.players[i]; g.IntN(20) {
	case 0:
		p.outbox.Close()
		g.players = slices.Delete(g.players, i, i+1)
	case 1, 2, 3:
		k := above(lod.Key{Pos: g.config.Grid.ChunkAt(g.place(g.model.loaders[p.id].Pos, 2))}, g.IntN(g.config.Levels))
		_, has := p.chunks[k]
		g.expect(p.outbox.Has(k) == has, "Has(%v) is %v", k, !has)
		p.outbox.Resend(k)
		p.resent[k] = has
	default:
		g.read(p, []int{1, 20, math.MaxInt}[g.IntN(3)])
	}
}

// needs returns the chunks that one loader needs, or those that it keeps.
func (g *game) needs(id streaming.LoaderID, unload bool) keySet {
	alone := newModel(g.config.Grid, g.config.Levels)
	if l, alive := g.model.loaders[id]; alive {
		alone.loaders[id] = l
	}
	return alone.widened(unload)
}

// read is called straight after a tick, when the pyramid's loaders are the model's.
func (g *game) read(p *player, limit int) {
	waiting, taken := p.outbox.Len(), 0
	var needed keySet
	for ; taken < limit; taken++ {
		d, more := p.outbox.Next()
		if !more {
			break
		}
		k := d.Key
		before, has := p.chunks[k]
		g.expect(has == (d.Kind != streaming.Entered) && p.outbox.Has(k) == (d.Kind != streaming.Left), "%v for %v; the client has it: %v", d.Kind, k, has)
		if p.resent[k] {
			before.version = 0
		}
		delete(p.resent, k)
		delete(p.chunks, k)
		if d.Kind == streaming.Left {
			continue
		}
		if needed == nil {
			needed = g.needs(p.id, false)
		}
		present, _ := g.p.Get(k)
		now, had := p.outbox.Versions()
		g.expect(has || needed[k], "%v entered, and is not needed", k)
		g.expect(d.Data == present && now == g.p.Version(k), "%v at version %d is not the pyramid's", k, now)
		g.expect(had == before.version && now > had, "%v for %v has the versions %d and %d; the client had %d", d.Kind, k, now, had, before.version)
		last := g.versions[k]
		g.expect(now > last.version || now == last.version && maps.Equal(last.marks, d.Data.marks), "%v went from %v to version %d with %v", k, last, now, d.Data.marks)
		p.chunks[k] = versioned{now, maps.Clone(d.Data.marks)}
		g.versions[k] = p.chunks[k]
	}
	g.expect(taken == min(waiting, limit), "Len was %d, and there were %d deliveries", waiting, taken)
}

// checkServing checks, at rest, what is activated and what the clients have.
func (g *game) checkServing() error {
	for k := range g.model.within(0, false) {
		g.expect(g.activated[k.Pos], "%v is not activated", k)
	}
	for c, activated := range g.activated {
		g.expect(!activated || g.sink.marks[lod.Key{Pos: c}] != nil, "%v is activated, and not resident", c)
	}
	for _, p := range g.players {
		g.read(p, math.MaxInt)
		for k := range g.needs(p.id, false) {
			g.expect(p.outbox.Has(k), "a client lacks %v", k)
		}
		kept := g.needs(p.id, true)
		for k, has := range p.chunks {
			g.expect(kept[k] && maps.Equal(has.marks, g.sink.marks[k]), "a client has %v with the marks %v; kept: %v", k, has.marks, kept[k])
		}
	}
	return cmp.Or(g.fault, g.checkKept(), g.checkMarks())
}
