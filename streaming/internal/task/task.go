// Package task lets the packages beside streaming make a streaming.Request, which
// has the same fields as [Request] and so converts from it.
package task

// Task is work that takes several ticks.
type Task interface {
	Status() (done bool, err error)
	Progress() (done, total int)
	Cancel()
}

// Request holds a task.
type Request struct{ task Task }

// New returns a request for a task.
func New(t Task) *Request { return &Request{t} }

// Task returns the request's task. That of a nil or zero request is done.
func (r *Request) Task() Task {
	if r == nil || r.task == nil {
		return none{}
	}
	return r.task
}

type none struct{}

func (none) Status() (bool, error) { return true, nil }
func (none) Progress() (int, int)  { return 0, 0 }
func (none) Cancel()               {}

// AllOrNothing returns the progress of a task that counts as one step.
func AllOrNothing(t Task) (done, total int) {
	if ended, err := t.Status(); ended && err == nil {
		return 1, 1
	}
	return 0, 1
}
