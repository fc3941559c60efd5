package app

import (
	"context"
	"errors"
	"image"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
)

// slowOpen takes a second for each quarter.
func slowOpen(ctx context.Context, progress func(float64)) (world.World, error) {
	for i := range 4 {
		progress(float64(i) / 4)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
	}
	return terrain.New(1), nil
}

func TestOnlyASlowWorldShowsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown []float64
		show := func(f float64) error {
			shown = append(shown, f)
			return nil
		}
		quick := func(context.Context, func(float64)) (world.World, error) { return nil, os.ErrNotExist }
		if _, err := openWithProgress(t.Context(), quick, show); !errors.Is(err, os.ErrNotExist) || len(shown) > 0 {
			t.Errorf("quick: %v after showing %v", err, shown)
		}
		w, err := openWithProgress(t.Context(), slowOpen, show)
		if shown = slices.Compact(shown); w == nil || err != nil || !slices.Equal(shown, []float64{0, 0.25, 0.5, 0.75}) {
			t.Errorf("slow: %v after showing %v", err, shown)
		}
	})
}

func TestClosingTheWindowStopsTheOpening(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := openWithProgress(t.Context(), slowOpen, func(float64) error { return errInterrupted })
		if !errors.Is(err, errInterrupted) || time.Since(began) != patience {
			t.Errorf("got %v after %v", err, time.Since(began))
		}
	})
}

func TestOnlyASoftwareDriverGetsALowerScale(t *testing.T) {
	const llvmpipe = "llvmpipe (LLVM 15.0.6, 256 bits)"
	for _, c := range []struct {
		driver string
		size   image.Point
		want   float64
	}{
		{llvmpipe, image.Pt(1280, 720), 0.5},
		{"Apple Software Renderer", image.Pt(2560, 1440), 0.25},
		{llvmpipe, image.Pt(320, 200), 1},
		{llvmpipe, image.Pt(8192, 8192), 0.1},
		{"AMD Radeon RX 6600 (navi23, LLVM 15.0.6)", image.Pt(3840, 2160), 1},
	} {
		if got := autoScale(c.driver, c.size); got != c.want {
			t.Errorf("%s at %v: got %v, want %v", c.driver, c.size, got, c.want)
		}
	}
}

func TestFailedScreenshotLeavesTheOlderOne(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.png")
	if err := os.WriteFile(path, []byte("older"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := writePNG(path, image.NewRGBA(image.Rectangle{})) // PNG has no empty picture
	data, _ := os.ReadFile(path)
	files, _ := os.ReadDir(dir)
	if err == nil || string(data) != "older" || len(files) != 1 {
		t.Errorf("got %v, and the folder holds %v with %q", err, files, data)
	}
}
