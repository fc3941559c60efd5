// Package hud draws the engine's stats, a map of its chunks, a crosshair and
// messages over the picture of any OpenGL 4.1 program.
//
//	overlay, err := hud.New(hud.Config{})
//	overlay.ShowStats, overlay.ShowMap = true, true
//	for running {
//		terrain.Tick()
//		overlay.Update(hud.Frame{Stats: terrain.FrameStats(frame), Map: terrain})
//		drawScene()
//		overlay.Draw()
//	}
//
// It reads no input and needs no window library, so the program chooses the
// keys. It leaves the GL state as it found it. A HUD belongs to the goroutine
// that has the GL context, which must also be the streamer's.
package hud
