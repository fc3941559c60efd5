package streaming

// Request is work that takes several ticks: a hint, a prediction, a fetch, a flush or
// a pregeneration. It belongs to the streamer's goroutine. A nil Request is done.
type Request struct{ task task }

type task interface {
	status() (done bool, err error)
	progress() (done, total int)
	cancel()
}

// Done reports whether the request has ended, in success or not. A hint or a
// prediction is also done while all its chunks are resident, and stays in force.
func (r *Request) Done() bool {
	done, _ := r.status()
	return done
}

// Err returns why a request that is done has failed, or else nil. It is
// [context.Canceled] for one that was cancelled before it was done.
func (r *Request) Err() error {
	_, err := r.status()
	return err
}

func (r *Request) status() (bool, error) {
	if r == nil || r.task == nil {
		return true, nil
	}
	return r.task.status()
}

// Progress returns how many of the request's chunks are done, of how many. A fetch
// and a flush count as one.
func (r *Request) Progress() (done, total int) {
	if r == nil || r.task == nil {
		return 0, 0
	}
	return r.task.progress()
}

// Cancel ends the request. A hint's resident chunks stay as cached, and edits are
// still saved. It may be called again, and on a nil Request.
func (r *Request) Cancel() {
	if r != nil && r.task != nil {
		r.task.cancel()
	}
}

func allOrNothing(t task) (done, total int) {
	if ended, err := t.status(); ended && err == nil {
		return 1, 1
	}
	return 0, 1
}
