package contract

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

var (
	errSource = errors.New("the source is down")
	errDisk   = errors.New("no space left on device")
	errVeto   = errors.New("that land is somebody else's")
)

// plot is a chunk's content. A copy never changes with the original.
type plot struct {
	key key
	// n is the source's number for the chunk, plus one for each edit.
	n int
	// below has the n of each chunk of level 0 that was folded in, unless that is 0.
	below map[coord]int
}

// mark returns the n of a chunk of level 0, as this chunk shows it.
func (p plot) mark(c coord) int {
	if p.key.Level == 0 {
		return p.n
	}
	return p.below[c]
}

func (p plot) equals(o plot) bool {
	return p.key == o.key && p.n == o.n && maps.Equal(p.below, o.below)
}

func fold(parent *plot, child plot, k key) {
	if child.key != k || parent.key != k.Parent() {
		panic(fmt.Sprintf("%v, given as %v, is folded into %v", child.key, k, parent.key))
	}
	below := map[coord]int{}
	for c, n := range parent.below {
		if (key{Pos: c}).Ancestor(k.Level) != k {
			below[c] = n
		}
	}
	maps.Copy(below, child.below)
	if k.Level == 0 && child.n != 0 {
		below[k.Pos] = child.n
	}
	parent.below = below
}

// hook is a function that a test sets while other goroutines may be calling it.
type hook[T any] struct {
	f atomic.Pointer[func(context.Context, T) error]
}

func (h *hook[T]) set(f func(context.Context, T) error) { h.f.Store(&f) }

func (h *hook[T]) call(ctx context.Context, arg T) error {
	if f := h.f.Load(); f != nil && *f != nil {
		return (*f)(ctx, arg)
	}
	return nil
}

// always returns a hook's function that fails with err.
func always[T any](err error) func(context.Context, T) error {
	return func(context.Context, T) error { return err }
}

