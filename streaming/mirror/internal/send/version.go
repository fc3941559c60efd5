package send

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/chunkstream/chunkstream/streaming/mirror/internal/delta"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/wire"
)

const (
	// So many versions, or bytes, may wait to be compressed.
	maxQueuedVersions = 4096
	maxQueuedBytes    = 16 << 20
	maxPackers        = 8
	// recordWeight is about what a chunk costs on the line beside its content.
	recordWeight = 12
)

// Version is one state of one chunk, shared by all who get it.
type Version struct {
	// weight is about what it costs on the line. It is a guess until the version is packed.
	weight atomic.Int32

	packed  sync.WaitGroup // digest and content may be read once this is done
	digest  wire.Digest
	content wire.Content

	mu   sync.Mutex
	last *difference // the one that was last asked for
}

type difference struct {
	from  wire.Digest
	steps []byte
}

// Broken stands for any chunk that could not be encoded. No content has its digest.
var Broken = new(Version)

// Packer digests and compresses versions on goroutines of its own.
type Packer struct {
	compressor wire.Compressor
	expander   wire.Expander
	queue      chan *Version
	queued     atomic.Int64 // bytes
	// The bytes of all versions so far, before and after, from which new ones' weights are guessed.
	before, after atomic.Int64
}

// NewPacker starts a packer on at most half of the cores.
func NewPacker(running *sync.WaitGroup) (*Packer, error) {
	goroutines := min(max(runtime.GOMAXPROCS(0)/2, 1), maxPackers)
	p := &Packer{queue: make(chan *Version, maxQueuedVersions)}
	var err error
	if p.compressor, err = wire.NewCompressor(goroutines); err != nil {
		return nil, err
	}
	if p.expander, err = wire.NewExpander(); err != nil {
		return nil, err
	}
	for range goroutines {
		running.Go(p.work)
	}
	return p, nil
}

// Full reports whether [Packer.Pack] must not be called for now.
func (p *Packer) Full() bool {
	return len(p.queue) == cap(p.queue) || p.queued.Load() >= maxQueuedBytes
}

// Pack returns a version with a copy of the encoded bytes. One goroutine calls it, and Close.
func (p *Packer) Pack(encoded []byte) *Version {
	v := &Version{content: wire.Plain(bytes.Clone(encoded))}
	share := float64(p.after.Load()+1) / float64(p.before.Load()+1)
	v.weight.Store(recordWeight + int32(share*float64(len(encoded))))
	v.packed.Add(1)
	p.queued.Add(int64(len(encoded)))
	p.queue <- v
	return v
}

// Close ends the goroutines, once they have packed what is queued.
func (p *Packer) Close() { close(p.queue) }

func (p *Packer) work() {
	for v := range p.queue {
		encoded := v.content.Body
		v.digest, v.content = wire.DigestOf(encoded), p.compressor.Compress(encoded)
		v.weight.Store(recordWeight + int32(len(v.content.Body)))
		p.before.Add(int64(len(encoded)))
		p.after.Add(int64(len(v.content.Body)))
		p.queued.Add(-int64(len(encoded)))
		v.packed.Done()
	}
}

// steps returns the difference between two packed versions. Players who keep up share it.
func (p *Packer) steps(from, to *Version) ([]byte, error) {
	to.mu.Lock()
	defer to.mu.Unlock()
	if to.last == nil || to.last.from != from.digest {
		old, err := p.expander.Expand(from.content)
		if err != nil {
			return nil, err
		}
		now, err := p.expander.Expand(to.content)
		if err != nil {
			return nil, err
		}
		to.last = &difference{from.digest, delta.Make(old, now)}
	}
	return to.last.steps, nil
}
