package fetch

import (
	"iter"
	"math/bits"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

// MaxLoads is the most loads in a job, so that a [Set] is one word.
const MaxLoads = 64

// Set is some loads of a job: bit i stands for Loads[i].
type Set uint64

// Only returns the set of one load.
func Only(i int) Set { return 1 << (i & (MaxLoads - 1)) }

// First returns the first load of a set that is not empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// Last returns the last load of a set that is not empty.
func (s Set) Last() int { return bits.Len64(uint64(s)) - 1 }

// Count returns the number of loads.
func (s Set) Count() int { return bits.OnesCount64(uint64(s)) }

// All yields the loads in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for left := s; left != 0 && yield(left.First()); left &= left - 1 {
		}
	}
}

// Load is one chunk of a job. Read its Result and Took once it is Ready.
type Load[T any] struct {
	Result[T]
	// Took is the time spent in the user's code, if the pool is timed.
	Took time.Duration
	// Bit is the chunk's place in its page.
	Bit int16
	// Outdated is the caller's own.
	Outdated bool
}

// Terms is what the loads of a job have in common.
type Terms struct {
	Page  space.Key
	Level uint8
	Mode  Mode
	// Tag, Urgency and Since are the caller's own.
	Tag, Urgency uint8
	Since        uint64
}

// stage is what a load waits for.
type stage uint8

const (
	asking     stage = iota // the store's word on what it lacks
	reading                 // a read of the store
	generating              // the source
	collected               // the caller, to take its result
	stages
)

// Job is loads of one page, which are handed over together. They begin in order, on
// any worker, and each can be taken back without waiting for the others.
type Job[T any] struct {
	Terms
	Loads []Load[T]

	open   Set // not yet ended
	order  int64
	inPage container.Link[*Job[T]]
	unsent container.Link[*Job[T]] // until it is handed over
	seats  [stages]seat[T]

	// These and the workers' seats are under the pool's lock.
	asker                    *worker[T]
	asked, running, finished Set
	inbox                    container.Link[*Job[T]] // while some are finished
}

// Order returns the job's order.
func (j *Job[T]) Order() int64 { return j.order }

// Open returns the loads that have not been ended.
func (j *Job[T]) Open() Set { return j.open }

// Ready returns the open loads whose results have been collected.
func (j *Job[T]) Ready() Set { return j.seats[collected].loads }

// seat is a job's place in the queue for one stage, while it has loads there.
type seat[T any] struct {
	job   *Job[T]
	loads Set
	order int64
	place int
}

func (s *seat[T]) Before(o *seat[T]) bool { return s.order < o.order }
func (s *seat[T]) Placed(place int)       { s.place = place }

// queue is the jobs that have loads in one stage, those of lowest order first.
type queue[T any] struct{ container.Heap[*seat[T]] }

func (q *queue[T]) add(s *seat[T], loads Set) {
	if s.loads == 0 && loads != 0 {
		s.order = s.job.order
		q.Push(s)
	}
	s.loads |= loads
}

func (q *queue[T]) remove(s *seat[T], loads Set) {
	s.loads &^= loads
	if s.loads == 0 && s.place != 0 {
		q.Remove(s.place)
	}
}
