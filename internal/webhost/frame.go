package webhost

import (
	"slices"
	"time"
)

// The names of the mouse's buttons among the keys.
const (
	LeftButton  = "Mouse0"
	RightButton = "Mouse2"
)

// Frame is what has happened since the last one. It is the Frame of web/pages/host/protocol.ts.
type Frame struct {
	// Elapsed is the time since the last frame, and at most a quarter of a second.
	Elapsed time.Duration
	// PictureTime is the time between pictures, for the stats. On a slow device several frames pass in it.
	PictureTime time.Duration
	// Aspect is the canvas's width over its height.
	Aspect float64

	// Forward, Right and Up each run from -1 to 1. They come from W A S D, Space and C, or the touch stick.
	Forward, Right, Up float64
	// Fast is Shift, or the stick pushed far.
	Fast bool
	// Yaw and Pitch are turns in degrees, from the mouse, the arrow keys or a finger.
	Yaw, Pitch float64
	// Wheel is in notches, upwards.
	Wheel float64
	// Pressed lists the keys that went down, in order, by their KeyboardEvent.code.
	// Held lists those, and the keys that are still down.
	Pressed, Held []string

	// Messages are what the page's script has sent.
	Messages []Message `json:"-"`
}

// Holds reports whether a key or a button was down at any time in the frame.
func (f Frame) Holds(code string) bool { return slices.Contains(f.Held, code) }

// Message is one call of the page's send. Body is the bytes that it was given, or any other value as JSON.
type Message struct {
	Name string
	Body []byte
}
