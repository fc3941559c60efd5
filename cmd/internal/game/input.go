package game

import (
	"math"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	sprint             = 4
	minSpeed, maxSpeed = 0.5, 2000
	speedPerNotch      = 1.25
	// Above cruiseHeight, in a view with a horizon, speed grows with height, so that the ground seems to pass at one pace.
	cruiseHeight = 64
)

// Control is a line of the help.
type Control struct{ Keys, Does string }

// Controls lists the keys and buttons, for -h and for the window.
var Controls = []Control{
	{"W A S D", "move"},
	{"Space, C", "up or jump, down"},
	{"Shift, wheel", "sprint, set the speed"},
	{"Mouse, arrows", "look"},
	{"Left click", "dig"},
	{"Right click", "build"},
	{"[ ]", "smaller, larger brush"},
	{"F", "fly to a far point"},
	{"R", "fly back to the start"},
	{"G", "walk or fly"},
	{"T, Shift+T", "later, earlier in the day"},
	{"L", "tint the levels of detail"},
	{"O", "round or square view"},
	{"P", "pause streaming"},
	{"F3", "stats"},
	{"M", "map of the chunks"},
	{"N", "next level on the map"},
	{"H", "this help"},
	{"Esc", "free the mouse; again to quit"},
}

// Action is something that one press does.
type Action int

// The actions.
const (
	Dig Action = iota
	Build
	ShrinkBrush
	GrowBrush
	FlyFar
	FlyHome
	FlyTour
	TogglePause
	ToggleWalking
	ToggleRound
)

// Input is what the player did during one frame.
type Input struct {
	// Forward, Right and Up each run from -1 to 1. Up is the world's, not the screen's.
	Forward, Right, Up float64
	Sprint             bool
	// Yaw and Pitch are turns in degrees.
	Yaw, Pitch float64
	// Wheel is in notches; upwards is faster.
	Wheel   float64
	Actions []Action
}

func (g *Game) act(a Action) {
	switch a {
	case Dig, Build:
		g.edit(a)
	case ShrinkBrush:
		g.setBrush(g.brush - 1)
	case GrowBrush:
		g.setBrush(g.brush + 1)
	case FlyFar, FlyHome, FlyTour:
		g.takeOff(a)
	case ToggleWalking:
		g.toggleWalking()
	case ToggleRound:
		g.toggleRound()
	case TogglePause:
		g.paused = !g.paused
		g.stream.SetPaused(g.paused)
		if g.paused {
			g.say("Streaming is paused; P resumes it")
		} else {
			g.say("Streaming again")
		}
	}
}

func (g *Game) toggleRound() {
	changed := g.view
	changed.round, changed.start = !changed.round, g.Camera
	if err := g.stream.replace(changed.loader(g.aspect)); err != nil {
		g.say("The view keeps its shape: %v", err)
		return
	}
	g.view.round = changed.round
	if g.view.round {
		g.say("The view is round; M shows it on the map")
	} else {
		g.say("The view is square")
	}
}

// steer moves the camera by hand. Moving ends a flight; a nudge of the mouse does not.
func (g *Game) steer(dt time.Duration, in Input) {
	if in.Wheel != 0 {
		g.speed = min(max(g.speed*math.Pow(speedPerNotch, in.Wheel), minSpeed), maxSpeed)
		g.say("Speed: %.1f voxels a second", g.speed)
	}
	if in.Forward != 0 || in.Right != 0 || in.Up != 0 {
		g.pilot.stop()
	}
	if g.Flying() {
		return
	}
	g.Camera.Turn(in.Yaw, in.Pitch)
	if g.walker != nil {
		g.walk(dt, in)
		return
	}
	way := g.Camera.Forward().Scale(in.Forward).Add(g.Camera.Right().Scale(in.Right)).Add(streaming.Vec3{Y: in.Up})
	distance := g.speed * dt.Seconds()
	if g.view.levels > 1 && !g.view.focus.Object && way != (streaming.Vec3{}) {
		distance *= max(min(g.altitude(), float64(g.view.horizon()))/cruiseHeight, 1)
	}
	if in.Sprint {
		distance *= sprint
	}
	g.Camera.Pos = g.Camera.Pos.Add(way.Unit().Scale(distance))
}
