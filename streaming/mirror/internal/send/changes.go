package send

import (
	"sync"

	"github.com/chunkstream/chunkstream/streaming/lod"
)

// change is a delivery from an outbox. Its version is nil if the chunk has left.
type change struct {
	key     lod.Key
	version *Version
	weight  int
}

// changes is a list in blocks that all players share. So a join makes no garbage on
// the tick's goroutine, and a player at rest keeps no storage.
type changes []*block

type block struct {
	used    int
	changes [64]change
}

var blocks = sync.Pool{New: func() any { return new(block) }}

func (list *changes) add(c change) {
	if n := len(*list); n == 0 || (*list)[n-1].full() {
		*list = append(*list, blocks.Get().(*block))
	}
	b := (*list)[len(*list)-1]
	b.changes[b.used] = c
	b.used++
}

func (b *block) full() bool { return b.used == len(b.changes) }

// drain visits each change in order. The list must not be used afterwards.
func (list changes) drain(visit func(change)) {
	for _, b := range list {
		for _, c := range b.changes[:b.used] {
			visit(c)
		}
		*b = block{}
		blocks.Put(b)
	}
}
