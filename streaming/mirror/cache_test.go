package mirror_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/mirror"
)

// cacheStore is a store whose records a test can reach.
type cacheStore struct {
	mu               sync.Mutex
	records, earlier map[streaming.Coord][]byte
	fault            func(context.Context) error // if set, is called first by Load and Save
}

func newCacheStore() *cacheStore { return &cacheStore{records: map[streaming.Coord][]byte{}} }

func (s *cacheStore) Load(ctx context.Context, c streaming.Coord) ([]byte, bool, error) {
	if s.fault != nil {
		return nil, false, s.fault(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	data, found := s.records[c]
	return bytes.Clone(data), found, nil
}

func (s *cacheStore) Save(ctx context.Context, batch []streaming.Record) error {
	if s.fault != nil {
		return s.fault(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range batch {
		s.records[r.Pos] = bytes.Clone(r.Data)
	}
	return nil
}

func (s *cacheStore) places() []streaming.Coord {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Keys(s.records), func(a, b streaming.Coord) int {
		return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y), cmp.Compare(a.Z, b.Z))
	})
}

func TestARestartWithACacheDownloadsOnlyWhatHasChanged(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, heavyLand, mirror.Config[[]byte]{})
		g := r.join(at(0, 4), withCache(newCacheStore()))
		join := g.cost(func() {})
		if again := g.cost(g.restart); again > join/200 {
			t.Errorf("a restart took %d bytes, and the join %d", again, join)
		}
		g.cost(func() { r.edit(streaming.Coord{X: 1}, flipMiddle) })
		if again := g.cost(g.restart); again > join/200 {
			t.Errorf("a restart after an edit that the client had took %d bytes", again)
		}
		missed := g.cost(func() {
			g.stop()
			r.edit(streaming.Coord{X: 1}, flipMiddle)
			g.start()
			g.connect()
		})
		if most := max(s.levels, 1)*(2000+1700) + join/200; missed > most {
			t.Errorf("a restart after an edit that the client missed took %d bytes; want %d at most", missed, most)
		}
	})
}

// lateStore holds back its next Load once it is armed, whatever becomes of the context.
type lateStore struct {
	*cacheStore
	armed   atomic.Bool
	release chan struct{}
}

func (s *lateStore) Load(ctx context.Context, c streaming.Coord) ([]byte, bool, error) {
	data, found, err := s.cacheStore.Load(ctx, c)
	if s.armed.Swap(false) {
		<-s.release
	}
	return data, found, err
}

func TestACachesLateAnswerToAnEarlierConnectionBringsBackNoOldChunk(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{})
		cache := &lateStore{cacheStore: newCacheStore(), release: make(chan struct{})}
		g := r.join(at(0, 1), withCache(cache))
		r.settle()
		g.stop()
		cache.armed.Store(true)
		g.start()
		g.connect()
		r.until("the client waits for its cache", func() bool { return !cache.armed.Load() })

		r.edit(streaming.Coord{}, flipMiddle)
		g.connect()
		r.run(time.Second)
		close(cache.release)
		r.run(time.Second)
		r.settle()
	})
}

func TestTheCacheIsWrittenWhileTheClientRuns(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r, cache := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{}), newCacheStore()
		r.join(at(0, 2), withCache(cache))
		r.run(3 * time.Second)
		if n := len(cache.places()); n != 25 {
			t.Errorf("the cache has %d chunks of 25", n)
		}
	})
}

func TestACacheThatFailsPanicsOrHangsOnlyCostsDownloads(t *testing.T) {
	for words, fault := range map[string]func(context.Context) error{
		"disk is full": func(context.Context) error { return errors.New("the disk is full") },
		"panic":        func(context.Context) error { panic("no") },
		"canceled": func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		},
	} {
		inBubble(t, func(t *testing.T) {
			r := newRig(t, shape{flatGrid, 0}, mixedLand, mirror.Config[[]byte]{})
			g := r.join(at(0, 10), withCache(&cacheStore{fault: fault}))
			r.tick()
			check(t, g.player.Send([]byte("hello")))
			r.tick()
			if len(slices.Collect(g.client.Messages())) != 1 {
				t.Errorf("%s: a message waited for the cache", words)
			}
			if took := r.settle(); took > 6*time.Second {
				t.Errorf("%s: the join took %v", words, took)
			}
			wantError(t, g.client.Close(), nil, words)
		})
	}
}

func TestTheCacheHealsItsOwnRecordsAndOverwritesNoOthers(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r, cache := newRig(t, shape{flatGrid, 0}, heavyLand, mirror.Config[[]byte]{}), newCacheStore()
		g := r.join(at(0, 1), withCache(cache))
		r.settle()
		g.stop()
		places, want := cache.places(), maps.Clone(cache.records)
		want[places[0]] = []byte("a castle that a player built")
		cache.records[places[0]] = want[places[0]]
		cache.records[places[1]] = want[places[1]][:100]
		cache.records[places[2]] = []byte("CMIR\x02" + strings.Repeat("later", 9))
		g.start()
		g.connect()
		r.settle()
		g.stop()
		if !maps.EqualFunc(cache.records, want, bytes.Equal) {
			t.Error("the records are not as they should be")
		}
	})
}
