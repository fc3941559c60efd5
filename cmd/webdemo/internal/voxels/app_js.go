package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/chunkstream/chunkstream/internal/webhost"
	"github.com/chunkstream/chunkstream/streaming"
)

const inspectionInterval = time.Second / 5

// app is the page's state. It shows one scene at a time.
type app struct {
	page    *webhost.Page
	helpers []*webhost.Helper
	scene   *scene // nil until the page names a world

	sinceInspection time.Duration
}

func (a *app) step(f webhost.Frame) error {
	for _, m := range f.Messages {
		if err := a.obey(m, f.Aspect); err != nil && a.scene == nil {
			return err
		} else if err != nil {
			a.page.Progress("", 0)
			if err := a.page.Send("refused", err.Error()); err != nil {
				return err
			}
		}
	}
	if a.scene == nil {
		return nil
	}
	s := a.scene
	before := s.game.Camera
	s.game.SetAspect(f.Aspect)
	input, restyled := s.read(f)
	tick := s.game.Step(f.Elapsed, input)
	// A view that is too large for the device can become smaller, so the game goes on.
	_ = a.page.Paint(s.fresh || restyled || tick.Changed || s.game.Camera != before, func() error {
		s.drawErr = s.draw()
		return nil
	})
	s.fresh = false
	a.report(f, tick.Stats)

	a.sinceInspection += f.Elapsed
	if a.sinceInspection < inspectionInterval {
		return nil
	}
	a.sinceInspection = 0
	return a.page.Send("inspected", s.inspect(tick.Stats))
}

// obey carries out a Command of web/pages/voxels/protocol.ts.
func (a *app) obey(m webhost.Message, aspect float64) error {
	switch {
	case m.Name == "terrain":
		return a.openTerrain(m.Body, aspect)
	case m.Name == "file":
		return a.openFile(m.Body, aspect)
	case m.Name == "map" && a.scene != nil:
		return json.Unmarshal(m.Body, &a.scene.inspector)
	}
	return fmt.Errorf("unknown command %q", m.Name)
}

// report tells the page all that is not in the picture.
func (a *app) report(f webhost.Frame, stats streaming.TickStats) {
	s := a.scene
	for _, news := range s.game.TakeNews() {
		a.page.Say(news)
	}
	s.game.TakeRemarks() // they speak of the window's flags

	alerts := s.game.Alerts(stats)
	for _, err := range []error{s.storeErr, s.drawErr} {
		if err != nil {
			alerts = append(alerts, err.Error())
		}
	}
	a.page.Alert(strings.Join(alerts, "\n"))
	a.page.Progress(s.progress(stats))

	c := s.game.Camera
	used, total := s.renderer.Cells()
	a.page.SendStats(s.game.FrameStats(streaming.Frame{
		Time: f.PictureTime, Pos: c.Pos, Yaw: c.Yaw, Pitch: c.Pitch, AtlasUsed: used, AtlasTotal: total,
	}))
}
