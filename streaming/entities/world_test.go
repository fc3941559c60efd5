package entities_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
)

func TestAMobThatWalksNextDoorIsSavedOnceWhicheverChunkUnloads(t *testing.T) {
	for _, unloaded := range []int{0, 1} {
		d := newDisk()
		g := newGame(t, entities.Config{Store: d})
		loaders := []streaming.LoaderID{g.join(0, 0, 0), g.join(1, 0, 0)}
		mob := g.spawn(0, 0)
		g.flush()
		wantStored(t, d, map[uint64]int32{mob: 0})

		g.place(mob, 1, 0)
		must(t, g.tracker.Remove(loaders[unloaded]))
		g.tick()
		if g.live(mob) != (unloaded == 0) {
			t.Fatalf("with column %d unloaded, live is %v", unloaded, g.live(mob))
		}
		g.flush()
		wantStored(t, d, map[uint64]int32{mob: 1})

		next := newGame(t, entities.Config{Store: newDisk(d.history()...)})
		next.join(0, 0, 2)
		if next.rows.Len() != 1 || !next.live(mob) {
			t.Fatalf("after a restart there are %v, want %d", next.rows.ID(), mob)
		}
	}
}

func TestARowThrownIntoAChunkThatIsNotLoadedJoinsThoseStoredThere(t *testing.T) {
	d := newDisk()
	g := newGame(t, entities.Config{Store: d})
	native := g.spawn(50, 0)
	must(t, g.Close())

	g = newGame(t, entities.Config{Store: d, Workers: 2})
	g.join(0, 0, 1)
	arrow := g.spawn(0, 0)
	g.tick()
	g.place(arrow, 50, 0)
	g.tick()
	if g.live(arrow) {
		t.Fatal("it is live where nobody is")
	}
	g.flush()
	wantStored(t, d, map[uint64]int32{native: 50, arrow: 50})
	g.join(50, 0, 0)
	if got := slices.Collect(g.In(streaming.Coord{X: 50})); len(got) != 2 {
		t.Fatalf("the chunk has the rows %v", got)
	}
}

// More sources than the streamer's cache holds, so that it would evict them if it could.
func TestCrossingsOutlastTheUnloadOfTheChunksThatTheyLeave(t *testing.T) {
	d := newDisk()
	g := newGame(t, entities.Config{Store: d, Workers: 2})
	loader := g.join(0, 0, 20)
	for x := range 41 {
		for z := range 41 {
			g.spawn(x-20, z-20)
		}
	}
	g.flush()
	for row := range g.rows.Pos() {
		g.rows.Pos()[row][0] += 100 * side
	}
	must(t, g.tracker.Remove(loader))
	g.tick()
	g.flush()
	all := d.contents(t)
	for _, e := range all {
		if e.in != e.over || e.in.X < 80 {
			t.Fatalf("%+v has not crossed", e)
		}
	}
	if len(all) != 41*41 {
		t.Fatalf("%d are stored", len(all))
	}
}

func TestStartFlushWaitsForACrossing(t *testing.T) {
	d := newDisk()
	g := newGame(t, entities.Config{Store: d, Workers: 1})
	g.join(0, 0, 0)
	mob := g.spawn(0, 0)
	g.flush()
	g.place(mob, 9, 0)
	fresh := g.spawn(7, 0)
	request := g.StartFlush()
	if !g.live(mob) || request.Done() {
		t.Fatal("StartFlush has done a tick's work")
	}
	g.until("flushed", request.Done)
	must(t, request.Err())
	wantStored(t, d, map[uint64]int32{mob: 9, fresh: 7})

	cancelled, carried := g.StartFlush(), g.StartFlush()
	cancelled.Cancel()
	must(t, g.Close())
	wantError(t, cancelled.Err(), context.Canceled)
	if !carried.Done() || carried.Err() != nil {
		t.Fatalf("Close left a flush at %v, %v", carried.Done(), carried.Err())
	}
}

