package streaming

import "github.com/chunkstream/chunkstream/streaming/internal/task"

// Request is work that takes several ticks: a hint, a prediction, a fetch, a flush or
// a pregeneration. It belongs to the streamer's goroutine. A nil Request is done.
type Request task.Request

func newRequest(t task.Task) *Request { return (*Request)(task.New(t)) }

func (r *Request) work() task.Task { return (*task.Request)(r).Task() }

// Done reports whether the request has ended, in success or not. A hint or a
// prediction is also done while all its chunks are resident, and stays in force.
func (r *Request) Done() bool {
	done, _ := r.work().Status()
	return done
}

// Err returns why a request that is done has failed, or else nil. It is
// [context.Canceled] for one that was cancelled before it was done.
func (r *Request) Err() error {
	_, err := r.work().Status()
	return err
}

// Progress returns how many of the request's chunks are done, of how many. A fetch
// and a flush count as one.
func (r *Request) Progress() (done, total int) { return r.work().Progress() }

// Cancel ends the request. A hint's resident chunks stay as cached, and edits are
// still saved. It may be called again, and on a nil Request.
func (r *Request) Cancel() { r.work().Cancel() }
