package main

import (
	"github.com/chunkstream/chunkstream/cmd/internal/game"
	"github.com/chunkstream/chunkstream/internal/webhost"
)

// actions holds the window demo's keys. assets/3d.html lists them, and has buttons for some.
var actions = map[string]game.Action{
	webhost.LeftButton:  game.Dig,
	webhost.RightButton: game.Build,
	"KeyF":              game.FlyFar,
	"KeyR":              game.FlyHome,
	"KeyG":              game.ToggleWalking,
	"KeyO":              game.ToggleRound,
	"KeyP":              game.TogglePause,
	"BracketLeft":       game.ShrinkBrush,
	"BracketRight":      game.GrowBrush,
}

// read returns a frame's input for the game, and carries out the keys that are not the game's.
// restyled says that one of those has changed the picture.
func (s *scene) read(f webhost.Frame) (in game.Input, restyled bool) {
	in = game.Input{Forward: f.Forward, Right: f.Right, Up: f.Up, Sprint: f.Fast, Yaw: f.Yaw, Pitch: f.Pitch, Wheel: f.Wheel}
	for _, code := range f.Pressed {
		switch action, ok := actions[code]; {
		case ok:
			in.Actions = append(in.Actions, action)
		case code == "KeyL":
			o := s.renderer.Options()
			o.TintLevels = !o.TintLevels
			restyled = s.renderer.SetOptions(o) == nil
		case code == "KeyN":
			s.inspector = inspector{Level: (s.inspector.Level + 1) % s.game.Levels()}
		case code == "KeyE":
			s.inspector = inspector{Level: s.inspector.Level}
			if target, ok := s.game.Target(); ok {
				s.inspector.explain(target.Chunk)
			}
		}
	}
	return in, restyled
}
