// Package camera places a viewer in the world and moves it. It uses no graphics API.
//
//   - Look around: [Camera.Turn], [Camera.LookAt], and [Camera.Fit] to get a box on screen.
//   - Walk: add multiples of [Camera.Forward], [Camera.Right] and [Camera.Up] to Pos.
//   - Load what is on screen first: pass [Camera.View] to the tracker.
//   - Draw meshes from the same view: [Camera.ViewProjection].
//   - Travel to a far place: [NewFlight], which a streamer can load ahead of.
//
// The world is right-handed with Y up, and all angles are in degrees.
package camera
