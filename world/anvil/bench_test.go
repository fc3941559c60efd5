package anvil

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/streaming"
)

// copies returns a world of side² hard links to a real region, around the origin.
func copies(tb testing.TB, side int) string {
	tb.Helper()
	dir := write(tb, files{"original": must(os.ReadFile(samples.Path(tb, "anvil/prismarine-1.16/region/r.0.-1.mca")))})
	for i := range side * side {
		if err := os.Link(filepath.Join(dir, "original"), filepath.Join(dir, fmt.Sprintf("r.%d.%d.mca", i%side-side/2, i/side-side/2))); err != nil {
			tb.Skipf("no hard links here: %v", err)
		}
	}
	return dir
}

func liveHeap() float64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return float64(m.HeapAlloc) / (1 << 20)
}

// fly loads a strip of the world, column by column along X, and returns the
// live heap in MiB after each of the regions on the way.
func fly(tb testing.TB, w *World, regions, width int32) (heap []float64) {
	tb.Helper()
	bounds, _ := w.Bounds()
	mixed := 0
	for step := range regions * 16 {
		x := bounds.Min.X + step
		for c := range (streaming.Box{Min: streaming.Coord{X: x, Y: 0, Z: -width}, Max: streaming.Coord{X: x, Y: 3, Z: -1}}).All() {
			if must(w.Load(tb.Context(), c)).Voxels() != nil {
				mixed++
			}
		}
		if step%16 == 15 {
			heap = append(heap, liveHeap())
		}
	}
	if mixed == 0 {
		tb.Fatal("the flight saw no terrain")
	}
	runtime.KeepAlive(w)
	return heap
}

func TestLongFlightKeepsAFlatHeap(t *testing.T) {
	w := open(t, copies(t, 20))
	w.cache = newColumnCache(1 << 20) // so that it fills within one region
	if heap := fly(t, w, 12, 2); heap[len(heap)-1] > heap[0]+1 {
		t.Errorf("the heap in MiB went %.1f", heap)
	}
}

// The baseline is a world of one copy, so a ratio near 1 is the aim.
func BenchmarkOpen400Regions(b *testing.B) {
	one, many := copies(b, 1), copies(b, 20)
	bench.Compare(b, func() { open(b, one).Close() }, func() { open(b, many).Close() })
}

// The flight is 10 km long and 1.5 km wide, and reads 15,000 columns.
func BenchmarkFlightOver400Regions(b *testing.B) {
	dir := copies(b, 20)
	for b.Loop() {
		heap := fly(b, open(b, dir), 20, 48)
		b.ReportMetric(heap[len(heap)/2-1], "MiB-halfway")
		b.ReportMetric(heap[len(heap)-1], "MiB-end")
		b.ReportMetric(slices.Max(heap), "MiB-peak")
	}
}
