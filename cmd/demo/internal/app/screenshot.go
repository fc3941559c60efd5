package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/chunkstream/chunkstream/cmd/internal/game"
)

func (a *app) screenshot(ctx context.Context) error {
	const reportInterval = 2 * time.Second
	reported := time.Now()
	err := a.game.Settle(ctx, func(tick game.Tick) {
		a.probe.Publish(a.frame(0))
		for _, remark := range a.game.TakeRemarks() {
			a.print("%s", remark)
		}
		if time.Since(reported) < reportInterval {
			return
		}
		reported = time.Now()
		if fraction, building := a.game.Building(); building {
			a.print("%s: %d%%", game.BuildingHorizon, int(fraction*100))
		} else {
			a.print("Streaming: %d of %s", tick.Stats.TotalVisible-tick.Stats.PendingCount, game.Chunks(tick.Stats.TotalVisible))
		}
	})
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	if err != nil {
		return fmt.Errorf("%s was not written: %w", a.Screenshot, err)
	}
	picture, err := a.picture()
	if err != nil {
		return a.drawError(err)
	}
	if err := writePNG(a.Screenshot, picture); err != nil {
		if pe, ok := errors.AsType[*fs.PathError](err); ok {
			err = pe.Err
		}
		return fmt.Errorf("-screenshot %s: %w", a.Screenshot, err)
	}
	loads, batches := a.game.Loads()
	a.print("Loaded %s in %d batches", game.Chunks(loads), batches)
	a.print("Wrote %s (%s)", a.Screenshot, a.viewFlags())
	return nil
}

// viewFlags returns the flags that give the present view again.
func (a *app) viewFlags() string {
	c := a.game.Camera
	flags := fmt.Sprintf("-camera %.1f,%.1f,%.1f,%.1f,%.1f -radius %d -levels %d", c.Pos.X, c.Pos.Y, c.Pos.Z, c.Yaw, c.Pitch, a.game.Radius(), a.game.Levels())
	if a.game.Round() {
		flags += " -round"
	}
	if a.Hour != nil {
		flags += " -time " + clock(*a.Hour)
	}
	return flags
}

// writePNG replaces path in one step. So a failure leaves an older picture as it
// was, and nothing is written through a link to another file.
func writePNG(path string, picture image.Image) error {
	dir, _ := filepath.Split(path)
	f, err := os.OpenFile(dir+".screenshot-"+rand.Text(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = errors.Join(png.Encode(f, picture), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
