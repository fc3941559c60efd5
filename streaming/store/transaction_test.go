//go:build unix || windows

package store

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// tradeForever moves items between chunks, whose version stands for the items that
// they have gained or lost. The player walks to and fro, so chunks are saved by the
// timer, by unloading and by eviction, and in many batches.
func tradeForever(t *testing.T, path string, seed int) {
	const radius = 3
	rng := rand.New(rand.NewPCG(uint64(seed), 1))
	g := newGame(t, radius, streaming.Config[int]{
		Store: narrator{open(t, path)}, Workers: 2, Budget: 400, AutosaveTicks: 1 + seed%7, Slots: streaming.LRU(400),
	})
	for x := 0; ; g.frame() {
		if rng.IntN(5) == 0 {
			x = rng.IntN(6)
			g.moveTo(x)
		}
		for range rng.IntN(80) {
			var group []streaming.Coord
			for range 2 + rng.IntN(2) {
				near := func() int32 { return rng.Int32N(2*radius+1) - radius }
				c := streaming.Coord{X: int32(x) + near(), Y: near(), Z: near()}
				if _, resident := g.Get(c); resident && !slices.Contains(group, c) {
					group = append(group, c)
				}
			}
			if len(group) < 2 {
				continue
			}
			err := g.EditAll(group, func(chunks []*int) {
				for _, to := range chunks[1:] {
					items := 1 + rng.IntN(1000)
					*chunks[0], *to = *chunks[0]-items, *to+items
				}
			})
			if !errors.Is(err, streaming.ErrLimit) { // a chain of groups may be full until it is saved
				must(t, err)
			}
		}
	}
}

// STORE_KILLS=200 runs it for longer.
func TestKill9WhileEditAllMovesItemsNeverChangesTheirTotal(t *testing.T) {
	t.Parallel()
	if path, seed, ok := inChild(); ok {
		tradeForever(t, path, seed)
	}
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("STORE_KILLS"), "12"))
	must(t, err)
	path, rng := tempPath(t), rand.New(rand.NewPCG(7, 8))
	var moved, midSave int
	for kill := range kills {
		c := startChild(t, path, kill)
		for range 2 + rng.IntN(8) {
			c.waitFor("saving")
		}
		time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
		if said := c.kill(); strings.HasPrefix(said[len(said)-1], "saving") {
			midSave++
		}

		db, total := open(t, path), 0
		moved = 0
		for pos, err := range db.List(t.Context()) {
			must(t, err)
			items, err := savedVersion(db, pos)
			must(t, err)
			total, moved = total+items, moved+max(items, 0)
		}
		if total != 0 {
			t.Fatalf("after kill %d, the total has changed by %d", kill, total)
		}
		must(t, db.Close())
	}
	t.Logf("%d of %d kills fell within a save", midSave, kills)
	if moved == 0 {
		t.Error("no move was saved, so the test showed nothing")
	}
}
