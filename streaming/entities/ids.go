package entities

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

// IDs are reserved in blocks, by raising a counter in the store before any is given out.
// The counter is the record of a chunk in which no entity can stand.
var counterChunk = streaming.Coord{X: math.MinInt32, Y: math.MinInt32, Z: math.MinInt32}

const (
	counterHeader = "SGI\x01"
	idBlock       = 1 << 22

	// reserveTimeout outlasts the default lease of a server that died while it held the counter.
	reserveTimeout = 30 * time.Second
	claimInterval  = 50 * time.Millisecond
)

// The counter is never below one block for each second since this time. So IDs do not come
// again after a prune or a restored backup has set it back, and stay below 2⁵³ for 68 years.
var idEpoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// claimer is a store that several servers share, such as a cluster.DB.
type claimer interface {
	Claim(context.Context, streaming.Coord) error
	Release(context.Context, streaming.Coord) error
}

type reservation struct {
	first uint64
	err   error
}

// ids gives out the present block, and reserves the next in the background.
type ids struct {
	store     streaming.Store
	next, end uint64
	coming    chan reservation // nil unless a reservation has started
	cancel    context.CancelFunc
	stopped   bool
	err       error
}

func newIDs(store streaming.Store) (ids, error) {
	if store == nil {
		return ids{next: 1, end: math.MaxUint64}, nil
	}
	first, err := reserve(context.Background(), store)
	return ids{store: store, next: first, end: first + idBlock}, err
}

// take returns 0 if the block is used up and the store fails.
func (x *ids) take() uint64 {
	if x.coming == nil && x.end-x.next <= idBlock/2 && !x.stopped {
		x.startReserving()
	}
	if x.next == x.end && !x.refill() {
		return 0
	}
	x.next++
	return x.next - 1
}

func (x *ids) startReserving() {
	ctx, cancel := context.WithCancel(context.Background())
	store, coming := x.store, make(chan reservation, 1)
	x.coming, x.cancel = coming, cancel
	go func() {
		defer cancel()
		first, err := reserve(ctx, store)
		coming <- reservation{first, err}
	}()
}

func (x *ids) refill() bool {
	if x.stopped {
		return false
	}
	r := <-x.coming
	if r.err != nil { // that may have been long ago
		r.first, r.err = reserve(context.Background(), x.store)
	}
	x.coming, x.err = nil, r.err
	if r.err == nil {
		x.next, x.end = r.first, r.first+idBlock
	}
	return r.err == nil
}

func (x *ids) stop(ctx context.Context) {
	x.stopped = true
	if x.coming == nil {
		return
	}
	x.cancel()
	select {
	case <-x.coming:
		x.coming = nil
	case <-ctx.Done():
	}
}

// reserve returns the first ID of a block that nobody has had.
func reserve(ctx context.Context, store streaming.Store) (first uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, reserveTimeout)
	defer cancel()
	if shared, ok := store.(claimer); ok {
		if err = claimCounter(ctx, shared); err == nil {
			// If this fails, the claim ends with the server's lease.
			defer func() { _ = shared.Release(ctx, counterChunk) }()
		}
	}
	if err == nil {
		first, err = raiseCounter(ctx, store)
	}
	if err != nil {
		return 0, fmt.Errorf("reserve IDs: %w", err)
	}
	return first, nil
}

// claimCounter waits for any other server that is reserving.
func claimCounter(ctx context.Context, store claimer) error {
	for {
		err := store.Claim(ctx, counterChunk)
		if err == nil || errors.Is(err, fs.ErrClosed) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(claimInterval):
		}
	}
}

func raiseCounter(ctx context.Context, store streaming.Store) (first uint64, err error) {
	data, found, err := store.Load(ctx, counterChunk)
	if err != nil {
		return 0, err
	}
	first = uint64(max(time.Since(idEpoch)/time.Second, 1)) * idBlock
	if found {
		stored, ok := bytes.CutPrefix(data, []byte(counterHeader))
		if !ok || len(stored) != 8 || binary.LittleEndian.Uint64(stored) > math.MaxInt64 {
			return 0, fmt.Errorf("%w: chunk %v does not hold a counter that this release reads", streaming.ErrCorrupt, counterChunk)
		}
		first = max(first, binary.LittleEndian.Uint64(stored))
	}
	data = binary.LittleEndian.AppendUint64([]byte(counterHeader), first+idBlock)
	return first, store.Save(ctx, []streaming.Record{{Pos: counterChunk, Data: data}})
}
