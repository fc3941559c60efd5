package cluster_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

type source = streaming.SourceFunc[string]

var describe streaming.Source[string] = source(func(_ context.Context, c streaming.Coord) (string, error) { return c.String(), nil })

func (r *rig) serve(conn *nats.Conn, workers int, s streaming.Source[string]) *cluster.Generator {
	g, err := cluster.Serve(conn, "w", worldID, s, text{}, workers)
	r.ok(err)
	r.Cleanup(g.Close)
	return g
}

func (r *rig) remote(id string) streaming.Source[string] {
	s, err := cluster.Remote(r.connect(), "w", id, text{})
	r.ok(err)
	return s
}

func TestGeneratorsShareTheWorkWithinTheirWorkers(t *testing.T) {
	r := newRig(t)
	var made, running [2]atomic.Int32
	for i := range made {
		r.serve(r.connect(), 2, source(func(ctx context.Context, c streaming.Coord) (string, error) {
			defer running[i].Add(-1)
			if made[i].Add(1); running[i].Add(1) > 2 {
				return "", errors.New("too many at once")
			}
			time.Sleep(time.Millisecond)
			return describe.Load(ctx, c)
		}))
	}
	remote := r.remote(worldID)
	var all sync.WaitGroup
	for i := range int32(64) {
		all.Go(func() {
			c := streaming.Coord{X: -i, Y: i << 25, Z: 7}
			if got, err := remote.Load(r.ctx, c); err != nil || got != c.String() {
				t.Errorf("chunk %v is %q, error %v", c, got, err)
			}
		})
	}
	if all.Wait(); made[0].Load() == 0 || made[1].Load() == 0 {
		t.Errorf("the generators made %d and %d", made[0].Load(), made[1].Load())
	}
}

func TestAGeneratorThatIsStuckHoardsNoRequests(t *testing.T) {
	r := newRig(t)
	s, _, _ := stuck()
	slow := r.serve(r.connect(), 1, s)
	r.serve(r.connect(), 1, describe)
	const loads, places = 64, 3
	remote, done := r.remote(worldID), make(chan error)
	for range loads {
		go func() {
			_, err := remote.Load(r.ctx, here)
			done <- err
		}()
	}
	for i := range loads {
		if i == loads-places {
			slow.Close()
		}
		r.ok(<-done)
	}
}

func TestAGeneratorsFailureFailsOneChunk(t *testing.T) {
	r := newRig(t, smallMessages)
	large, quits := string(noise(1, 50_000)), streaming.Coord{Z: 99}
	g := r.serve(r.connect(), 1, source(func(_ context.Context, c streaming.Coord) (string, error) {
		switch c {
		case there:
			return "", errors.New("no rock here")
		case nextDoor:
			panic("a bug")
		case quits:
			runtime.Goexit()
		}
		return large, nil
	}))
	remote := r.remote(worldID)
	_, err := remote.Load(r.ctx, there)
	r.fails(err, nil, "(-1, 0, 0)", "no rock here")
	_, err = remote.Load(r.ctx, nextDoor)
	r.fails(err, nil, "a bug", "remote_test.go")
	_, err = remote.Load(r.ctx, quits)
	r.fails(err, nil, "runtime.Goexit", "remote_test.go")
	if got, err := remote.Load(r.ctx, here); err != nil || got != large {
		t.Errorf("a chunk larger than a message came as %d bytes, error %v", len(got), err)
	}

	_, err = r.remote("meadow 2").Load(r.ctx, here)
	r.fails(err, cluster.ErrNoGenerator, "meadow 2")
	g.Close()
	natstest.Until(t, func() error {
		_, err := remote.Load(r.ctx, here)
		return unless(errors.Is(err, cluster.ErrNoGenerator), "after Close: %v", err)
	})
}

// stuck is a source that runs until it is cancelled.
func stuck() (_ source, started, ended chan bool) {
	started, ended = make(chan bool, 8), make(chan bool, 8)
	return func(ctx context.Context, _ streaming.Coord) (string, error) {
		started <- true
		<-ctx.Done()
		ended <- true
		return "", ctx.Err()
	}, started, ended
}

func TestCancellingALoadFreesItsGenerator(t *testing.T) {
	r := newRig(t)
	s, started, ended := stuck()
	r.serve(r.connect(), 1, s)
	ctx, cancel := context.WithCancel(r.ctx)
	go func() { <-started; cancel() }()
	_, err := r.remote(worldID).Load(ctx, here)
	r.fails(err, context.Canceled)
	natstest.Until(t, func() error { return unless(len(ended) > 0, "the generator goes on") })
}

func TestALoadOutlivesItsGeneratorAndWaitsForASlowOne(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for real timeouts")
	}
	r := newRig(t)
	s, started, _ := stuck()
	doomed, remote := r.connect(), r.remote(worldID)
	r.serve(doomed, 1, s)
	done := make(chan error)
	go func() {
		_, err := remote.Load(r.ctx, here)
		done <- err
	}()
	<-started
	r.serve(r.connect(), 3, source(func(ctx context.Context, c streaming.Coord) (string, error) {
		time.Sleep(5 * time.Second) // longer than a generator may be silent
		return describe.Load(ctx, c)
	}))
	doomed.Close()
	r.ok(<-done)
}
