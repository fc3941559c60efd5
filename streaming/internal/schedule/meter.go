package schedule

import "time"

// mostDebt is how many ticks' time one overrun can cost, so that a process that
// was suspended does not then stand still as long again.
const mostDebt = 16

// leastBudget is enough for a tick to get as far as a load.
const leastBudget = 20 * time.Microsecond

// Meter bounds the time that ticks take. The zero value bounds nothing, and reads no clock.
type Meter struct {
	// Budget is a tick's time, or 0 for no bound.
	Budget time.Duration

	start    time.Time
	debt     time.Duration // what earlier ticks overspent
	forgiven time.Duration // of the present tick's time
	reserved time.Duration // for its end
	out      bool          // the present tick has used its time
	late     bool          // the last tick did
	first    int           // the kind of work that begins the next tick
	idled    int           // ticks in a row that had no time for any kind
}

// Start begins a tick.
func (m *Meter) Start() {
	m.late, m.out, m.forgiven, m.reserved = m.out, false, 0, 0
	if m.Budget > 0 {
		m.Budget, m.start = max(m.Budget, leastBudget), time.Now()
	}
}

// Reserve keeps as much time for the tick's end as the tick has used so far.
func (m *Meter) Reserve() {
	if m.Budget > 0 {
		m.reserved = time.Since(m.start)
	}
}

// Left reports whether the tick may start more work.
func (m *Meter) Left() bool { return m.Budget == 0 || m.timeLeft() }

func (m *Meter) timeLeft() bool {
	m.out = m.out || time.Since(m.start)+m.debt+m.reserved >= m.Budget
	return !m.out
}

// Remaining returns the time that the tick has left, if it has a bound.
func (m *Meter) Remaining() time.Duration {
	if m.Budget == 0 {
		return 0
	}
	return max(m.Budget-m.debt-m.reserved-time.Since(m.start), 0)
}

// Out reports whether work was left undone for lack of time.
func (m *Meter) Out() bool { return m.out }

// Settled reports whether the tick has had all the time that it needed.
func (m *Meter) Settled() bool { return !m.out && m.debt == 0 }

// Hurry runs the three parts of the work that must not wait for a debt to be paid, if this tick
// may not get to them otherwise. Each has a quarter of a tick's time. They add half a
// tick to the debt at most, so that it is paid in the end however slow they are.
func (m *Meter) Hurry(do func(part int)) {
	if m.Budget == 0 || m.Left() && !m.late && m.debt == 0 {
		return
	}
	was, start := *m, time.Now()
	defer func() {
		*m = was
		m.forgiven = max(time.Since(start)-m.Budget/2, 0)
	}()
	for part := 0; part < 3 && (part == 0 || was.idled < mostDebt); part++ { // the other work must not starve either
		m.start, m.debt, m.reserved, m.out = time.Now().Add(m.Budget/4-m.Budget), 0, 0, false
		do(part)
	}
}

// Run calls do for each kind of work from 0 to kinds-1, while there is time. When
// one kind uses up a tick, the next tick begins with the kind after it, so every
// kind gets a turn however much the others have to do.
func (m *Meter) Run(kinds int, do func(kind int)) {
	if !m.Left() {
		m.idled++
		if m.idled <= mostDebt {
			return
		}
		// No debt lasts this long, so what ticks do before Run takes all their time. Start afresh.
		m.start, m.debt, m.reserved, m.out = time.Now(), 0, 0, false
	}
	m.idled = 0
	first := m.first
	for i := range kinds {
		kind := (first + i) % kinds
		do(kind)
		if !m.Left() {
			m.first = (kind + 1) % kinds
			return
		}
	}
	m.first = 0
}

// Stop ends a tick, and carries what it overspent to the next.
func (m *Meter) Stop() {
	if m.Budget > 0 {
		m.debt = max(time.Since(m.start)+m.debt-m.forgiven-m.Budget, 0)
		if m.debt/mostDebt > m.Budget {
			m.debt = mostDebt * m.Budget
		}
	}
}