func TestARowStaysInItsOldRecordWhileTheNewChunkFailsToLoad(t *testing.T) {
	d := newDisk()
	d.broken[streaming.Coord{X: 9}] = true
	g := newGame(t, entities.Config{Store: d})
	g.join(0, 0, 0)
	mob, other := g.spawn(0, 0), g.spawn(0, 0)
	g.tick()
	g.place(mob, 9, 0)
	wantError(t, g.Flush(t.Context()), syscall.EIO, fmt.Sprint("ID ", mob))
	wantError(t, g.Err(), syscall.EIO, fmt.Sprint("ID ", mob))
	wantStored(t, d, map[uint64]int32{mob: 0, other: 0})
	request := g.StartFlush()
	g.until("failed", request.Done)
	wantError(t, request.Err(), syscall.EIO)

	// After a crash, the crossing goes on from the old record.
	mended := newDisk(d.history()...)
	next := newGame(t, entities.Config{Store: mended})
	next.join(0, 0, 0)
	next.flush()
	wantStored(t, mended, map[uint64]int32{mob: 9, other: 0})

	d.with(func() { clear(d.broken) })
	g.flush()
	must(t, g.Err())
	wantStored(t, d, map[uint64]int32{mob: 9, other: 0})
}

func TestALoadThatHangsCostsNoOtherRowItsFlush(t *testing.T) {
	d := newDisk()
	d.hung[streaming.Coord{X: 9}] = true
	g := newGame(t, entities.Config{Store: d, Workers: 2})
	g.join(0, 0, 0)
	other := g.spawn(0, 0)
	g.spawn(9, 0)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for len(d.history()) < 2 { // the first is the counter of IDs
			time.Sleep(time.Millisecond)
		}
	}()
	wantError(t, g.Flush(ctx), context.Canceled)
	wantStored(t, d, map[uint64]int32{other: 0})
	wantError(t, g.Shutdown(ctx), context.Canceled, "left unsaved (1)")
	d.with(func() { clear(d.hung) })
	must(t, g.Close())
	if n := len(d.contents(t)); n != 2 {
		t.Fatalf("%d are stored", n)
	}
}

func TestACloseThatFailedCanBeCalledAgainAndLosesNothing(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	d := newDisk()
	g := newGame(t, entities.Config{Store: d, Workers: 2})
	loader := g.join(0, 0, 0)
	near := g.spawn(0, 0)
	g.tick()
	_, err := g.tracker.Add(streaming.Loader{Pos: vec(middle(5, 0))})
	must(t, err)
	g.tracker.Update()
	loading, far := g.spawn(5, 0), g.spawn(9, 0)
	d.with(func() { d.down = true })
	wantError(t, g.Close(), syscall.ENOSPC)
	wantError(t, g.Close(), syscall.ENOSPC)
	_, err = g.Viewer(loader)
	wantError(t, err, streaming.ErrClosed)

	g.rows.Clear() // too late to count
	g.tick()
	d.with(func() { d.down = false })
	must(t, g.Close())
	wantStored(t, d, map[uint64]int32{near: 0, loading: 5, far: 9})
	must(t, g.Close())
}

