package streaming

import (
	"context"
	"fmt"
	"slices"
)

// loads is a streamer's work in flight. Without workers it stays empty.
type loads[T any] struct {
	pool     *pool[T]
	running  map[int]*job[T] // by row; a cancelled job is not here
	done     []*job[T]       // back from the pool and not yet taken in
	out      int             // started and not taken in, cancelled ones too
	retries  int             // of running, those whose chunk failed before
	started  uint64
	reranked bool // some job's turn has changed
}

// tally is what the present tick has done.
type tally struct {
	loaded, evicted, handled int
	spent                    float64
}

func (s *Streamer[T]) hasBudget() bool {
	return s.tally.spent < float64(s.config.Budget) && s.tally.handled < chunksPerBudget*s.config.Budget
}

// fetcher reads chunks, and touches nothing that the tick changes.
type fetcher[T any] struct {
	source Source[T]
	store  Store
	codec  Codec[T]
}

func (s *Streamer[T]) fetcher() fetcher[T] {
	return fetcher[T]{s.config.Source, s.config.Store, s.config.Codec}
}

// fetch returns the saved chunk if there is one. A record that cannot be read
// fails the chunk: generating it instead would bury a player's work.
func (f fetcher[T]) fetch(ctx context.Context, c Coord) (data T, err error) {
	defer catchPanic(&err)
	if f.store != nil {
		saved, found, err := f.store.Load(ctx, c)
		if err != nil {
			return data, err
		}
		if found {
			return f.decode(saved)
		}
	}
	return f.source.Load(ctx, c)
}

func (f fetcher[T]) decode(saved []byte) (data T, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w: %w", ErrCorrupt, err)
		}
	}()
	defer catchPanic(&err)
	return f.codec.Decode(saved)
}

// catchPanic, when deferred, turns a panic in a user's code into an error.
func catchPanic(err *error) {
	switch r := recover().(type) {
	case nil:
	case error:
		*err = fmt.Errorf("panic: %w", r)
	default:
		*err = fmt.Errorf("panic: %v", r)
	}
}

// startLoads takes chunks from the queue while there is room for them.
func (s *Streamer[T]) startLoads() {
	if s.saveQueueFull() {
		return
	}
	for limit := len(s.blocked) + s.choreLimit(); len(s.blocked) < limit; {
		need := s.config.Budget - int(s.tally.spent)
		if s.loads.pool != nil {
			need = s.config.inFlightLimit() - s.loads.out
		} else if !s.hasBudget() {
			return
		}
		if need <= 0 {
			return
		}
		e, p, bit, ok := s.demand.peek(need)
		if !ok {
			return
		}
		class := p.classOf(bit)
		if !s.hasRoom(e.pos, class) {
			if s.slots.kind == lruSlots && class != ClassUrgent {
				return // no later chunk is more urgent
			}
			s.block(e.pos, p, bit)
		} else if !s.startLoad(e, p, bit, class) {
			return
		}
	}
}

// startLoad returns false if the chunk has to wait for the next tick's budget.
func (s *Streamer[T]) startLoad(e entry, p *demandPage, bit int, class Class) bool {
	var row int
	if p.known.Has(bit) {
		row = int(p.rows[bit])
	} else {
		row = s.addRow(p, bit, e.pos, class)
	}
	held := s.state(row) == Held
	if held && !s.hasBudget() {
		return false
	}
	p.taken.Set(bit)
	if s.slots.kind == modularSlots {
		if rival := s.slots.loading[s.slots.modular(e.pos)]; rival != 0 {
			s.cancelLoad(int(rival - 1))
		}
	}
	switch {
	case held:
		s.setState(row, Absent) // or a Flush from the sink could free the row on its way in
		s.takeIn(row, e.pos, p, bit, s.chunks.Payload()[row], nil)
	case s.loads.pool == nil:
		data, err := s.fetcher().fetch(s.ctx, e.pos)
		s.takeIn(row, e.pos, p, bit, data, err)
	default:
		s.submit(row, e)
	}
	return true
}

func (s *Streamer[T]) submit(row int, e entry) {
	l := &s.loads
	l.started++
	j := &job[T]{pos: e.pos, row: row, turn: e.turn(), order: l.started}
	j.ctx, j.cancel = context.WithCancel(s.ctx)
	l.running[row] = j
	l.out++
	if s.failures.byRow[row].attempts > 0 {
		l.retries++
	}
	if s.slots.kind == modularSlots {
		s.slots.loading[s.slots.modular(e.pos)] = int32(row) + 1
	}
	s.setState(row, InFlight)
	l.pool.submit(j)
}

// endJob parts a job from its row.
func (s *Streamer[T]) endJob(j *job[T]) {
	j.cancel()
	delete(s.loads.running, j.row)
	if s.failures.byRow[j.row].attempts > 0 {
		s.loads.retries--
	}
	if s.slots.kind == modularSlots {
		s.slots.loading[s.slots.modular(j.pos)] = 0
	}
}

func (s *Streamer[T]) cancelLoad(row int) {
	j := s.loads.running[row]
	s.endJob(j)
	p, bit := s.demand.locate(j.pos)
	s.removeRow(row, p, bit)
	s.unblock = true
}

// finishLoads takes in the workers' results, the most urgent first.
func (s *Streamer[T]) finishLoads() {
	l := &s.loads
	if l.out == 0 {
		return
	}
	l.done = l.pool.collect(l.done)
	l.out -= len(l.done)
	// A cancelled job's row may belong to another chunk by now.
	l.done = slices.DeleteFunc(l.done, func(j *job[T]) bool { return l.running[j.row] != j })
	slices.SortFunc(l.done, compareJobs)
	n := 0
	for ; n < len(l.done) && s.hasBudget(); n++ {
		j := l.done[n]
		s.endJob(j)
		p, bit := s.demand.locate(j.pos)
		s.takeIn(j.row, j.pos, p, bit, j.data, j.err)
	}
	l.done = slices.Delete(l.done, 0, n)
	l.out += len(l.done)
}

// takeIn handles the result of a load.
func (s *Streamer[T]) takeIn(row int, c Coord, p *demandPage, bit int, data T, err error) {
	s.tally.handled++
	if err != nil {
		s.fail(row, c, p, bit, err)
		return
	}
	if !s.makeRoom(c, s.class(row)) {
		s.unblock = true
		s.letGo(row, p, bit)
		return
	}
	s.failures.forget(row)
	slot := s.slots.take(c, row)
	s.chunks.Slot()[row], s.chunks.Payload()[row] = slot, data
	s.setState(row, Resident)
	p.resident.Set(bit)
	s.demand.alertWaiters(p)
	s.tally.loaded++
	s.tally.spent += s.cost(data)
	if s.config.Sink != nil {
		s.config.Sink.Put(int(slot), c, data)
	}
	s.setActivated(p, bit, p.active.Has(bit))
}

func (s *Streamer[T]) cost(data T) float64 {
	if s.config.Cost == nil {
		return 1
	}
	if cost := s.config.Cost(data); finite(cost) {
		return min(max(cost, 0), maxBudget)
	}
	return 1
}

func (s *Streamer[T]) stopLoads() {
	if s.loads.pool == nil {
		return
	}
	s.loads.pool.stop()
	for row := range s.loads.running {
		s.cancelLoad(row)
	}
	s.loads = loads[T]{}
}
