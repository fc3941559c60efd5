package streaming_test

import (
	"encoding/binary"
	"errors"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	. "github.com/chunkstream/chunkstream/streaming"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func ok(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

func equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateErrors()); diff != "" {
		tb.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func wantErr(tb testing.TB, got, want error) {
	tb.Helper()
	if !errors.Is(got, want) {
		tb.Fatalf("got error %v, want %v", got, want)
	}
}

func at(x, y, z int32) Coord { return Coord{X: x, Y: y, Z: z} }

// mid returns the middle of a chunk of the default grid.
func mid(c Coord) Vec3 { return Grid{}.Center(c) }

func cube(c Coord, r int32) Box {
	return Box{Min: at(c.X-r, c.Y-r, c.Z-r), Max: at(c.X+r, c.Y+r, c.Z+r)}
}

// usual returns a loader with Radius 3 and UnloadRadius 4.
func usual(c Coord) Loader { return Loader{Pos: mid(c), Radius: 3, UnloadRadius: 4} }

// settle ticks a streamer without workers until a tick loads nothing.
func settle[T any](tb testing.TB, s *Streamer[T]) TickStats {
	tb.Helper()
	for range 100_000 {
		if st := s.Tick().Stats; st.LoadedThisTick == 0 {
			return st
		}
	}
	tb.Fatal("the streamer never settles")
	return TickStats{}
}

var columns = Grid{ChunkSize: Vec3{X: 16, Z: 16}}

// spot returns the n-th of many places that are far apart on the columns.
func spot(n int) Vec3 { return Vec3{X: float64(n%1000) * 16_384, Z: float64(n/1000) * 16_384} }

func liveHeap() int64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// paddedCodec gives 2 KB for each chunk.
type paddedCodec struct{ buf [2048]byte }

func (c *paddedCodec) Encode(v int32) ([]byte, error) {
	binary.LittleEndian.PutUint32(c.buf[:], uint32(v))
	return c.buf[:], nil
}

func (*paddedCodec) Decode(b []byte) (int32, error) { return int32(binary.LittleEndian.Uint32(b)), nil }

// skipIfShort is for a test of scale with no workers, in which the race detector would take minutes to find nothing.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large, and starts no goroutine")
	}
}