func TestAHerdCrossingBordersWhileTheStoreIsDownStallsInBoundedMemoryAndLosesNothing(t *testing.T) {
	const radius, herd, maxUnsaved = 22, 2000, 512 // 2,025 columns
	d := newDisk()
	g := newGame(t, entities.Config{Store: d, MaxUnsaved: maxUnsaved, AutosaveTicks: 20, Budget: 1024})
	g.join(0, 0, radius)
	random := rand.New(rand.NewPCG(1, 2))
	for range herd {
		g.spawn(random.IntN(2*radius)-radius, random.IntN(2*radius)-radius)
	}
	g.flush()
	d.with(func() { d.down = true })
	wander := func(ticks int) (heap uint64) {
		for range ticks {
			for range herd / 10 {
				p := &g.rows.Pos()[random.IntN(herd)][2*random.IntN(2)]
				*p = min(max(*p+float64(side*(2*random.IntN(2)-1)), -radius*side), radius*side)
			}
			g.tick()
			runtime.Gosched()
		}
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return m.HeapAlloc
	}
	wander(60)
	g.until("the outage is known", func() bool { return g.Stats().SaveErr != nil })
	early, late := wander(60), wander(240)
	if late > early+1<<20 {
		t.Errorf("the heap grew from %d to %d bytes", early, late)
	}

	newcomer, err := g.tracker.Add(streaming.Loader{Pos: vec(middle(100, 0)), Radius: 1})
	must(t, err)
	g.until("stalled", func() bool { return g.Stats().Reason == streaming.StallSaveQueueFull })
	wantError(t, g.Err(), syscall.ENOSPC, "stalled", "waiting crossings")
	wantError(t, g.Flush(t.Context()), syscall.ENOSPC)

	d.with(func() { d.down = false })
	g.flush()
	all := d.contents(t)
	for id, row := range rowsOf(g.rows) {
		if e := all[id]; e.text != savedText(g.rows, row) || e.in != e.over {
			t.Fatalf("entity %d is stored as %+v", id, e)
		}
	}
	if len(all) != herd || g.rows.Len() != herd {
		t.Fatalf("%d are stored, and %d live", len(all), g.rows.Len())
	}
	g.until("the stall ends", func() bool {
		ready, _ := g.Ready(newcomer)
		return ready && g.Err() == nil
	})
}

func TestARowWithNoIDOrABadPositionIsNamedAndTheOthersAreSaved(t *testing.T) {
	grid := columnsGrid
	grid.Bounds = &streaming.Box{Min: streaming.Coord{X: -9, Z: -9}, Max: streaming.Coord{X: 9, Z: 9}}
	for name, c := range map[string]struct {
		spoil func(g *game, row int)
		words string
	}{
		"no ID":         {func(g *game, row int) { g.rows.Remove(row); g.rows.Add() }, "no ID"},
		"ID 0":          {func(g *game, row int) { must(t, g.rows.SetID(row, 0)) }, "no ID"},
		"written ID":    {func(g *game, row int) { g.rows.ID()[row] = 77 }, "use SetID"},
		"NaN":           {func(g *game, row int) { g.rows.Pos()[row][1] = math.NaN() }, "not finite"},
		"infinite":      {func(g *game, row int) { g.rows.Pos()[row][0] = math.Inf(-1) }, "not finite"},
		"out of bounds": {func(g *game, row int) { g.rows.Pos()[row] = middle(10, 0) }, "bounds"},
		"out of range":  {func(g *game, row int) { g.rows.Pos()[row][2] = 1e30 }, "bounds"},
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			d := newDisk()
			g := newGameOn(t, grid, entities.Config{Store: d, Logger: slog.New(slog.NewTextHandler(&log, nil))})
			g.join(0, 0, 1)
			leaver, good := g.spawn(5, 0), g.spawn(0, 0)
			c.spoil(g, g.row(g.spawn(0, 0)))
			// The tick removes row 0, so the bad row's number changes.
			wantError(t, g.Flush(t.Context()), streaming.ErrInvalid, "beasts: row 0,", c.words)
			wantStored(t, d, map[uint64]int32{leaver: 5, good: 0})
			g.tick()
			wantError(t, g.Err(), streaming.ErrInvalid, "row 0,", c.words)
			if n := strings.Count(log.String(), c.words); n != 1 {
				t.Errorf("it was logged %d times", n)
			}
			g.rows.Remove(0)
			g.flush()
			must(t, g.Err())
		})
	}
}

func TestASavedRowWhosePositionGoesBadKeepsItsLastGoodOne(t *testing.T) {
	d := newDisk()
	g := newGame(t, entities.Config{Store: d})
	loader := g.join(1, 0, 0)
	mob := g.spawn(1, 0)
	g.tick()
	g.rows.Pos()[0][0], g.rows.Health()[0] = math.NaN(), 3
	wantError(t, g.Flush(t.Context()), streaming.ErrInvalid, fmt.Sprint("ID ", mob), "NaN")
	must(t, g.tracker.Remove(loader))
	g.tick()
	g.join(1, 0, 0)
	if g.rows.Pos()[g.row(mob)] != middle(1, 0) || g.rows.Health()[0] != 3 || g.Err() != nil {
		t.Fatalf("it came back as %s, with %v", savedText(g.rows, 0), g.Err())
	}
}

