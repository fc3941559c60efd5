//go:build unix || windows

package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

var (
	columns = streaming.Grid{ChunkSize: streaming.Vec3{X: 16, Z: 16}}
	land    = streaming.Box{Min: streaming.Coord{X: -100, Z: -100}, Max: streaming.Coord{X: 100, Z: 100}}
)

const landColumns = 201 * 201

// column is large in memory and small in the file, so that keeping them all would show.
type column struct {
	value   uint64
	ballast []byte
}

const ballast = 4 << 10

func generated(c streaming.Coord) uint64 { return uint64(uint32(c.X))<<32 | uint64(uint32(c.Z)) }

type columnCodec struct{}

func (columnCodec) Encode(c column) ([]byte, error) {
	return binary.BigEndian.AppendUint64(nil, c.value), nil
}

func (columnCodec) Decode(data []byte) (column, error) {
	return column{value: binary.BigEndian.Uint64(data)}, nil
}

func liveHeap() int {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int(m.HeapAlloc)
}

// pregenerate fills the land beside a player who flies far from it. It says "stop"
// and hangs once it has done so many columns, and is otherwise quiet.
func pregenerate(t *testing.T, path string, stopAt int) {
	db, err := Open(path, columns, testWorld)
	must(t, err)
	stored, err := listed(db.List(t.Context()))
	must(t, err)
	lacking, heapBefore := landColumns-len(stored), liveHeap()

	var made atomic.Int64
	tracker, err := streaming.NewTracker(columns)
	must(t, err)
	pos := streaming.Vec3{X: 16 * 1000}
	player, err := tracker.Add(streaming.Loader{Pos: pos, Radius: 8})
	must(t, err)
	s, err := streaming.NewStreamer(tracker, streaming.Config[column]{
		Store: db, Codec: columnCodec{}, Budget: 300, Slots: streaming.LRU(300),
		Source: streaming.SourceFunc[column](func(_ context.Context, c streaming.Coord) (column, error) {
			if land.Contains(c) {
				made.Add(1)
			}
			return column{generated(c), make([]byte, ballast)}, nil
		}),
	})
	must(t, err)
	request, err := s.Pregenerate(land)
	must(t, err)
	for tick := 0; !request.Done(); tick++ {
		pos.X += 16
		must(t, tracker.Move(player, pos))
		tracker.Update()
		s.Tick()
		if ready, fraction := s.Ready(player); !ready {
			t.Fatalf("in tick %d the player has only %.2f of the view, which fits the budget", tick, fraction)
		}
		if tick%32 == 0 {
			if grown := liveHeap() - heapBefore; grown > landColumns*ballast/5 {
				t.Fatalf("in tick %d the heap has grown by %d bytes", tick, grown)
			}
		}
		if done, _ := request.Progress(); done >= stopAt {
			fmt.Println("stop")
			_, _ = io.Copy(io.Discard, os.Stdin)
		}
		time.Sleep(time.Millisecond)
	}
	must(t, request.Err())
	if done, total := request.Progress(); int(made.Load()) != lacking || done != landColumns || total != landColumns {
		t.Errorf("%d columns were lacking and %d were made; the progress is %d of %d", lacking, made.Load(), done, total)
	}
	// Done means stored, so it may be killed now.
	fmt.Println("stop")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func TestPregenerate40401ColumnsBesideAPlayerGoesOnAfterEachKill(t *testing.T) {
	t.Parallel()
	if path, stopAt, ok := inChild(); ok {
		pregenerate(t, path, stopAt)
		return
	}
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	path, edited := tempPath(t), streaming.Coord{X: 7, Z: 90}
	db, err := Open(path, columns, testWorld)
	must(t, err)
	save(t, db, edited, make([]byte, 8))
	must(t, db.Close())

	var counts []int
	for _, stopAt := range []int{10_000, 25_000, landColumns + 1} {
		c := startChild(t, path, stopAt)
		c.waitFor("stop")
		c.kill()
		db, err := Open(path, columns, testWorld)
		must(t, err)
		stored, err := listed(db.List(t.Context()))
		must(t, err)
		for _, pos := range stored {
			want := generated(pos)
			if pos == edited {
				want = 0
			}
			wantRecord(t, db, pos, binary.BigEndian.AppendUint64(nil, want))
		}
		if slices.ContainsFunc(stored, func(pos streaming.Coord) bool { return !land.Contains(pos) }) {
			t.Error("a column outside the box was stored")
		}
		counts = append(counts, len(stored))
		must(t, db.Close())
	}
	if counts[0] < 5000 || counts[1] <= counts[0] || counts[1] == landColumns || counts[2] != landColumns {
		t.Errorf("the runs left %v columns; want each to add some, up to %d", counts, landColumns)
	}
}
