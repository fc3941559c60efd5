package entities_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/entities"
	"github.com/chunkstream/chunkstream/streaming/entities/internal/zoo"
)

const side = 16

var columnsGrid = streaming.Grid{ChunkSize: streaming.Vec3{X: side, Z: side}}

// middle is the middle of the column (x, z).
func middle(x, z int) [3]float64 {
	return [3]float64{(float64(x) + 0.5) * side, 0, (float64(z) + 0.5) * side}
}

func vec(p [3]float64) streaming.Vec3 { return streaming.Vec3{X: p[0], Y: p[1], Z: p[2]} }

func columnOf(p [3]float64) streaming.Coord {
	return streaming.Coord{X: int32(math.Floor(p[0] / side)), Z: int32(math.Floor(p[2] / side))}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks an error's kind, and that it has each of the words.
func wantError(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("%q does not say %q", err, word)
		}
	}
}

// beasts is what zoo.Beasts and zoo.Statues have in common.
type beasts interface {
	Len() int
	Add() int
	Remove(int) bool
	ID() []uint64
	SetID(int, uint64) error
	ByID(uint64) (int, bool)
	Pos() [][3]float64
	Health() []int16
	Anger() []float32
	Name() []string
	Mood() []zoo.Mood
	Tame() []bool
	Age() []int
	Owner() []uint64
	Path() [][][2]float32
	Tags() [][2][]string
	Pockets() [][9]uint8
	Memory() [][][]int8
	UnmarshalBinary([]byte) error
	ApplyUpdate([]byte) error
}

// rowsOf yields the IDs and rows of a table.
func rowsOf(b interface{ ID() []uint64 }) iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		for row, id := range b.ID() {
			if id != 0 && !yield(id, row) {
				return
			}
		}
	}
}

// sentText spells the columns that a client gets, as testdata/apply.mjs does.
func sentText(b beasts, row int) string {
	return fmt.Sprintf("%v|%v|%v|%v|%v|%v|%v|%v|%v|%v", b.Pos()[row], b.Health()[row], b.Name()[row], b.Mood()[row], b.Tame()[row],
		b.Age()[row], b.Owner()[row], b.Path()[row], b.Tags()[row], b.Pockets()[row])
}

func savedText(b beasts, row int) string {
	return fmt.Sprintf("%s|%v|%v", sentText(b, row), b.Anger()[row], b.Memory()[row])
}

func textsOf(b beasts, text func(beasts, int) string) map[uint64]string {
	all := map[uint64]string{}
	for id, row := range rowsOf(b) {
		all[id] = text(b, row)
	}
	return all
}

// disk is a store that remembers each batch, and can fail.
type disk struct {
	mu      sync.Mutex
	records map[streaming.Coord][]byte
	batches [][]streaming.Record
	down    bool
	broken  map[streaming.Coord]bool // these fail to load
	hung    map[streaming.Coord]bool // and these never do
}

func newDisk(batches ...[]streaming.Record) *disk {
	d := &disk{records: map[streaming.Coord][]byte{}, broken: map[streaming.Coord]bool{}, hung: map[streaming.Coord]bool{}}
	for _, batch := range batches {
		_ = d.Save(context.Background(), batch)
	}
	return d
}

func (d *disk) with(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *disk) Load(ctx context.Context, c streaming.Coord) (data []byte, found bool, err error) {
	var hung bool
	d.with(func() {
		data, found = d.records[c]
		hung = d.hung[c]
		if d.broken[c] {
			err = syscall.EIO
		}
	})
	if hung {
		<-ctx.Done()
		err = ctx.Err()
	}
	return bytes.Clone(data), found, err
}

func (d *disk) Save(_ context.Context, batch []streaming.Record) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.down {
		return syscall.ENOSPC
	}
	batch = slices.Clone(batch)
	for i, r := range batch {
		batch[i].Data = bytes.Clone(r.Data)
		d.records[r.Pos] = batch[i].Data
	}
	d.batches = append(d.batches, batch)
	return nil
}

func (d *disk) history() (batches [][]streaming.Record) {
	d.with(func() { batches = slices.Clone(d.batches) })
	return batches
}

// stored is one entity of a record.
type stored struct {
	id       uint64
	text     string
	in, over streaming.Coord // its record, and the chunk of its position
}

