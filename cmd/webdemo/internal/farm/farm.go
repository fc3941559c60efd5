// Package farm has other workers generate a terrain's chunks, in batches, since a message between workers is slow.
package farm

import (
	"context"
	"runtime"
	"sync"

	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	batchSize = 128
	// A helper has a second batch waiting, so that it goes on while the engine is busy with a frame.
	batchesPerHelper = 2
)

// Helper passes a request to [Generator.Answer] in another worker.
type Helper interface {
	Call(ctx context.Context, request []byte) (reply []byte, err error)
}

// Farm is the source of a pyramid. What a helper fails to make, the farm makes itself.
type Farm struct {
	land   Land
	local  *terrain.World
	queues []chan order // one for each helper
	stop   context.CancelFunc
	done   sync.WaitGroup
}

// order is one chunk to make. Its reply is a record of [voxel.Codec], or nil if the helper has failed.
type order struct {
	key   lod.Key
	reply chan<- []byte
}

// New needs one helper or more. Close the farm after its pyramid.
func New[H Helper](land Land, helpers []H) *Farm {
	ctx, stop := context.WithCancel(context.Background())
	f := &Farm{land: land, local: land.World(), stop: stop}
	for _, h := range helpers {
		queue := make(chan order, batchSize)
		f.queues = append(f.queues, queue)
		for range batchesPerHelper {
			f.done.Go(func() { f.drive(ctx, h, queue) })
		}
	}
	return f
}

// Loads is how many loads at once keep every helper busy.
func (f *Farm) Loads() int { return len(f.queues) * batchesPerHelper * batchSize }

// LoadLevel implements [lod.Source].
func (f *Farm) LoadLevel(ctx context.Context, k lod.Key) (*voxel.Chunk, error) {
	// The chunks of a column share most of their work, so they go to one helper.
	queue := f.queues[(uint32(k.Pos.X)+3*uint32(k.Pos.Z))%uint32(len(f.queues))]
	reply := make(chan []byte, 1)
	select {
	case queue <- order{k, reply}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case record := <-reply:
		if record == nil {
			return f.local.LoadLevel(ctx, k)
		}
		return voxel.Codec{}.Decode(record)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close leaves the helpers running, for another farm.
func (f *Farm) Close() {
	f.stop()
	f.done.Wait()
}

func (f *Farm) drive(ctx context.Context, h Helper, queue <-chan order) {
	for {
		batch := gather(ctx, queue)
		if batch == nil {
			return
		}
		request := request{Land: f.land}
		for _, o := range batch {
			request.Keys[request.Count] = o.key
			request.Count++
		}
		reply, _ := h.Call(ctx, request.encode()) // without a reply every record is nil
		for _, o := range batch {
			var record []byte
			record, reply = cutRecord(reply)
			o.reply <- record
		}
	}
}

// gather waits for an order and returns it with those behind it, or nil once ctx is done.
func gather(ctx context.Context, queue <-chan order) (batch []order) {
	select {
	case first := <-queue:
		batch = append(batch, first)
	case <-ctx.Done():
		return nil
	}
	runtime.Gosched() // lets the other loads of this tick place their orders
	for len(batch) < batchSize {
		select {
		case next := <-queue:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}