func TestAnErrorNamesOnlyTheFirstOfManyBadRows(t *testing.T) {
	g := newGame(t, entities.Config{})
	for range 1000 {
		g.rows.Add()
	}
	g.tick()
	wantError(t, g.Err(), streaming.ErrInvalid, "row 7,", "and 992 more")
}

func TestARefReadsBackAsZero(t *testing.T) {
	g := newGame(t, entities.Config{Store: newDisk()})
	loader := g.join(0, 0, 0)
	wolf, sheep := g.spawn(0, 0), g.spawn(0, 0)
	g.rows.Prey()[g.row(wolf)] = g.rows.Handle(g.row(sheep))
	g.flush()
	if prey, _ := g.rows.Row(g.rows.Prey()[g.row(wolf)]); prey != g.row(sheep) {
		t.Fatal("a flush broke a live ref")
	}
	must(t, g.tracker.Remove(loader))
	g.tick()
	g.join(0, 0, 0)
	if got := g.rows.Prey()[g.row(wolf)]; got != 0 {
		t.Fatalf("the ref is %v", got)
	}
}

func TestARowThatDoesNotChangeIsNotSavedAgain(t *testing.T) {
	d := newDisk()
	g := newGame(t, entities.Config{Store: d})
	loader := g.join(0, 0, 1)
	g.spawn(0, 0)
	g.rows.Anger()[0] = float32(math.NaN())
	g.flush()
	before := len(d.history())
	g.flush()
	must(t, g.tracker.Remove(loader))
	g.tick()
	g.join(0, 0, 1)
	must(t, g.Close())
	if after := len(d.history()); after != before {
		t.Fatalf("%d more batches were saved", after-before)
	}
}

func TestWithoutAStoreRowsStayLiveWhereverTheyAre(t *testing.T) {
	g := newGame(t, entities.Config{})
	v := g.viewer(g.join(0, 0, 1))
	near, far := g.spawn(0, 0), g.spawn(50, 0)
	g.flush()
	var client zoo.Beasts
	must(t, client.ApplyUpdate(v.AppendUpdate(nil)))
	if !g.live(far) || !slices.Equal(client.ID(), []uint64{near}) {
		t.Fatalf("the server has %v, and the client %v", g.rows.ID(), client.ID())
	}
	request := g.StartFlush()
	g.tick()
	if !request.Done() || request.Err() != nil {
		t.Fatalf("the flush is at %v, %v", request.Done(), request.Err())
	}
	must(t, g.Close())
}

func TestASecondEntityWithALiveIDStaysAsleepAndIsReported(t *testing.T) {
	d := newDisk()
	g := newGame(t, entities.Config{Store: d})
	g.join(0, 0, 0)
	id := g.spawn(5, 0)
	g.flush()
	must(t, g.rows.SetID(g.rows.Add(), id))
	g.join(5, 0, 0)
	wantError(t, g.Err(), streaming.ErrInvalid, "stays asleep", fmt.Sprint(id))
	g.rows.Remove(g.row(id))
	g.until("it wakes", func() bool { return g.live(id) })
	must(t, g.Err())
}

func TestAChangeThatIsRefusedInMidTickIsUndoneAndReported(t *testing.T) {
	d, allowed := newDisk(), math.MaxInt
	g := newGame(t, entities.Config{Store: d, CanEdit: func(streaming.Coord) error {
		allowed--
		if allowed < 0 {
			return errFenced
		}
		return nil
	}})
	g.join(0, 0, 0)
	mob := g.spawn(0, 0)
	g.flush()
	g.rows.Health()[0] = 1
	allowed = 1 // the check before the scan passes, and the edit does not
	wantError(t, g.Flush(t.Context()), errFenced, "undone")
	allowed = math.MaxInt
	g.until("it wakes", func() bool { return g.live(mob) })
	if got := g.rows.Health()[0]; got != 20 {
		t.Fatalf("its health is %d, which the store does not have", got)
	}
}

