package cluster_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/internal/bench"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

const (
	benchBatch = 256
	benchBytes = 2048
)

func eachTopology(b *testing.B, run func(*testing.B, *rig)) {
	for _, nodes := range []int{1, 3} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) { run(b, &rig{b, natstest.Context(b), natstest.Start(b, nodes)}) })
	}
}

// benchRecords returns a batch of noise that lies across four areas, which db claims.
func (r *rig) benchRecords(db *cluster.DB) (batch []streaming.Record) {
	for c := range (streaming.Box{Min: streaming.Coord{X: -8, Z: -8}, Max: streaming.Coord{X: 7, Z: 7}}).All() {
		r.claim(db, c)
		batch = append(batch, streaming.Record{Pos: c, Data: noise(byte(len(batch)), benchBytes)})
	}
	return batch
}

// The baseline is one acknowledged publish for each chunk, with no fence, to a
// stream that is set up as the world's is and that nobody follows.
func BenchmarkClusterSave(b *testing.B) {
	eachTopology(b, func(b *testing.B, r *rig) {
		db := r.open()
		batch := r.benchRecords(db)
		js, stream := r.raw()
		config := stream.CachedInfo().Config
		_, err := js.CreateStream(r.ctx, jetstream.StreamConfig{
			Name: "plain", Subjects: []string{"plain.>"}, Replicas: config.Replicas, MaxMsgsPerSubject: 1, Discard: config.Discard,
		})
		r.ok(err)
		var plain, batched stopwatch
		bench.Compare(b, plain.time(func() {
			for _, record := range batch {
				_, err := js.Publish(r.ctx, fmt.Sprintf("plain.%d.%d", record.Pos.X, record.Pos.Z), record.Data)
				r.ok(err)
			}
		}), batched.time(func() { r.ok(db.Save(r.ctx, batch)) }))
		b.ReportMetric(plain.perSecond(benchBatch), "baseline-chunks/s")
		b.ReportMetric(batched.perSecond(benchBatch), "chunks/s")
	})
}

// These rates have no baseline. docs/cluster.md plans with them.
func BenchmarkClusterRates(b *testing.B) {
	eachTopology(b, func(b *testing.B, r *rig) {
		db := r.open()
		batch := r.benchRecords(db)
		r.ok(db.Save(r.ctx, batch))
		var loads, misses, batched, single, claims, heard stopwatch
		load := func(y int32) func() {
			return func() {
				inParallel(16, benchBatch, func(i int) {
					c := batch[i].Pos
					c.Y = y
					if _, found, err := db.Load(r.ctx, c); err != nil || found != (y == 0) {
						b.Error(found, err)
					}
				})
			}
		}
		unexplored := slices.Collect(streaming.Box{Min: streaming.Coord{Y: -9}, Max: streaming.Coord{X: 16, Y: -9}}.All())
		r.lacks(db, unexplored[0])
		for i := range int32(15) {
			loads.time(load(0))()
			misses.time(load(1))()
			batched.time(func() {
				inParallel(16, benchBatch, func(int) {
					if lacks := make([]bool, len(unexplored)); db.Lacks(r.ctx, unexplored, lacks) != nil || !lacks[0] {
						b.Error("unexplored land is not lacking")
					}
				})
			})()
			single.time(func() { r.ok(db.Save(r.ctx, batch[:1])) })()
			claims.time(func() { r.ok(db.Claim(r.ctx, streaming.Coord{Y: 16 * (i + 1)})) })()
		}
		const listeners = 32
		var others []*cluster.DB
		for range listeners {
			others = append(others, r.open())
		}
		for range 15 {
			heard.time(func() {
				r.ok(db.Save(r.ctx, batch))
				for _, other := range others {
					for missing := len(batch); missing > 0; {
						for range other.Changed() {
							missing--
						}
						if r.ok(r.ctx.Err()); missing > 0 {
							time.Sleep(100 * time.Microsecond)
						}
					}
				}
			})()
		}
		b.ReportMetric(loads.perSecond(benchBatch), "loads/s")
		b.ReportMetric(misses.perSecond(benchBatch), "misses/s")
		b.ReportMetric(batched.perSecond(benchBatch), "batches/s")
		b.ReportMetric(single.perSecond(1), "lone-saves/s")
		b.ReportMetric(claims.perSecond(1), "claims/s")
		b.ReportMetric(heard.perSecond(benchBatch*(listeners+1)), "news/s")
	})
}

