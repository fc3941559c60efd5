//go:build unix || windows

package store

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"runtime/debug"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/chunkstream/chunkstream/streaming"
)

// versionCodec saves a chunk that is only a number: 0 as generated, and higher
// with each edit. Padding that follows from the number shows up a torn record.
type versionCodec struct{}

func (versionCodec) Encode(v int) ([]byte, error) {
	return append(binary.BigEndian.AppendUint64(nil, uint64(v)), noise(v, 200+max(v, -v)%7*300)...), nil
}

func (c versionCodec) Decode(data []byte) (int, error) {
	if len(data) >= 8 {
		v := int(binary.BigEndian.Uint64(data))
		if want, _ := c.Encode(v); bytes.Equal(data, want) {
			return v, nil
		}
	}
	return 0, errors.New("no such version was written")
}

// savedVersion returns what a store holds for c, or 0.
func savedVersion(s streaming.Store, c streaming.Coord) (int, error) {
	data, found, err := s.Load(context.Background(), c)
	if !found {
		return 0, err
	}
	return versionCodec{}.Decode(data)
}

// game is one loader, and a streamer of versions.
type game struct {
	*streaming.Streamer[int]
	t       testing.TB
	tracker *streaming.Tracker
	player  streaming.LoaderID
}

func newGame(t testing.TB, radius int, config streaming.Config[int]) *game {
	t.Helper()
	tracker, err := streaming.NewTracker(streaming.Grid{})
	must(t, err)
	player, err := tracker.Add(streaming.Loader{Radius: radius})
	must(t, err)
	config.Source = streaming.SourceFunc[int](func(context.Context, streaming.Coord) (int, error) { return 0, nil })
	config.Codec = versionCodec{}
	if config.Budget == 0 {
		config.Budget = 64
	}
	s, err := streaming.NewStreamer(tracker, config)
	must(t, err)
	return &game{s, t, tracker, player}
}

func (g *game) frame() streaming.TickResult {
	g.tracker.Update()
	return g.Tick()
}

// until runs frames until done says so.
func (g *game) until(what string, done func(streaming.TickResult) bool) {
	g.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; {
		tick := g.frame()
		if done(tick) {
			return
		}
		if time.Now().After(deadline) {
			g.t.Fatalf("still waiting for %s: %+v", what, tick.Stats)
		}
		if tick.Stats.LoadedThisTick == 0 {
			time.Sleep(50 * time.Microsecond)
		}
	}
}

func (g *game) settle() {
	g.t.Helper()
	g.until("the view to fill", func(tick streaming.TickResult) bool { return tick.Stats.State == streaming.Idle })
}

func (g *game) moveTo(chunkX int) {
	g.t.Helper()
	must(g.t, g.tracker.Move(g.player, streaming.Vec3{X: float64(32 * chunkX)}))
}

func (g *game) set(c streaming.Coord, version int) {
	g.t.Helper()
	must(g.t, g.Edit(c, func(v *int) { *v = version }))
}

// cube lists the chunks within a radius of the origin.
func cube(radius int32) (coords []streaming.Coord) {
	box := streaming.Box{Min: streaming.Coord{X: -radius, Y: -radius, Z: -radius}, Max: streaming.Coord{X: radius, Y: radius, Z: radius}}
	for c := range box.All() {
		coords = append(coords, c)
	}
	return coords
}

// wantVersions checks that chunk i of coords is saved as version first+i.
func wantVersions(t testing.TB, s streaming.Store, coords []streaming.Coord, first int) {
	t.Helper()
	for i, c := range coords {
		if v, err := savedVersion(s, c); v != first+i || err != nil {
			t.Fatalf("chunk %v is saved as version %d (%v), want %d", c, v, err, first+i)
		}
	}
}

