//go:build unix || windows

package entities_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/embedded"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
)

// The columns 0 and -1 are in two areas.
var east, west = streaming.Coord{}, streaming.Coord{X: -1}

type server struct {
	*game
	db *cluster.DB
}

func openDBs(t *testing.T, n int) (dbs []*cluster.DB) {
	t.Parallel()
	node, err := embedded.Open(embedded.Config{Dir: t.TempDir()})
	must(t, err)
	t.Cleanup(func() { node.Close() })
	for range n {
		db, err := cluster.Open(t.Context(), node.Conn(), "beasts", columnsGrid, "pasture")
		must(t, err)
		t.Cleanup(func() { db.Close() })
		dbs = append(dbs, db)
	}
	return dbs
}

func newServer(t *testing.T, db *cluster.DB, claim streaming.Coord) server {
	must(t, db.Claim(t.Context(), claim))
	s := server{newGame(t, entities.Config{Store: db, CanEdit: db.Owns, Workers: 2}), db}
	s.join(0, 0, 2)
	return s
}

func (s server) waitFor(id uint64) {
	s.t.Helper()
	s.until(fmt.Sprint("entity ", id), func() bool {
		for c := range s.db.Changed() {
			s.Invalidate(c)
		}
		return s.live(id)
	})
}

func TestOnAClusterARowLivesOnItsOwnerAndCrossesOnlyIntoOwnedAreas(t *testing.T) {
	dbs := openDBs(t, 2)
	a, b := newServer(t, dbs[0], east), newServer(t, dbs[1], west)
	mob, neighbour := a.spawn(0, 0), b.spawn(-1, 0)
	a.flush()
	b.flush()

	a.place(mob, -1, 0)
	a.tick()
	wantError(t, a.Err(), cluster.ErrNotOwner, "put back", fmt.Sprint(mob))
	if got := a.rows.Pos()[a.row(mob)]; got != middle(0, 0) {
		t.Fatalf("it stands at %v", got)
	}
	trespasser := a.spawn(-1, 0)
	wantError(t, a.Flush(t.Context()), cluster.ErrNotOwner, fmt.Sprint(trespasser))
	a.rows.Remove(a.row(trespasser))

	must(t, b.db.Release(t.Context(), west))
	b.tick()
	if b.rows.Len() != 0 || a.live(neighbour) {
		t.Fatalf("nobody owns the west, and the servers have %v and %v", a.rows.ID(), b.rows.ID())
	}
	must(t, a.db.Claim(t.Context(), west))
	a.waitFor(neighbour)
	a.place(mob, -1, 0)
	a.flush()

	must(t, a.db.Release(t.Context(), west))
	must(t, b.db.Claim(t.Context(), west))
	b.waitFor(mob)
	a.tick()
	if a.rows.Len() != 0 || b.rows.Len() != 2 {
		t.Fatalf("the servers have %v and %v", a.rows.ID(), b.rows.ID())
	}
	must(t, errors.Join(a.Close(), b.Close()))
}

func TestAFlushLoadsAStaleChunkAgainForARowThatCrossesIntoIt(t *testing.T) {
	dbs := openDBs(t, 2)
	a, b := newServer(t, dbs[0], east), newServer(t, dbs[1], west)
	mob, neighbour := a.spawn(0, 0), b.spawn(-1, 0)
	a.flush()
	must(t, errors.Join(b.Close(), b.db.Release(t.Context(), west), a.db.Claim(t.Context(), west)))
	a.place(mob, -1, 0)
	a.flush() // with no call of Invalidate
	if got := slices.Collect(a.In(west)); len(got) != 2 || !a.live(neighbour) {
		t.Fatalf("the west has the rows %v", got)
	}
}

func TestACrossingIntoALostAreaIsDiscardedWhole(t *testing.T) {
	dbs := openDBs(t, 2)
	a := newServer(t, dbs[0], east)
	must(t, a.db.Claim(t.Context(), west))
	mob, stayer := a.spawn(0, 0), a.spawn(0, 0)
	a.flush()
	a.place(mob, -1, 0)
	a.tick()
	must(t, a.db.Release(t.Context(), west)) // with the crossing unsaved
	must(t, dbs[1].Claim(t.Context(), west))
	wantError(t, a.Flush(t.Context()), cluster.ErrNotOwner)

	a.until("discarded", func() bool {
		for c := range a.Unsaved() {
			if a.db.Owns(c) != nil {
				a.Discard(c)
			}
		}
		return len(slices.Collect(a.Unsaved())) == 0
	})
	a.waitFor(mob)
	if a.rows.Len() != 2 || !a.live(stayer) || a.rows.Pos()[a.row(mob)] != middle(0, 0) {
		t.Fatalf("the server has %v", textsOf(a.rows, sentText))
	}
	must(t, a.Close())
}

func TestServersThatStartTogetherGetDifferentIDs(t *testing.T) {
	dbs := openDBs(t, 4)
	blocks := make([]uint64, len(dbs))
	var all sync.WaitGroup
	for i, db := range dbs {
		all.Go(func() {
			tracker, _ := streaming.NewTracker(columnsGrid)
			w, err := entities.New[zoo.Beasts](tracker, entities.Config{Store: db, CanEdit: db.Owns})
			if err == nil {
				blocks[i] = w.NewID() / entities.IDBlock
				err = w.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	slices.Sort(blocks)
	if len(slices.Compact(slices.Clone(blocks))) != len(dbs) {
		t.Fatalf("their blocks are %v", blocks)
	}
}
