package game

import (
	"context"
	"time"
)

// pilot flies a route, leg by leg.
type pilot struct {
	planning chan []leg // nil unless a planner is running
	cancel   context.CancelFunc

	legs   []leg // still to come
	flight *flight
	// endHints cancels the loading ahead of the flight.
	endHints func()
}

// Flying reports whether a flight or a tour is under way.
func (g *Game) Flying() bool { return g.pilot.planning != nil || g.pilot.flight != nil }

func (g *Game) takeOff(a Action) {
	g.pilot.stop()
	g.walker = nil
	ctx, cancel := context.WithCancel(context.Background())
	planned := make(chan []leg, 1)
	p, from := planner{ctx, g.world, g.view, g.aspect}, g.Camera
	go func() { planned <- p.plan(a, from) }()
	g.pilot.planning, g.pilot.cancel = planned, cancel
}

func (g *Game) fly(dt time.Duration) {
	p := &g.pilot
	select {
	case p.legs = <-p.planning:
		p.cancel()
		p.planning = nil
		g.nextLeg()
	default:
	}
	if p.flight == nil {
		return
	}
	g.Camera = p.flight.Advance(dt)
	if p.flight.TakeCompleted() {
		g.nextLeg()
	}
}

func (g *Game) nextLeg() {
	p := &g.pilot
	p.endLeg()
	if len(p.legs) == 0 {
		return
	}
	l := p.legs[0]
	p.legs = p.legs[1:]
	p.flight = newFlight(g.Camera, l)

	var err error
	if p.endHints, err = g.stream.loadAhead(p.flight); err != nil {
		p.stop()
		g.say("Cannot fly there: %v", err)
	}
}

func (p *pilot) endLeg() {
	if p.endHints != nil {
		p.endHints()
	}
	p.flight, p.endHints = nil, nil
}

// stop ends the route where it is. It waits for the planner, which must not outlive the world.
func (p *pilot) stop() {
	if p.planning != nil {
		p.cancel()
		<-p.planning
	}
	p.endLeg()
	*p = pilot{}
}
