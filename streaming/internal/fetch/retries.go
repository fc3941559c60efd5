package fetch

import (
	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// BackOff is the wait after failures, in ticks: First, doubling up to Most.
type BackOff struct{ First, Most int }

// After returns the wait after so many failures in a row.
func (b BackOff) After(failures int) int64 {
	return min(int64(b.First)<<min(failures-1, 30), int64(b.Most))
}

// Failure is what is known of a chunk whose last load failed.
type Failure struct {
	Key space.Address
	Err error
	// Attempts counts the loads that failed in a row.
	Attempts int
	// Due is the tick from which it may load again.
	Due int64

	order int64 // of failing, among those due together
	place int
}

// Before puts the failure that is due sooner first.
func (f *Failure) Before(o *Failure) bool {
	return f.Due < o.Due || f.Due == o.Due && f.order < o.order
}

// Placed keeps the failure's place among those that wait.
func (f *Failure) Placed(place int) { f.place = place }

// Retries remembers the chunks whose last load failed, and when each is due
// again. Its work for a tick follows what is due, not how many have failed.
type Retries struct {
	BackOff
	failures map[space.Address]*Failure
	waiting  container.Heap[*Failure]
	count    int64
}

// Len returns the number of chunks whose last load failed.
func (r *Retries) Len() int { return len(r.failures) }

// Find returns a chunk's failure, or nil.
func (r *Retries) Find(k space.Address) *Failure { return r.failures[k] }

// Fail records that a load failed in the present tick.
func (r *Retries) Fail(k space.Address, err error, now int64) *Failure {
	f := r.failures[k]
	if f == nil {
		if r.failures == nil {
			r.failures = map[space.Address]*Failure{}
		}
		f = &Failure{Key: k}
		r.failures[k] = f
	} else if f.place != 0 {
		r.waiting.Remove(f.place)
	}
	r.count++
	f.Attempts++
	f.Err, f.Due, f.order = err, now+r.After(f.Attempts), r.count
	r.waiting.Push(f)
	return f
}

// Forget drops a chunk's failure, if it has one.
func (r *Retries) Forget(k space.Address) {
	if len(r.failures) > 0 {
		r.forget(k)
	}
}

func (r *Retries) forget(k space.Address) {
	if f := r.failures[k]; f != nil && f.place != 0 {
		r.waiting.Remove(f.place)
	}
	delete(r.failures, k)
	if len(r.failures) == 0 {
		r.failures = nil // a map never shrinks
		r.waiting.Trim()
	}
}

// NextDue returns a chunk whose wait is over, once. Its failure is kept until Forget.
func (r *Retries) NextDue(now int64) (k space.Address, ok bool) {
	if r.waiting.Len() == 0 || r.waiting.At(1).Due > now {
		return k, false
	}
	return r.waiting.Remove(1).Key, true
}