func TestTheLoopOfInMayRemoveRows(t *testing.T) {
	g := newGame(t, entities.Config{})
	var kept []uint64
	for range 5 {
		g.spawn(0, 0)
		kept = append(kept, g.spawn(1, 0))
	}
	g.tick()
	for row := range g.In(streaming.Coord{}) {
		g.rows.Remove(row)
	}
	if got := slices.Sorted(slices.Values(g.rows.ID())); !slices.Equal(got, kept) {
		t.Fatalf("got %v, want %v", got, kept)
	}
}

func TestIDsAreReservedBeforeTheyAreGiven(t *testing.T) {
	d := newDisk()
	var last uint64
	for range 5 { // each crashes, sooner than the clock could help
		g := newGame(t, entities.Config{Store: d})
		for _, skip := range []uint64{0, entities.IDBlock - 2, 0, 0} {
			g.SkipIDs(skip)
			id := g.NewID()
			if id <= last || id >= 1<<53 {
				t.Fatalf("%d came after %d", id, last)
			}
			last = id
		}
		d = newDisk(d.history()...)
	}
}

func TestIDsRunOutWithAnErrorWhileTheStoreIsDown(t *testing.T) {
	d := newDisk()
	g := newGame(t, entities.Config{Store: d})
	d.with(func() { d.down = true })
	_, err := entities.New[zoo.Beasts](g.tracker, entities.Config{Store: d})
	wantError(t, err, syscall.ENOSPC, "reserve IDs")

	g.SkipIDs(entities.IDBlock - 1)
	last := g.NewID()
	if id := g.NewID(); id != 0 {
		t.Fatalf("%d was never reserved", id)
	}
	wantError(t, g.Err(), syscall.ENOSPC, "reserve IDs")
	d.with(func() { d.down = false })
	if id := g.NewID(); id <= last || g.Err() != nil {
		t.Fatalf("got %d after %d, and %v", id, last, g.Err())
	}
}

func TestAForeignOrDamagedRecordFailsItsChunkAndIsKept(t *testing.T) {
	var unkeyed zoo.Beasts
	unkeyed.Add()
	noID, err := unkeyed.AppendBinary([]byte("SGE\x01"))
	must(t, err)
	otherTable, err := new(zoo.Mobs).AppendBinary([]byte("SGE\x01"))
	must(t, err)
	for words, data := range map[string][]byte{
		"store of their own": []byte("terrain"), "format 2": []byte("SGE\x02"), "no ID": noID,
		"another table": otherTable, "bytes": noID[:len(noID)-16],
	} {
		d := newDisk([]streaming.Record{{Data: data}})
		g := newGame(t, entities.Config{Store: d})
		_, err := g.tracker.Add(streaming.Loader{})
		must(t, err)
		g.spawn(0, 0)
		wantError(t, g.Flush(t.Context()), streaming.ErrCorrupt, words)
		wantError(t, g.Err(), streaming.ErrCorrupt, "fail to load (1)")
		wantError(t, g.Close(), streaming.ErrCorrupt)
		if !bytes.Equal(d.records[streaming.Coord{}], data) {
			t.Fatal("the record was overwritten")
		}
	}
}

func TestMisuseGetsAnErrorThatNamesTheCause(t *testing.T) {
	g := newGame(t, entities.Config{})
	_, err := entities.New[time.Time](g.tracker, entities.Config{})
	wantError(t, err, streaming.ErrInvalid, "time.Time", "entities: true")
	for _, tracker := range []*streaming.Tracker{nil, {}} {
		_, err = entities.New[zoo.Beasts](tracker, entities.Config{})
		wantError(t, err, streaming.ErrInvalid, "NewTracker")
	}
	_, err = entities.New[zoo.Beasts](g.tracker, entities.Config{Store: newDisk(), Workers: -1})
	wantError(t, err, streaming.ErrInvalid, "Workers")
	_, err = g.Viewer(7)
	wantError(t, err, streaming.ErrUnknownLoader)
	wantError(t, new(entities.World[zoo.Beasts]).Close(), streaming.ErrInvalid, "entities.New")
}
