package app

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/render"
	"github.com/chunkstream/chunkstream/render/hud"
	"github.com/chunkstream/chunkstream/streaming"
)

const (
	// maxStep keeps one slow frame from throwing the camera far.
	maxStep = time.Second / 4
	// restTime is the length of a frame in which nothing is drawn.
	restTime = time.Second / 60
)

// player is the state of the window's loop.
type player struct {
	*app
	controls *controls
	size     image.Point
	// drawn is the camera of the picture on screen, and drawTime how long that frame took.
	drawn    camera.Camera
	drawTime time.Duration
	title    string
	// levels are those of the pyramid, if there is one, and mapLevel is the one on the large map.
	levels   []hud.Streamer
	mapLevel int
	// warned says that a close was put off because saving fails.
	warned bool
}

func (a *app) play(ctx context.Context) error {
	p := &player{app: a, controls: newControls(a.screen)}
	for n := 0; a.game.Pyramid != nil && n < a.game.Levels(); n++ {
		p.levels = append(p.levels, a.game.Pyramid.Level(n))
	}
	glfw.PollEvents() // so that motion from before the capture is no turn
	p.controls.capture(!a.Fly)
	a.screen.hud.Say("WASD moves and the mouse looks. H lists the controls.")
	a.print("Showing %s on %s; H lists the controls", a.name, a.screen.driver)

	for last := time.Now(); ctx.Err() == nil && !p.closing(); {
		now := time.Now()
		glfw.PollEvents()
		if err := p.resize(); err != nil {
			return err
		}
		dt := min(now.Sub(last), maxStep)
		input, looks := p.controls.take(dt)
		if err := p.restyle(looks); err != nil {
			return err
		}
		if err := p.show(now, a.game.Step(dt, input)); err != nil {
			return a.drawError(err)
		}
		last = now
	}
	a.print("Left at %s", a.viewFlags())
	return nil
}

// closing reports whether to leave. The first time that edits cannot be saved it
// keeps the window open instead, so that the player can make room.
func (p *player) closing() bool {
	if !p.screen.ShouldClose() {
		return false
	}
	if p.warned || p.game.Flush() == nil {
		return true
	}
	p.warned = true
	p.screen.SetShouldClose(false)
	p.controls.capture(false)
	p.print("Not closing, since edits cannot be saved to %s; close again to quit", p.Game.Save)
	return false
}

func (p *player) resize() error {
	size := p.screen.size()
	if size == p.size {
		return nil
	}
	if p.size = size; size.X <= 0 || size.Y <= 0 {
		return nil
	}
	p.controls.exposed = true
	p.renderer.Resize(size.X, size.Y)
	p.game.SetAspect(float64(size.X) / float64(size.Y))
	if p.RenderScale != 0 {
		return nil
	}
	return p.changeOptions(func(o *render.Options) { o.Scale = autoScale(p.screen.driver, size) })
}

// restyle carries out the keys that change the picture and not the game.
func (p *player) restyle(l looks) error {
	p.mapLevel = (p.mapLevel + l.mapLevels) % p.game.Levels()
	p.controls.exposed = p.controls.exposed || l != looks{}
	if l.hours != 0 {
		if err := p.passTime(l.hours); err != nil {
			return err
		}
		p.screen.hud.Say("Time: " + clock(*p.Hour))
	}
	if !l.toggleTint {
		return nil
	}
	if p.game.Levels() == 1 {
		p.screen.hud.Say("This view has one level of detail; -levels N gives more")
	}
	return p.changeOptions(func(o *render.Options) { o.TintLevels = !o.TintLevels })
}

// overlay returns what the HUD shows.
func (p *player) overlay(frame streaming.Frame, stats streaming.TickStats) hud.Frame {
	f := hud.Frame{
		Viewport: image.Rectangle{Max: p.size}, Stats: p.game.FrameStats(frame), Alerts: p.alerts(stats),
		Map: p.game.Streamer, Levels: p.levels,
	}
	if p.levels != nil {
		f.Map = p.levels[p.mapLevel]
	}
	if fraction, building := p.game.Building(); building {
		f.Task, f.Progress = game.BuildingHorizon, fraction
	}
	return f
}

// show draws a frame. If it would look like the last, and nobody is watching the frame time, it rests instead.
func (p *player) show(start time.Time, tick game.Tick) error {
	s, frame := p.screen, p.frame(p.drawTime)
	p.probe.Publish(frame)
	for _, news := range p.game.TakeNews() {
		s.hud.Say(news)
	}
	for _, remark := range p.game.TakeRemarks() {
		s.hud.Say(remark)
		p.print("%s", remark)
	}
	changed := s.hud.Update(p.overlay(frame, tick.Stats)) || p.controls.exposed || p.game.Camera != p.drawn || tick.Changed
	timed := s.hud.ShowStats || p.probe != nil
	if p.size.X > 0 && p.size.Y > 0 && (changed || timed) {
		if err := p.draw(); err != nil {
			return err
		}
		s.hud.Draw()
		s.SwapBuffers()
		p.drawn, p.drawTime, p.controls.exposed = p.game.Camera, time.Since(start), false
		if isSoftware(s.driver) {
			// Such a driver does not wait for the display, and would take the processor from the workers.
			time.Sleep(restTime - p.drawTime)
		}
	} else {
		glfw.WaitEventsTimeout(restTime.Seconds())
	}
	p.setTitle(tick.Stats)
	return nil
}

func (p *player) alerts(s streaming.TickStats) []string {
	p.warned = p.warned && s.Unsaved > 0
	alerts := p.game.Alerts(s)
	if p.warned {
		return slices.Insert(alerts, min(1, len(alerts)), "Mend that and close, or close now to have the edits put in the temporary folder.")
	}
	return alerts
}

// setTitle tells the state of what is on screen, also when the window is hidden behind another.
func (p *player) setTitle(s streaming.TickStats) {
	states := []string{s.State.String()}
	if p.game.Flying() {
		states[0] = "flying"
	}
	if s.SaveErr != nil {
		states = append(states, "saving fails")
	}
	if t := fmt.Sprintf("%s: %s (%s)", title, p.name, strings.Join(states, ", ")); t != p.title {
		p.title = t
		p.screen.SetTitle(strings.ToValidUTF8(t, "?"))
	}
}
