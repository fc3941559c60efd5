package mirror_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"math/rand/v2"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
)

// The tests' chunks are strings of bytes, one world unit wide.
var (
	flatGrid  = streaming.Grid{ChunkSize: streaming.Vec3{X: 1, Z: 1}}
	solidGrid = streaming.Grid{ChunkSize: streaming.Vec3{X: 1, Y: 1, Z: 1}}
)

// bytesCodec uses one buffer again and again, as a codec may.
type bytesCodec struct {
	buffer  []byte
	encodes int
	before  func([]byte) error // if set, is called first by Encode
}

func (c *bytesCodec) Encode(data []byte) ([]byte, error) {
	c.encodes++
	if c.before != nil {
		if err := c.before(data); err != nil {
			return nil, err
		}
	}
	c.buffer = append(c.buffer[:0], data...)
	return c.buffer, nil
}

func (*bytesCodec) Decode(data []byte) ([]byte, error) { return data, nil }

func randomAt(k lod.Key) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(k.Level)<<32|uint64(uint32(k.Pos.X)), uint64(k.Pos.Y)<<32|uint64(uint32(k.Pos.Z))))
}

func noise(r *rand.Rand, size, values int) []byte {
	data := make([]byte, size)
	for i := range data {
		data[i] = byte(r.IntN(values))
	}
	return data
}

// mixedLand has chunks that are empty, tiny, equal to others, compressible and not.
func mixedLand(k lod.Key) []byte {
	switch r := randomAt(k); r.IntN(8) {
	case 0:
		return []byte{}
	case 1, 2, 3:
		return noise(r, 3, 2)
	case 4:
		return noise(rand.New(rand.NewPCG(1, r.Uint64N(3))), 200, 256)
	case 5:
		return noise(r, 900, 3)
	default:
		return noise(r, 100+r.IntN(200), 256)
	}
}

// heavyLand has chunks of 2,000 bytes that are all different, and cannot be compressed.
func heavyLand(k lod.Key) []byte { return noise(randomAt(k), 2000, 256) }

// foldSum writes the child's checksum into its own four bytes of the parent.
func foldSum(parent *[]byte, child []byte, k lod.Key) {
	*parent = append(*parent, make([]byte, max(32-len(*parent), 0))...)
	o := k.Octant()
	binary.LittleEndian.PutUint32((*parent)[4*(o.X+2*o.Y+4*o.Z):], crc32.ChecksumIEEE(child))
}

// world is a streamer or a pyramid, under the pyramid's methods.
type world interface {
	Add(streaming.Loader) (streaming.LoaderID, error)
	Set(streaming.LoaderID, streaming.Loader) error
	Remove(streaming.LoaderID) error
	Get(lod.Key) ([]byte, bool)
	Edit(streaming.Coord, func(*[]byte)) error
	Invalidate(lod.Key)
	Throttled() iter.Seq2[streaming.LoaderID, int]
	Close() error
	traffic() streaming.Traffic
	// tick returns the chunks that are no longer shown.
	tick() (hidden []lod.Key)
	covers(streaming.Coord) bool
	idle() bool
	explain(lod.Key) string
	serve(mirror.Config[[]byte]) (*mirror.Server[[]byte], error)
}

// shape says what kind of world a test has.
type shape struct {
	grid   streaming.Grid
	levels int // 0 for a streamer
}

// bothKinds runs a test on a streamer and on a pyramid.
func bothKinds(t *testing.T, test func(*testing.T, shape)) {
	t.Run("streamer", func(t *testing.T) { inBubble(t, func(t *testing.T) { test(t, shape{flatGrid, 0}) }) })
	t.Run("pyramid", func(t *testing.T) { inBubble(t, func(t *testing.T) { test(t, shape{flatGrid, 3}) }) })
}

type worldConfig struct {
	source lod.Source[[]byte]
	store  streaming.Store
	fold   func(*[]byte, []byte, lod.Key)
	budget int
	// workers is 0 where the ticks themselves load.
	workers int
}

func newWorld(t testing.TB, s shape, c worldConfig) world {
	if s.levels > 0 {
		return pyramidWorld{must(lod.New(lod.Config[[]byte]{
			Grid: s.grid, Levels: s.levels, Source: c.source, Budget: c.budget, Workers: c.workers,
			Fold: c.fold, Store: c.store, Codec: &bytesCodec{},
		}))(t)}
	}
	source, ok := c.source.(streaming.Source[[]byte])
	if !ok {
		source = streaming.SourceFunc[[]byte](func(ctx context.Context, pos streaming.Coord) ([]byte, error) {
			return c.source.LoadLevel(ctx, lod.Key{Pos: pos})
		})
	}
	tracker := must(streaming.NewTracker(s.grid))(t)
	return streamerWorld{tracker, must(streaming.NewStreamer(tracker, streaming.Config[[]byte]{
		Source: source, Budget: c.budget, Workers: c.workers, Store: c.store, Codec: &bytesCodec{},
	}))(t)}
}

