package game

import (
	"errors"
	"fmt"
	"math"

	"github.com/chunkstream/chunkstream/streaming"
)

const orbitRadius = 90.0 // tiles

// wanderer is a small loader that circles through the place where it was added.
type wanderer struct {
	id    streaming.LoaderID
	home  streaming.Vec3
	phase float64
	age   float64 // seconds
}

func (w *wanderer) pos() streaming.Vec3 {
	on := func(angle float64) streaming.Vec3 {
		return streaming.Vec3{X: math.Cos(angle), Y: math.Sin(angle)}.Scale(orbitRadius)
	}
	return w.home.Add(on(w.phase + w.age*wanderSpeed/orbitRadius)).Sub(on(w.phase))
}

func (g *Game) addWanderer(at streaming.Vec3) error {
	if len(g.wanderers) == maxWanderers {
		return fmt.Errorf("the demo takes %d extra loaders; remove them to add more", maxWanderers)
	}
	id, err := g.tracker.Add(streaming.Loader{Pos: at, Radius: 1, UnloadRadius: 2})
	if err != nil {
		return err
	}
	const goldenAngle = 2.4 // spreads loaders that start together
	g.wanderers = append(g.wanderers, wanderer{id: id, home: at, phase: goldenAngle * float64(len(g.wanderers))})
	return nil
}

func (g *Game) removeWanderers() (err error) {
	for _, w := range g.wanderers {
		err = errors.Join(err, g.tracker.Remove(w.id))
	}
	g.wanderers = nil
	return err
}
