package server

import (
	"math/rand/v2"

	"github.com/chunkstream/chunkstream/camera"
	"github.com/chunkstream/chunkstream/examples/multiplayer/internal/game"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// The pasture lies within its loader's radius, so the whole herd is always awake.
const herdSize, pastureRadius = 12, 24

var pastureCenter = game.Above(0, 0)

// graze moves the sheep at one voxel a second, and gives a new world its herd.
func (s *Server) graze(seconds float64) {
	rows, sheep := s.creatures.Rows(), 0
	for row, isPlayer := range rows.Player() {
		if isPlayer {
			continue
		}
		sheep++
		pos, heading := &rows.Pos()[row], &rows.Heading()[row]
		ahead, ok := s.footing(game.Vec(*pos).Add(camera.Camera{Yaw: float64(*heading)}.Forward().Scale(seconds)))
		if ok && rand.Float64() > seconds/4 {
			*pos = game.Array(ahead)
		} else {
			*heading = rand.Float32() * 360
		}
	}
	if ready, _ := s.creatures.Ready(s.pasture); ready && sheep < herdSize {
		if place, ok := s.footing(game.Above(rand.Int64N(24)-12, rand.Int64N(24)-12)); ok {
			row := s.addCreature(s.creatures.NewID(), place)
			rows.Coat()[row] = uint8(255 - sheep*sheep*3/2) // most are light
		}
	}
}

// footing returns the dry ground of the pasture that is below a place, or one voxel above it.
func (s *Server) footing(place streaming.Vec3) (ground streaming.Vec3, ok bool) {
	place.Y += 1.5
	hit := voxel.Raycast(s.land.Level(0).Get, place, streaming.Vec3{Y: -1}, pastureRadius, nil)
	ground = place.Add(hit.Moved)
	dry := hit.Kind == voxel.Blocked && hit.Distance > 0 && game.Material(hit.Voxel).Solid()
	return ground, dry && ground.Sub(pastureCenter).Len() < pastureRadius
}