type pyramidWorld struct{ *lod.Pyramid[[]byte] }

func (w pyramidWorld) tick() []lod.Key { return w.Tick().Hidden }
func (w pyramidWorld) idle() bool      { return w.LastTick().Stats.State == streaming.Idle }

func (w pyramidWorld) traffic() streaming.Traffic { return w.LastTick().Traffic }

func (w pyramidWorld) explain(k lod.Key) string { return w.Explain(k).String() }

func (w pyramidWorld) covers(c streaming.Coord) bool {
	_, shown := w.ShownAt(c)
	return shown
}

func (w pyramidWorld) serve(c mirror.Config[[]byte]) (*mirror.Server[[]byte], error) {
	return mirror.ServeLevels(w.Pyramid, c)
}

type streamerWorld struct {
	*streaming.Tracker
	streamer *streaming.Streamer[[]byte]
}

func (w streamerWorld) Get(k lod.Key) ([]byte, bool) { return w.streamer.Get(k.Pos) }
func (w streamerWorld) Invalidate(k lod.Key)         { w.streamer.Invalidate(k.Pos) }
func (w streamerWorld) Close() error                 { return w.streamer.Close() }
func (w streamerWorld) idle() bool                   { return w.streamer.LastTick().Stats.State == streaming.Idle }

func (w streamerWorld) traffic() streaming.Traffic { return w.streamer.LastTick().Traffic }

func (w streamerWorld) Throttled() iter.Seq2[streaming.LoaderID, int] { return w.streamer.Throttled() }

func (w streamerWorld) Edit(c streaming.Coord, change func(*[]byte)) error {
	return w.streamer.Edit(c, change)
}

func (w streamerWorld) tick() (hidden []lod.Key) {
	w.Update()
	for _, c := range w.streamer.Tick().Changes {
		if c.Kind == streaming.ChunkDeactivated {
			hidden = append(hidden, lod.Key{Pos: c.Pos})
		}
	}
	return hidden
}

func (w streamerWorld) explain(k lod.Key) string { return w.streamer.Explain(k.Pos).String() }

func (w streamerWorld) covers(c streaming.Coord) bool {
	_, resident := w.streamer.Get(c)
	return resident
}

func (w streamerWorld) serve(c mirror.Config[[]byte]) (*mirror.Server[[]byte], error) {
	return mirror.Serve(w.streamer, c)
}

// around yields, by brute force, the chunks within a radius of pos at every level, widened to whole parents below the top.
func (s shape) around(pos streaming.Vec3, radius int) iter.Seq[lod.Key] {
	return func(yield func(lod.Key) bool) {
		for level := range uint8(max(s.levels, 1)) {
			for c := range s.box(pos, radius, level).All() {
				if !yield(lod.Key{Level: level, Pos: c}) {
					return
				}
			}
		}
	}
}

func (s shape) box(pos streaming.Vec3, radius int, level uint8) streaming.Box {
	c := lod.Key{Pos: s.grid.ChunkAt(pos)}.Ancestor(level).Pos
	span := func(center int32, size float64) (lo, hi int32) {
		lo, hi = center-int32(radius), center+int32(radius)
		switch {
		case size == 0:
			return 0, 0
		case int(level) < s.levels-1:
			return lo &^ 1, hi | 1
		}
		return lo, hi
	}
	var b streaming.Box
	b.Min.X, b.Max.X = span(c.X, s.grid.ChunkSize.X)
	b.Min.Y, b.Max.Y = span(c.Y, s.grid.ChunkSize.Y)
	b.Min.Z, b.Max.Z = span(c.Z, s.grid.ChunkSize.Z)
	return b
}

// inCorner reports whether a loader is round, and a chunk lies beyond its Radius at that level.
func (s shape) inCorner(l streaming.Loader, k lod.Key) bool {
	c := lod.Key{Pos: s.grid.ChunkAt(l.Pos)}.Ancestor(k.Level).Pos
	x, y, z := int(k.Pos.X-c.X), int(k.Pos.Y-c.Y), int(k.Pos.Z-c.Z)
	return l.Round && x*x+y*y+z*z > l.Radius*(l.Radius+1)
}

// firstDifference returns a chunk within a loader's Radius that the two worlds do not both have alike.
func (s shape) firstDifference(l streaming.Loader, server, client world) (lod.Key, bool) {
	for k := range s.around(l.Pos, l.Radius) {
		if s.inCorner(l, k) {
			continue
		}
		want, onServer := server.Get(k)
		got, onClient := client.Get(k)
		if !onServer || !onClient || !bytes.Equal(got, want) {
			return k, true
		}
	}
	return lod.Key{}, false
}

// must fails the test if there is an error, as in must(f())(t).
func must[V any](v V, err error) func(testing.TB) V {
	return func(t testing.TB) V {
		t.Helper()
		check(t, err)
		return v
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
