package schedule

import "github.com/chunkstream/chunkstream/internal/soa"

// patience is how many ticks may add to a class, with the class never running
// empty, before that counts as without end.
const patience = 8

// pressure keeps Near and Urgent chunks from shutting out all others. A burst of
// any size loads first, as its class says. But while more keep coming, as from a
// player who teleports each tick, every second load goes to the later classes.
type pressure struct {
	arrived bool // chunks were added since the last tick
	ticks   int  // in which that happened, since the class was last found empty
	served  bool // the class had the last load
}

func (p *pressure) high() bool { return p.ticks > patience }

func (p *pressure) startTick(busy bool) {
	if !busy {
		p.ticks = 0
	} else if p.arrived {
		p.ticks = min(p.ticks+1, patience+1)
	}
	p.arrived = false
}

// pressureOn returns nil for a class that may shut out the later ones.
func (q *Queue) pressureOn(lane Lane, class soa.Class) *pressure {
	switch class {
	case soa.ClassNear:
		return &q.pressures[min(lane, Fresh)][0]
	case soa.ClassUrgent:
		return &q.pressures[min(lane, Fresh)][1]
	}
	return nil
}

// classSet has bit n set for class n.
type classSet uint8

// relieve ends the pressure on the classes that were found empty.
func (q *Queue) relieve(lane Lane, emptied classSet) {
	for _, class := range [...]soa.Class{soa.ClassNear, soa.ClassUrgent} {
		if emptied>>class&1 != 0 {
			q.pressureOn(lane, class).ticks = 0
		}
	}
}