// What a node needs for a world of 100,000 chunks that it has just been restarted on.
func BenchmarkClusterColdWorld(b *testing.B) {
	const chunks = 400 * benchBatch
	r := &rig{b, natstest.Context(b), natstest.Plan(b, 1)}
	node, err := r.nodes[0].Start()
	r.ok(err)
	db := r.open(cluster.WithAreaSize(streaming.Coord{}))
	batch := r.benchRecords(db)
	for y := range int32(chunks / benchBatch) {
		for i := range batch {
			batch[i].Pos.Y = y
		}
		r.ok(db.Save(r.ctx, batch))
	}
	r.ok(db.Close())
	node.Shutdown()
	node.WaitForShutdown()
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	restarted, err := r.nodes[0].Start()
	r.ok(err)
	defer restarted.Shutdown()
	b.ReportMetric((heap()-before)/chunks, "heap-B/chunk")
	runtime.KeepAlive(node)
	db = r.open()
	var cold stopwatch
	for y := int32(0); y < chunks/benchBatch; y += 20 { // too far apart to share a block of the stream's files
		cold.time(func() {
			if _, found, err := db.Load(r.ctx, streaming.Coord{Y: y}); !found {
				b.Error("not found", err)
			}
		})()
	}
	b.ReportMetric(cold.perSecond(1), "cold-loads/s")
}

// Each generator is a process with one worker, and sleeps 5 ms for a chunk.
func BenchmarkClusterGenerate(b *testing.B) {
	r := &rig{b, natstest.Context(b), natstest.Start(b, 1)}
	const chunks, inFlight = 256, 32
	generateOn := func(processes int) func() {
		id := fmt.Sprint(processes)
		for range processes {
			r.startGenerator(id)
		}
		remote := r.remote(id)
		return func() {
			inParallel(inFlight, chunks, func(i int) {
				if chunk, err := remote.Load(r.ctx, streaming.Coord{X: int32(i)}); err != nil || len(chunk) != benchBytes {
					b.Error(len(chunk), err)
				}
			})
		}
	}
	bench.Compare(b, generateOn(1), generateOn(4))
}

const generatorVariable = "CLUSTER_BENCH_GENERATOR"

func (r *rig) startGenerator(id string) {
	cmd := exec.Command(os.Args[0], natstest.URL(r.nodes...), id)
	cmd.Env, cmd.Stderr = append(os.Environ(), generatorVariable+"=1"), os.Stderr
	in, err := cmd.StdinPipe()
	r.ok(err)
	out, err := cmd.StdoutPipe()
	r.ok(err)
	r.ok(cmd.Start())
	r.Cleanup(func() {
		in.Close()
		r.ok(cmd.Wait())
	})
	_, err = bufio.NewReader(out).ReadString('\n')
	r.ok(err)
}

func TestMain(m *testing.M) {
	if os.Getenv(generatorVariable) == "" {
		os.Exit(m.Run())
	}
	conn, err := natstest.Dial(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	chunk := string(noise(1, benchBytes))
	_, err = cluster.Serve(conn, "w", os.Args[2], source(func(context.Context, streaming.Coord) (string, error) {
		time.Sleep(5 * time.Millisecond)
		return chunk, nil
	}), text{}, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func inParallel(goroutines, jobs int, do func(i int)) {
	var next atomic.Int64
	var all sync.WaitGroup
	for range goroutines {
		all.Go(func() {
			for i := int(next.Add(1)); i <= jobs; i = int(next.Add(1)) {
				do(i - 1)
			}
		})
	}
	all.Wait()
}

// stopwatch holds the seconds of each call that it timed.
type stopwatch []float64

func (s *stopwatch) time(f func()) func() {
	return func() {
		start := time.Now()
		f()
		*s = append(*s, time.Since(start).Seconds())
	}
}

func (s *stopwatch) perSecond(units int) float64 { return float64(units) / bench.Median(*s) }
