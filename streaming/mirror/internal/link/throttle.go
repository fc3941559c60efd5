package link

import "time"

// burst is how much of its rate a throttle saves up while it is idle.
const burst = 50 * time.Millisecond

// Throttle holds bytes to a rate. They are paid for after they have gone, so any size can pass.
type Throttle struct {
	// Rate is in bytes a second, and 0 means no limit.
	Rate int
	paid time.Time // when the bytes so far will have been paid for
}

// Spend counts bytes that have gone.
func (t *Throttle) Spend(bytes int) {
	if t.Rate == 0 {
		return
	}
	if earliest := time.Now().Add(-burst); t.paid.Before(earliest) {
		t.paid = earliest
	}
	t.paid = t.paid.Add(time.Duration(bytes) * time.Second / time.Duration(t.Rate))
}

// Wait returns how long it is until more may go.
func (t *Throttle) Wait() time.Duration {
	if t.Rate == 0 {
		return 0
	}
	return max(time.Until(t.paid), 0)
}
