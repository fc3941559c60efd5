package stages_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/stages"
)

// mix folds a value into a hash, so that a wrong or misplaced input changes the result.
func mix(h, v uint64) uint64 { return (h<<7|h>>57)*0x9E3779B97F4A7C15 + v + 1 }

func seedOf(x, y, z int64) uint64 { return mix(mix(mix(1, uint64(x)), uint64(y)), uint64(z)) }

// hashWorld is a world whose stages hash all that is within their reach.
type hashWorld struct {
	grid    streaming.Grid
	reaches []streaming.Coord
	area    streaming.Box // the chunks to load
}

func randomWorld(rng *rand.Rand) hashWorld {
	// The area may touch either end of the int32 range.
	x := []int32{-2, -2, 1000, math.MinInt32, math.MaxInt32 - 3}[rng.IntN(5)]
	w := hashWorld{area: streaming.Box{Min: streaming.Coord{X: x, Y: -1, Z: -1}, Max: streaming.Coord{X: x + 3, Y: 1, Z: 1}}}
	switch rng.IntN(3) {
	case 0:
		w.grid.ChunkSize, w.area.Min.Y, w.area.Max.Y = streaming.Vec3{X: 16, Z: 16}, 0, 0
	case 1:
		w.grid.ChunkSize, w.area.Min.Z, w.area.Max.Z = streaming.Vec3{X: 64, Y: 64}, 0, 0
	}
	if rng.IntN(2) == 0 {
		bounds := w.area
		bounds.Max.Y += rng.Int32N(3)
		bounds.Min.Z -= rng.Int32N(3)
		w.grid.Bounds = &bounds
	}
	for range rng.IntN(4) {
		w.reaches = append(w.reaches, streaming.Coord{X: rng.Int32N(3), Y: rng.Int32N(2), Z: rng.Int32N(2)})
	}
	return w
}

// plainPass computes each step over the whole area and a wide margin, one step after another.
func (w hashWorld) plainPass() map[[3]int64]uint64 {
	const marginX, margin = 6, 3
	size, b := w.grid.ChunkSize, w.grid.Bounds
	values := map[[3]int64]uint64{}
	for x := int64(w.area.Min.X) - marginX; x <= int64(w.area.Max.X)+marginX; x++ {
		for y := int64(-1 - margin); y <= 1+margin; y++ {
			for z := int64(-1 - margin); z <= 1+margin; z++ {
				flat := size.X != 0 && (size.Y == 0 && y != 0 || size.Z == 0 && z != 0)
				if !flat && x == int64(int32(x)) && (b == nil || b.Contains(streaming.Coord{X: int32(x), Y: int32(y), Z: int32(z)})) {
					values[[3]int64{x, y, z}] = seedOf(x, y, z)
				}
			}
		}
	}
	for i, r := range w.reaches {
		next := map[[3]int64]uint64{}
		for c := range values {
			h := uint64(i)
			for dz := -int64(r.Z); dz <= int64(r.Z); dz++ {
				for dy := -int64(r.Y); dy <= int64(r.Y); dy++ {
					for dx := -int64(r.X); dx <= int64(r.X); dx++ {
						h = mix(h, values[[3]int64{c[0] + dx, c[1] + dy, c[2] + dz}])
					}
				}
			}
			next[c] = h
		}
		values = next
	}
	return values
}

// config returns the world as stages. Every step first calls visit.
func (w hashWorld) config(visit func(ctx context.Context, step int, c streaming.Coord) error) stages.Config[uint64] {
	config := stages.Config[uint64]{Grid: w.grid}
	config.Base = streaming.SourceFunc[uint64](func(ctx context.Context, c streaming.Coord) (uint64, error) {
		return seedOf(int64(c.X), int64(c.Y), int64(c.Z)), visit(ctx, 0, c)
	})
	for i, r := range w.reaches {
		offsets := streaming.Box{Min: streaming.Coord{X: -r.X, Y: -r.Y, Z: -r.Z}, Max: r}
		config.Stages = append(config.Stages, stages.Stage[uint64]{Reach: r,
			Run: func(ctx context.Context, c streaming.Coord, before func(streaming.Coord) uint64) (uint64, error) {
				if err := visit(ctx, i+1, c); err != nil || ctx.Err() != nil {
					return 0, err // when cancelled, a careless stage gives up without an error
				}
				h := uint64(i)
				for d := range offsets.All() {
					h = mix(h, before(streaming.Coord{X: c.X + d.X, Y: c.Y + d.Y, Z: c.Z + d.Z}))
				}
				return h, nil
			}})
	}
	return config
}

// mishap rides on a load's context, and strikes after some of its steps have run.
type mishap struct {
	after  int
	strike func() error
}

type mishapKey struct{}

var errMishap = errors.New("a step failed")

// loadWithMishap reports whether the load was struck, and so may have failed.
func loadWithMishap(p *stages.Pipeline[uint64], c streaming.Coord, rng *rand.Rand) (value uint64, struck bool, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	kind := rng.IntN(6)
	m := &mishap{after: rng.IntN(1 << rng.IntN(7)), strike: func() error {
		switch struck = kind < 3; kind {
		case 0:
			cancel()
		case 1:
			return errMishap
		case 2:
			panic(errMishap)
		}
		return nil
	}}
	defer func() {
		if r := recover(); r != nil && !struck {
			err = fmt.Errorf("panic: %v", r)
		}
	}()
	value, err = p.Load(context.WithValue(ctx, mishapKey{}, m), c)
	return value, struck, err
}

func TestAnyOrderWorkersCacheAndCancellationGiveTheWorldOfOnePlainPass(t *testing.T) {
	t.Parallel()
	properties := gopter.NewProperties(property.Parameters(t, 150))
	properties.Property("stages", prop.ForAll(func(seed uint64, workers, cache int) (bool, error) {
		rng := rand.New(rand.NewPCG(seed, 0))
		w := randomWorld(rng)
		config := w.config(func(ctx context.Context, _ int, _ streaming.Coord) error {
			runtime.Gosched() // so that loads meet at a result
			m := ctx.Value(mishapKey{}).(*mishap)
			if m.after--; m.after == -1 {
				return m.strike()
			}
			return nil
		})
		config.Cache = cache
		p, err := stages.New(config)
		if err != nil {
			return false, err
		}
		var order []streaming.Coord
		for c := range w.area.All() {
			order = append(order, c, c)
		}
		rng.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })

		want, errs := w.plainPass(), make([]error, workers)
		var wg sync.WaitGroup
		for worker := range workers {
			wg.Go(func() {
				rng := rand.New(rand.NewPCG(seed, uint64(1+worker)))
				for i := worker; i < len(order) && errs[worker] == nil; {
					c := order[i]
					got, struck, err := loadWithMishap(p, c, rng)
					if struck {
						continue
					}
					if i += workers; err != nil || got != want[[3]int64{int64(c.X), int64(c.Y), int64(c.Z)}] {
						errs[worker] = errors.Join(fmt.Errorf("chunk %v of %+v is wrong", c, w), err)
					}
				}
			})
		}
		wg.Wait()
		if kept := stages.Kept(p); cache > 0 && kept > cache {
			return false, fmt.Errorf("%d results are kept, in a cache of %d", kept, cache)
		}
		return errors.Join(errs...) == nil, errors.Join(errs...)
	}, gen.UInt64(), gen.OneConstOf(1, 3, 16), gen.OneConstOf(1, 20, 0)))
	properties.TestingRun(t)
}