// takes returns a hook's function that takes so long, unless it is cancelled.
func takes[T any](d time.Duration) func(context.Context, T) error {
	return func(ctx context.Context, _ T) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// forever is longer than any test.
const forever = 1000 * time.Hour

// only limits a hook's function to one argument.
func only[T comparable](which T, f func(context.Context, T) error) func(context.Context, T) error {
	return func(ctx context.Context, arg T) error {
		if arg != which {
			return nil
		}
		return f(ctx, arg)
	}
}

// gate holds up the calls of a hook until it is opened.
type gate chan struct{}

func waitsAt[T any](g gate) func(context.Context, T) error {
	return func(ctx context.Context, _ T) error {
		select {
		case <-g:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// source serves a streamer or a pyramid, and records its calls.
type source struct {
	during hook[key] // runs after the content has been chosen

	mu      sync.Mutex
	numbers map[key]int
	asked   []key
	running int
}

func (s *source) Load(ctx context.Context, c coord) (plot, error) {
	return s.LoadLevel(ctx, key{Pos: c})
}

func (s *source) LoadLevel(ctx context.Context, k key) (plot, error) {
	s.mu.Lock()
	p := plot{key: k, n: s.numbers[k]}
	s.asked = append(s.asked, k)
	s.running++
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.running--
	}()
	return p, s.during.call(ctx, k)
}

// change gives a chunk new content, and returns its number.
func (s *source) change(k key) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.numbers[k]++
	return s.numbers[k]
}

// calls returns the chunks that were asked for since it was last called.
func (s *source) calls() []key {
	s.mu.Lock()
	defer s.mu.Unlock()
	asked := s.asked
	s.asked = nil
	return asked
}

func (s *source) busy() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running
}

// codec reuses its buffer, as a codec may.
type codec struct {
	encoding func(plot) error
	buf      []byte
}

func (c *codec) Encode(p plot) ([]byte, error) {
	if c.encoding != nil {
		if err := c.encoding(p); err != nil {
			return nil, err
		}
	}
	numbers := []int32{int32(p.key.Level), p.key.Pos.X, p.key.Pos.Z, int32(p.n)}
	for pos, n := range p.below {
		numbers = append(numbers, pos.X, pos.Z, int32(n))
	}
	c.buf = must(binary.Append(c.buf[:0], binary.BigEndian, numbers))
	return c.buf, nil
}

func (*codec) Decode(data []byte) (plot, error) {
	numbers := make([]int32, max(len(data)/4, 4))
	_, err := binary.Decode(data, binary.BigEndian, numbers)
	p := plot{key{Level: uint8(numbers[0]), Pos: at(numbers[1], numbers[2])}, int(numbers[3]), map[coord]int{}}
	for mark := range slices.Chunk(numbers[4:], 3) {
		p.below[at(mark[0], mark[1])] = int(mark[2])
	}
	return p, err
}

func record(c coord, n int) []streaming.Record {
	return []streaming.Record{{Pos: c, Data: must(new(codec).Encode(plot{key: key{Pos: c}, n: n}))}}
}

// disk is a store with hooks. It has no index.
type disk struct {
	loading hook[coord]   // runs after the record has been read
	saving  hook[[]coord] // runs before the records are written
	loads   atomic.Int64

	records store.Memory
	deleted sync.Map // of coord
}

func (d *disk) read(c coord) ([]byte, bool) {
	if _, gone := d.deleted.Load(c); gone {
		return nil, false
	}
	data, found, _ := d.records.Load(context.Background(), c) // only the context can fail it
	return data, found
}

func (d *disk) write(batch []streaming.Record) {
	_ = d.records.Save(context.Background(), batch) // only the context can fail it
	for _, r := range batch {
		d.deleted.Delete(r.Pos)
	}
}

func (d *disk) Load(ctx context.Context, c coord) ([]byte, bool, error) {
	d.loads.Add(1)
	data, found := d.read(c)
	return data, found, d.loading.call(ctx, c)
}

func (d *disk) Save(ctx context.Context, batch []streaming.Record) error {
	var chunks []coord
	for _, r := range batch {
		chunks = append(chunks, r.Pos)
	}
	if err := d.saving.call(ctx, chunks); err != nil {
		return err
	}
	d.write(batch)
	return nil
}

func (d *disk) List(ctx context.Context) iter.Seq2[coord, error] {
	return func(yield func(coord, error) bool) {
		for c, err := range d.records.List(ctx) {
			if _, gone := d.deleted.Load(c); !gone && !yield(c, err) {
				return
			}
		}
	}
}

// put saves a chunk as another server would.
func (d *disk) put(c coord, n int) { d.write(record(c, n)) }

// mark returns the n of a saved chunk, or -1 if there is none.
func (d *disk) mark(c coord) int {
	data, found := d.read(c)
	if !found {
		return -1
	}
	return must(new(codec).Decode(data)).n
}

// indexedDisk says what it lacks.
type indexedDisk struct {
	*disk
	answering hook[[]bool] // runs after the answer has been filled in
	questions atomic.Int64
}

func (d *indexedDisk) Indexes(s streaming.Store) bool { return s == streaming.Store(d) }

func (d *indexedDisk) Lacks(ctx context.Context, chunks []coord, lacks []bool) error {
	d.questions.Add(1)
	for i, c := range chunks {
		_, found := d.read(c)
		lacks[i] = !found
	}
	return d.answering.call(ctx, lacks)
}

// sink keeps what it is told, and reports a call that is out of turn.
type sink struct {
	fail  func(format string, args ...any)
	told  func(call string, k key) // if set, it runs after each call
	slots map[int]key
	plots map[key]plot
	puts  int
}

func (s *sink) Put(slot int, c coord, p plot) { s.PutLevel(slot, key{Pos: c}, p) }
func (s *sink) Drop(slot int, c coord)        { s.DropLevel(slot, key{Pos: c}) }
func (s *sink) Show(slot int, k key)          { s.heard("Show", slot, k, s.holds(slot, k)) }
func (s *sink) Hide(slot int, k key)          { s.heard("Hide", slot, k, s.holds(slot, k)) }

func (s *sink) PutLevel(slot int, k key, p plot) {
	_, taken := s.slots[slot]
	_, resident := s.plots[k]
	inTurn := p.key == k && (s.holds(slot, k) || !taken && !resident)
	s.slots[slot], s.plots[k] = k, p
	s.puts++
	s.heard("Put", slot, k, inTurn)
}

func (s *sink) DropLevel(slot int, k key) {
	inTurn := s.holds(slot, k)
	delete(s.slots, slot)
	delete(s.plots, k)
	s.heard("Drop", slot, k, inTurn)
}

func (s *sink) holds(slot int, k key) bool {
	holder, taken := s.slots[slot]
	return taken && holder == k
}

func (s *sink) heard(call string, slot int, k key, inTurn bool) {
	if !inTurn {
		s.fail("the sink got %s(%d, %v) out of turn", call, slot, k)
	}
	if s.told != nil {
		s.told(call, k)
	}
}
