package link

import (
	"context"
	"iter"
	"sync"

	"github.com/chunkstream/chunkstream/streaming/internal/container"
)

// Inbox holds the messages that the game has not read.
type Inbox struct {
	mu       sync.Mutex
	messages container.FIFO[[]byte]
	bytes    int
	room     Signal
}

// Put adds a message.
func (b *Inbox) Put(message []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.messages.Push(message)
	b.bytes += len(message)
}

// Drain removes and yields the messages that had come when the loop began, so a flood cannot prolong it.
func (b *Inbox) Drain() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		count, _ := b.size()
		for range count {
			if message, ok := b.pop(); !ok || !yield(message) {
				return
			}
		}
	}
}

func (b *Inbox) size() (messages, bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.messages.Len(), b.bytes
}

func (b *Inbox) pop() (message []byte, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.messages.Len() == 0 {
		return nil, false
	}
	message = b.messages.Pop()
	b.bytes -= len(message)
	b.room.Raise()
	return message, true
}

// awaitRoom waits until the inbox is below both limits, or ctx ends.
func (b *Inbox) awaitRoom(ctx context.Context, mostMessages, mostBytes int) {
	for ctx.Err() == nil {
		if messages, bytes := b.size(); messages < mostMessages && bytes < mostBytes {
			return
		}
		select {
		case <-b.room:
		case <-ctx.Done():
		}
	}
}