func TestOneCorruptRecordOf343FailsAloneUntilItIsSetAside(t *testing.T) {
	path, coords := tempPath(t), cube(3)
	db := open(t, path)
	g := newGame(t, 3, streaming.Config[int]{Store: db})
	g.settle()
	for i, c := range coords {
		g.set(c, 1+i)
	}
	must(t, errors.Join(g.Close(), db.Close()))

	const victim = 200
	file := readFile(t, path)
	good, _ := versionCodec{}.Encode(1 + victim)
	bad := flipLastBit(bytes.Clone(good))
	must(t, os.WriteFile(path, bytes.ReplaceAll(file, good, bad), 0o600))

	db = open(t, path)
	g = newGame(t, 3, streaming.Config[int]{Store: db, Workers: 2, RetryTicks: 1, MaxRetryTicks: 2})
	failures := 0
	g.until("342 chunks and three failures", func(tick streaming.TickResult) bool {
		for _, change := range tick.Changes {
			if change.Kind == streaming.ChunkLoadFailed {
				wantError(t, change.Err, streaming.ErrCorrupt, coords[victim].String())
				failures++
			}
		}
		return tick.Stats.TotalLoaded == 342 && failures >= 3
	})
	for i, c := range coords {
		if v, ok := g.Get(c); ok != (i != victim) || (ok && v != 1+i) {
			t.Fatalf("chunk %v: got version %d, resident %v", c, v, ok)
		}
	}

	_, err := db.SetAside(t.Context(), "", coords[victim])
	must(t, err)
	g.settle()
	if v, ok := g.Get(coords[victim]); v != 0 || !ok {
		t.Errorf("after SetAside: got version %d, resident %v; want a generated chunk", v, ok)
	}
	g.set(coords[victim], 1+victim)
	must(t, g.Close())
	wantVersions(t, db, coords, 1)
	if kept := keptAside(t, db, recordKey("", coords[victim])); len(kept) != 1 || !bytes.HasSuffix(kept[0], bad) {
		t.Errorf("%d records are aside; want the corrupt one", len(kept))
	}
}

func TestTwoStreamersShareAFileThroughLayers(t *testing.T) {
	path, coords := tempPath(t), cube(1)
	db := open(t, path)
	games := []*game{
		newGame(t, 1, streaming.Config[int]{Store: db, Workers: 2, AutosaveTicks: 1}),
		newGame(t, 1, streaming.Config[int]{Store: db.Layer("items"), Workers: 2, AutosaveTicks: 1}),
	}
	for i, c := range coords {
		for n, g := range games {
			g.settle()
			g.set(c, 100*n+1+i)
		}
	}
	must(t, errors.Join(games[0].Close(), games[1].Close(), db.Close()))
	db = open(t, path)
	wantVersions(t, db, coords, 1)
	wantVersions(t, db.Layer("items"), coords, 101)
}

func TestOpeningAndClosing100TimesLeavesNoGoroutineOrFile(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // or a finaliser would close a forgotten file
	path := tempPath(t)
	// Where the system does not list them, both counts are 0.
	held := func() (descriptors, mappings int) {
		entries, _ := os.ReadDir("/proc/self/fd")
		maps, _ := os.ReadFile("/proc/self/maps")
		return len(entries), bytes.Count(maps, []byte(path))
	}
	before, _ := held()
	for i := range 100 {
		db, err := Open(path, streaming.Grid{}, testWorld)
		must(t, err)
		g := newGame(t, 1, streaming.Config[int]{Store: db, Workers: 4})
		g.settle()
		if v, _ := g.Get(at(0)); v != i {
			t.Fatalf("opening %d: got version %d", i, v)
		}
		g.set(at(0), i+1)
		g.moveTo(10)
		g.frame()
		must(t, errors.Join(g.Close(), db.Close()))
		_, err = Open(path, streaming.Grid{}, "another world")
		wantError(t, err, ErrWrongWorld)
	}
	if descriptors, mappings := held(); descriptors > before || mappings > 0 {
		t.Errorf("%d descriptors became %d, and %d mappings are left", before, descriptors, mappings)
	}
	wantFolder(t, path)
}
