package fetch

import "time"

const (
	// unknownPace is what a load is taken to need until some have been timed, and while they hang.
	unknownPace = time.Second
	// quickLoad is so short that a second worker would only fight the first for the lock.
	quickLoad = 2 * time.Microsecond
	// lapSteps is how many quick steps share one look at the clock.
	lapSteps = 16
	// The mean is of at least fewestTimed loads, and about the last paceWindow.
	fewestTimed, paceWindow = 8, 512
)

// pace keeps the mean time that the recent loads took. The pool's lock guards it.
type pace struct {
	on, timed bool // there is a use for the mean; for each load's own time
	spent     time.Duration
	loads     int
	slowLap   bool // the last one was
}

// add counts the time of a lap. One slow lap among quick ones is taken for a worker that
// the system set aside, and not for a change in the source.
func (p *pace) add(spent time.Duration) {
	const longestQuick = MaxLoads * quickLoad
	slow := spent > longestQuick
	if slow && !p.slowLap && p.quick() {
		spent = longestQuick
	}
	p.slowLap = slow
	p.spent += spent
	for p.loads > paceWindow {
		p.spent, p.loads = p.spent/2, p.loads/2
	}
}

func (p *pace) perLoad() time.Duration {
	if p.loads < fewestTimed {
		return unknownPace
	}
	return p.spent / time.Duration(p.loads)
}

func (p *pace) quick() bool {
	return p.loads >= fewestTimed && p.spent < quickLoad*time.Duration(p.loads)
}

// stopwatch times one worker's steps.
type stopwatch struct {
	start time.Time
	steps int // since start
}

func (s *stopwatch) lap() time.Duration {
	took := time.Since(s.start)
	s.start, s.steps = s.start.Add(took), 0
	return took
}
