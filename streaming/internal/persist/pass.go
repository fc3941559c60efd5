package persist

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/chunkstream/chunkstream/streaming/internal/guard"
)

const (
	// slowFailure is how long a failed save takes for it to count as a time-out.
	slowFailure = 500 * time.Millisecond
	// patience is how long a pass goes on while the store takes nothing.
	patience = 2 * time.Second
	// mostSystemErrors is how many system errors in a row may still be one bad record's
	// fault. Halving a full batch down to that record gives fewer.
	mostSystemErrors = 10
)

// pass offers the store, once, what the saver had when the pass began.
//
// When a batch fails, the pass must tell an outage from a refusal. In an outage
// the store takes nothing, so further calls only waste time-outs. After a refusal
// the batch is halved again and again, until the records at fault stand alone.
type pass struct {
	saver          *saver
	ctx            context.Context
	ready, refused int // chains yet to offer
	retry          bool
	wary           bool // calls have been hanging, so begin with one segment

	outage error
	works  bool // the store has taken something

	// Since the last success: how many failures were time-outs, how many were system
	// errors, and when the first that was not a refusal began.
	slow, system int
	since        time.Time
}

func (p *pass) run() {
	s := p.saver
	for p.ready > 0 && p.outage == nil && p.ctx.Err() == nil {
		most := MaxGroup
		if p.wary && !p.works {
			most = 1
		}
		batch := s.take(&s.chains.ready, most)
		if len(batch) == 0 {
			break
		}
		p.ready -= len(batch)
		p.write(batch)
	}
	// Refused records go last, one at a time. Each success doubles the next batch.
	for most := 1; p.refused > 0 && p.outage == nil && !p.hopeless(); {
		batch := s.take(&s.chains.refused, min(most, p.refused))
		if len(batch) == 0 {
			break
		}
		p.refused -= len(batch)
		if err := p.try(batch); err != nil {
			p.split(batch, err)
			most = 1
		} else {
			most = min(2*most, MaxGroup)
		}
	}
}

// write saves a batch that has not been refused before.
func (p *pass) write(batch []*segment) {
	err := p.try(batch)
	if err == nil {
		return
	}
	// An error that the store did not explain may be about one record or about the
	// store. An empty batch has no record, so its fate says which.
	unexplained := !p.saver.refusal(err) && p.slow == 0 && p.system == 0
	if p.saver.refusal(err) || unexplained && p.call(nil) == nil || len(batch) == 1 && p.works && p.slow == 0 {
		p.split(batch, err)
		return
	}
	// It looks like an outage. Make sure with single segments: a batch may have been too large.
	singles := 1
	if !unexplained && p.slow == 0 {
		singles = 2
	}
	for ; singles > 0 && len(batch) > 1 && p.ctx.Err() == nil; singles-- {
		if p.try(batch[:1]) == nil {
			p.retryHalves(batch[1:])
			return
		}
		batch = slices.Concat(batch[1:], batch[:1]) // so that another goes first next time
	}
	p.outage = err
	p.saver.putBack(batch, nil)
}

// split deals with a batch that failed because of something in it.
func (p *pass) split(batch []*segment, err error) {
	switch {
	case len(batch) == 1 && p.ctx.Err() == nil:
		p.saver.putBack(batch, err)
	case p.hopeless():
		p.outage = err
		p.saver.putBack(batch, nil)
	default:
		p.retryHalves(batch)
	}
}

func (p *pass) retryHalves(batch []*segment) {
	for half := range slices.Chunk(batch, (len(batch)+1)/2) {
		if p.outage != nil {
			p.saver.putBack(half, nil)
		} else if err := p.try(half); err != nil {
			p.split(half, err)
		}
	}
}

// hopeless reports whether so much has failed in a row that the store itself must be at fault.
func (p *pass) hopeless() bool {
	return p.ctx.Err() != nil || p.slow >= 2 || p.system > mostSystemErrors || !p.since.IsZero() && time.Since(p.since) > patience
}

// try offers a batch once, and notes what the answer says of the store.
func (p *pass) try(batch []*segment) error {
	var records []Record
	for _, g := range batch {
		for _, r := range g.records {
			records = append(records, Record{r.chunk.key, r.data})
		}
	}
	start := time.Now()
	err := p.call(records)
	if err == nil {
		p.works, p.slow, p.system, p.since = true, 0, 0, time.Time{}
		p.saver.finish(batch)
		return nil
	}
	if !p.saver.refusal(err) {
		if p.since.IsZero() {
			p.since = start
		}
		// Errors of the system, of the network and of deadlines all have this method.
		system, isSystem := errors.AsType[interface {
			error
			Timeout() bool
		}](err)
		switch {
		case time.Since(start) >= slowFailure || p.ctx.Err() != nil || isSystem && system.Timeout():
			p.slow++
		case isSystem || errors.Is(err, fs.ErrClosed):
			p.system++
		}
	}
	return fmt.Errorf("save: %w", err)
}

func (p *pass) call(records []Record) error {
	return guard.Apart(func() error { return p.saver.save(p.ctx, records) })
}
