package app

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/chunkstream/chunkstream/cmd/demo/internal/options"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
)

const (
	// patience is how long a world may take to open before its progress is shown.
	patience         = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

var errInterrupted = errors.New("interrupted")

func (a *app) openWorld(ctx context.Context) (world.World, error) {
	if a.World == "" && a.Highlands {
		a.name = fmt.Sprintf("highlands %d", a.Seed)
		return terrain.NewHighlands(a.Seed), nil
	}
	if a.World == "" {
		a.name = fmt.Sprintf("terrain %d", a.Seed)
		return terrain.New(a.Seed), nil
	}
	a.name = filepath.Base(a.World)
	if a.Seed != options.DefaultSeed {
		a.print("-seed has no effect with -world")
	}
	if a.Highlands {
		a.print("-landscape has no effect with -world")
	}
	open := func(ctx context.Context, progress func(float64)) (world.World, error) {
		return world.OpenContext(ctx, a.World, progress)
	}
	printed := -1
	w, err := openWithProgress(ctx, open, func(fraction float64) error {
		if tenths := int(fraction * 10); tenths > printed {
			printed = tenths
			a.print("Opening %s: %d%%", a.name, int(fraction*100))
		}
		if a.Screenshot != "" {
			return nil
		}
		if err := a.openScreen(); err != nil {
			return err
		}
		return a.screen.showProgress("Opening "+a.name, fraction)
	})
	if errors.Is(err, context.Canceled) {
		return nil, errInterrupted
	}
	return w, err
}

// openWithProgress runs open on another goroutine. If that takes a while it calls
// show on this one, again and again, and gives up at show's first error.
func openWithProgress(
	ctx context.Context,
	open func(context.Context, func(float64)) (world.World, error),
	show func(fraction float64) error,
) (w world.World, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var fraction atomic.Uint64
	done := make(chan struct{})
	go func() {
		defer close(done)
		w, err = open(ctx, func(f float64) { fraction.Store(math.Float64bits(f)) })
	}()
	for wait := patience; ; wait = progressInterval {
		select {
		case <-done:
			return w, err
		case <-time.After(wait):
		}
		if showErr := show(math.Float64frombits(fraction.Load())); showErr != nil {
			cancel()
			if <-done; err == nil {
				_ = w.Close() // it was only read
			}
			return nil, showErr
		}
	}
}
