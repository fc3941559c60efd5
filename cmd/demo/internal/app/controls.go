package app

import (
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/chunkstream/chunkstream/cmd/internal/game"
)

const (
	degreesPerPoint  = 0.12
	degreesPerSecond = 90
	hoursPerPress    = 0.25
)

// Keys are places on a US keyboard, so WASD keeps its shape in any layout.
var keyActions = map[glfw.Key]game.Action{
	glfw.KeyF:            game.FlyFar,
	glfw.KeyR:            game.FlyHome,
	glfw.KeyG:            game.ToggleWalking,
	glfw.KeyO:            game.ToggleRound,
	glfw.KeyP:            game.TogglePause,
	glfw.KeyLeftBracket:  game.ShrinkBrush,
	glfw.KeyRightBracket: game.GrowBrush,
}

// lettered are the keys that go by their letter instead, such as M for map.
var lettered = map[string]glfw.Key{
	"f": glfw.KeyF, "g": glfw.KeyG, "h": glfw.KeyH, "l": glfw.KeyL, "m": glfw.KeyM, "n": glfw.KeyN,
	"o": glfw.KeyO, "p": glfw.KeyP, "r": glfw.KeyR, "t": glfw.KeyT,
}

// looks is what the player asked of the picture during one frame.
type looks struct {
	hours      float64
	toggleTint bool
	mapLevels  int
}

// controls gathers the window's events between frames.
type controls struct {
	screen *screen
	input  game.Input
	looks  looks
	// tapped keeps a key that went down and up within one frame.
	held, tapped map[glfw.Key]bool

	captured bool
	// x and y are where the mouse last was.
	x, y float64
	// entered says that the pointer jumped into the window, as a capture makes it. That is no turn.
	entered bool
	// exposed says that the window's content was lost.
	exposed bool
}

func newControls(s *screen) *controls {
	c := &controls{screen: s, held: map[glfw.Key]bool{}, tapped: map[glfw.Key]bool{}}
	s.SetKeyCallback(c.onKey)
	s.SetMouseButtonCallback(c.onButton)
	s.SetCursorPosCallback(c.onCursor)
	s.SetCursorEnterCallback(func(*glfw.Window, bool) { c.entered = true })
	s.SetScrollCallback(func(_ *glfw.Window, _, notches float64) { c.input.Wheel += notches })
	s.SetRefreshCallback(func(*glfw.Window) { c.exposed = true })
	s.SetFocusCallback(func(*glfw.Window, bool) {
		// The event itself may be stale: a new window loses the focus and gets it back.
		if s.GetAttrib(glfw.Focused) == glfw.False {
			c.capture(false)
		}
	})
	return c
}

// take returns the input of a frame that lasted dt.
func (c *controls) take(dt time.Duration) (game.Input, looks) {
	down := func(k glfw.Key) float64 {
		if c.held[k] || c.tapped[k] {
			return 1
		}
		return 0
	}
	in, asked := c.input, c.looks
	in.Forward = down(glfw.KeyW) - down(glfw.KeyS)
	in.Right = down(glfw.KeyD) - down(glfw.KeyA)
	in.Up = down(glfw.KeySpace) - down(glfw.KeyC)
	in.Sprint = down(glfw.KeyLeftShift)+down(glfw.KeyRightShift) > 0
	in.Yaw += (down(glfw.KeyRight) - down(glfw.KeyLeft)) * degreesPerSecond * dt.Seconds()
	in.Pitch += (down(glfw.KeyUp) - down(glfw.KeyDown)) * degreesPerSecond * dt.Seconds()
	c.input, c.looks, c.entered = game.Input{}, looks{}, false
	clear(c.tapped)
	return in, asked
}

// capture hides the pointer and turns its motion into looking, or gives it back.
func (c *controls) capture(on bool) {
	mode := glfw.CursorNormal
	if on {
		mode = glfw.CursorDisabled
	}
	c.screen.SetInputMode(glfw.CursorMode, mode)
	c.captured = on
	c.x, c.y = c.screen.GetCursorPos()
}

func (c *controls) onKey(_ *glfw.Window, key glfw.Key, scancode int, action glfw.Action, mods glfw.ModifierKey) {
	c.held[key] = action != glfw.Release
	if action == glfw.Release || key == glfw.KeyUnknown {
		return
	}
	c.tapped[key] = c.tapped[key] || action == glfw.Press
	if byLetter, ok := lettered[glfw.GetKeyName(key, scancode)]; ok && !moves(key) {
		key = byLetter
	}
	h := c.screen.hud
	switch a, ok := keyActions[key]; {
	case key == glfw.KeyT && mods&glfw.ModShift != 0:
		c.looks.hours -= hoursPerPress
	case key == glfw.KeyT:
		c.looks.hours += hoursPerPress
	case action == glfw.Repeat: // only the clock runs on while its key is held
	case ok:
		c.input.Actions = append(c.input.Actions, a)
	case key == glfw.KeyF3:
		h.ShowStats = !h.ShowStats
	case key == glfw.KeyM:
		h.ShowMap = !h.ShowMap
	case key == glfw.KeyN && !h.ShowMap:
		h.ShowMap = true
	case key == glfw.KeyN:
		c.looks.mapLevels++
	case key == glfw.KeyL:
		c.looks.toggleTint = !c.looks.toggleTint
	case key == glfw.KeyH:
		h.ShowHelp = !h.ShowHelp
	case key == glfw.KeyEscape && c.captured:
		c.capture(false)
		h.Say("Click to look around, or Esc again to quit")
	case key == glfw.KeyEscape:
		c.screen.SetShouldClose(true)
	}
}

func moves(key glfw.Key) bool {
	return key == glfw.KeyW || key == glfw.KeyA || key == glfw.KeyS || key == glfw.KeyD || key == glfw.KeyC
}

// onButton edits only while the mouse is captured, so that a click to focus the window digs no hole.
func (c *controls) onButton(_ *glfw.Window, button glfw.MouseButton, action glfw.Action, _ glfw.ModifierKey) {
	switch {
	case action != glfw.Press:
	case !c.captured:
		c.capture(true)
	case button == glfw.MouseButtonLeft:
		c.input.Actions = append(c.input.Actions, game.Dig)
	case button == glfw.MouseButtonRight:
		c.input.Actions = append(c.input.Actions, game.Build)
	}
}

func (c *controls) onCursor(_ *glfw.Window, x, y float64) {
	if c.captured && !c.entered {
		c.input.Yaw += (x - c.x) * degreesPerPoint
		c.input.Pitch -= (y - c.y) * degreesPerPoint
	}
	c.x, c.y = x, y
}