// readRecord reads a record as docs/formats.md describes it.
func readRecord(t testing.TB, r streaming.Record, rows beasts) (all []stored) {
	t.Helper()
	if r.Pos == entities.CounterChunk || string(r.Data) == "SGE\x01" {
		return nil
	}
	must(t, rows.UnmarshalBinary(bytes.TrimPrefix(r.Data, []byte("SGE\x01"))))
	for id, row := range rowsOf(rows) {
		all = append(all, stored{id, savedText(rows, row), r.Pos, columnOf(rows.Pos()[row])})
	}
	return all
}

// contents returns the stored beasts, and fails if one is there twice.
func (d *disk) contents(t testing.TB) map[uint64]stored {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	all := map[uint64]stored{}
	for c, data := range d.records {
		for _, e := range readRecord(t, streaming.Record{Pos: c, Data: data}, new(zoo.Beasts)) {
			if other, twice := all[e.id]; twice {
				t.Fatalf("entity %d is stored in %v and %v", e.id, e.in, other.in)
			}
			all[e.id] = e
		}
	}
	return all
}

// game is a world of beasts on columns.
type game struct {
	*entities.World[zoo.Beasts]
	t       testing.TB
	tracker *streaming.Tracker
	rows    *zoo.Beasts
}

func newGame(t testing.TB, c entities.Config) *game { return newGameOn(t, columnsGrid, c) }

func newGameOn(t testing.TB, grid streaming.Grid, c entities.Config) *game {
	t.Helper()
	tracker, err := streaming.NewTracker(grid)
	must(t, err)
	w, err := entities.New[zoo.Beasts](tracker, c)
	must(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return &game{w, t, tracker, w.Rows()}
}

func (g *game) tick() {
	g.tracker.Update()
	g.Tick()
}

// until ticks until something holds.
func (g *game) until(what string, holds func() bool) {
	g.t.Helper()
	start := time.Now()
	for i := 0; ; i++ {
		g.tick()
		if holds() {
			return
		}
		if time.Since(start) > time.Minute {
			g.t.Fatalf("%s: not after %d ticks: %v", what, i, g.Err())
		}
		time.Sleep(time.Duration(min(i, 20)) * 50 * time.Microsecond)
	}
}

// join adds a loader, and waits for its entities.
func (g *game) join(x, z, radius int) streaming.LoaderID {
	g.t.Helper()
	id, err := g.tracker.Add(streaming.Loader{Pos: vec(middle(x, z)), Radius: radius})
	must(g.t, err)
	g.until("ready", func() bool {
		ready, _ := g.Ready(id)
		return ready
	})
	return id
}

func (g *game) spawn(x, z int) uint64 {
	g.t.Helper()
	row, id := g.rows.Add(), g.NewID()
	must(g.t, g.rows.SetID(row, id))
	g.rows.Pos()[row] = middle(x, z)
	return id
}

func (g *game) row(id uint64) int {
	g.t.Helper()
	row, ok := g.rows.ByID(id)
	if !ok {
		g.t.Fatalf("entity %d is not live", id)
	}
	return row
}

func (g *game) live(id uint64) bool {
	_, ok := g.rows.ByID(id)
	return ok
}

func (g *game) place(id uint64, x, z int) { g.t.Helper(); g.rows.Pos()[g.row(id)] = middle(x, z) }

func (g *game) flush() { g.t.Helper(); must(g.t, g.Flush(g.t.Context())) }

func (g *game) viewer(id streaming.LoaderID) *entities.Viewer {
	g.t.Helper()
	v, err := g.Viewer(id)
	must(g.t, err)
	return v
}

// wantStored checks that a disk holds these entities and no other, each in the column (x, 0).
func wantStored(t testing.TB, d *disk, xOf map[uint64]int32) {
	t.Helper()
	all := d.contents(t)
	for id, x := range xOf {
		if e, ok := all[id]; !ok || e.in != (streaming.Coord{X: x}) {
			t.Fatalf("entity %d is stored as %+v, want it in column %d", id, e, x)
		}
	}
	if len(all) != len(xOf) {
		t.Fatalf("the store has %d entities, want %d", len(all), len(xOf))
	}
}
