package farm

import (
	"context"
	"errors"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type helperFunc func(ctx context.Context, request []byte) ([]byte, error)

func (f helperFunc) Call(ctx context.Context, request []byte) ([]byte, error) { return f(ctx, request) }

// worker answers one call at a time, and passes each reply through a fault.
func worker(fault func(reply []byte) ([]byte, error)) helperFunc {
	var g Generator
	var one sync.Mutex
	return func(_ context.Context, request []byte) ([]byte, error) {
		one.Lock()
		defer one.Unlock()
		return fault(g.Answer(request))
	}
}

func whole(reply []byte) ([]byte, error) { return reply, nil }

// wantChunksOf loads chunks around the surface, all at once.
func wantChunksOf(t *testing.T, f *Farm, w *terrain.World) {
	t.Helper()
	box := streaming.Box{Min: streaming.Coord{X: -1, Y: -1, Z: -1}, Max: streaming.Coord{Y: 1}}
	var loads sync.WaitGroup
	for _, level := range []uint8{0, 5} {
		for c := range box.All() {
			loads.Go(func() {
				k := lod.Key{Level: level, Pos: c}
				got, err := f.LoadLevel(t.Context(), k)
				want, _ := w.LoadLevel(t.Context(), k)
				if err != nil || voxelsOf(got) != voxelsOf(want) {
					t.Errorf("%v is not that of %s (error %v)", k, w.ID(), err)
				}
			})
		}
	}
	loads.Wait()
}

func voxelsOf(c *voxel.Chunk) (voxels [voxel.ChunkVolume]voxel.Voxel) {
	c.CopyTo(&voxels)
	return voxels
}

func TestHelpersMakeTheChunksOfOneLandAfterAnother(t *testing.T) {
	helpers := []helperFunc{worker(whole), worker(whole)}
	for land, w := range map[Land]*terrain.World{{Seed: -7}: terrain.New(-7), {Seed: 3, Highlands: true}: terrain.NewHighlands(3)} {
		f := New(land, helpers)
		f.local = terrain.New(99) // so that a chunk not made by a helper is wrong
		wantChunksOf(t, f, w)
		f.Close()
	}
}

func TestWhatAHelperFailsToMakeTheFarmMakesItself(t *testing.T) {
	f := New(Land{Seed: 1}, []helperFunc{
		worker(func([]byte) ([]byte, error) { return nil, errors.New("out of memory") }),
		worker(func(reply []byte) ([]byte, error) { return reply[:len(reply)/2], nil }),
	})
	defer f.Close()
	wantChunksOf(t, f, terrain.New(1))
}

func TestALoadAndTheFarmEndWhileAHelperHangs(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := New(Land{}, []helperFunc{func(ctx context.Context, _ []byte) ([]byte, error) {
		cancel()
		<-ctx.Done()
		return nil, ctx.Err()
	}})
	defer f.Close()
	if _, err := f.LoadLevel(ctx, lod.Key{}); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}
