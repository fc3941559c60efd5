package cluster_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

// keepSaving saves batch(1), batch(2) and so on as fast as it can, until stop is called.
func (r *rig) keepSaving(db *cluster.DB, batch func(n int) []streaming.Record) (stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	var saving sync.WaitGroup
	saving.Go(func() {
		for n := 1; ctx.Err() == nil; n++ {
			if err := db.Save(r.ctx, batch(n)); err != nil {
				r.Error(err)
				return
			}
		}
	})
	return func() {
		cancel()
		saving.Wait()
	}
}

// square fills a square of columns with so many chunks.
func (r *rig) square(db *cluster.DB, chunks int) {
	r.claim(db, here)
	var batch []streaming.Record
	for i := range chunks {
		batch = append(batch, streaming.Record{Pos: streaming.Coord{X: int32(i % 1000), Z: int32(i / 1000)}, Data: []byte("0")})
		if len(batch) == 999 || i == chunks-1 {
			r.ok(db.Save(r.ctx, batch))
			batch = batch[:0]
		}
	}
}

// BenchmarkClusterList does this with 110,000 chunks.
func TestListEndsOnABusyWorldWithFewRequestsAndNoBatchTorn(t *testing.T) {
	const chunks = 4000
	r := newRig(t)
	writer := r.open(oneArea)
	r.square(writer, chunks)
	r.ok(writer.Close())
	writer = r.open()
	r.claim(writer, here)
	defer r.keepSaving(writer, func(n int) []streaming.Record {
		return records("new", streaming.Coord{X: int32(n), Y: 1}, streaming.Coord{X: int32(n), Y: 100})
	})()
	conn := r.connect()
	reader := r.openOn(conn, "w")
	for range 5 {
		before, layers := conn.Stats().OutMsgs, map[int32]int{}
		for c, err := range reader.List(r.ctx) {
			r.ok(err)
			layers[c.Y]++
		}
		if sent := conn.Stats().OutMsgs - before; layers[0] != chunks || layers[1] != layers[100] || sent > chunks/10 {
			t.Fatalf("List gave %v, in %d requests", layers, sent)
		}
	}
}

func TestRecordsEndAtOneMomentOnAWorldThatIsSavedFasterThanItIsRead(t *testing.T) {
	const chunks = 40
	r := newRig(t)
	writer, reader := r.open(oneArea), r.open()
	r.square(writer, chunks)
	// Save n writes n to all of the first chunks, and adds one more.
	saved := make(chan struct{})
	defer r.keepSaving(writer, func(n int) []streaming.Record {
		select {
		case saved <- struct{}{}:
		default:
		}
		all := slices.Collect(streaming.Box{Max: streaming.Coord{X: chunks/2 - 1}}.All())
		return records(fmt.Sprint(n), append(all, streaming.Coord{Y: int32(n)})...)
	})()
	got := map[streaming.Coord]string{}
	for record, err := range reader.Records(r.ctx) {
		r.ok(err)
		got[record.Pos] = string(record.Data)
		<-saved // a whole batch is saved for each record that is read
	}
	n, _ := strconv.Atoi(got[here])
	for c, text := range got {
		want := int(c.Y)
		if c.Y == 0 && c.X < chunks/2 {
			want = n
		}
		if text != fmt.Sprint(want) || want > n {
			t.Errorf("at save %d, chunk %v holds %s", n, c, text)
		}
	}
	if n < chunks/4 || len(got) != chunks+n {
		t.Errorf("at save %d there are %d chunks", n, len(got))
	}
}

func TestUnexploredLandCostsOneRequestForABatchAndIsFresh(t *testing.T) {
	r := newRig(t)
	conn := r.connect()
	writer, reader := r.open(oneArea), r.openOn(conn, "w")
	r.claim(writer, here)
	r.lacks(reader, here)
	chunks := slices.Collect(streaming.Box{Max: streaming.Coord{X: 9, Y: 9, Z: 9}}.All())
	lacks := make([]bool, len(chunks))
	natstest.Until(t, func() error { // the news may be late on a busy machine
		before := conn.Stats().OutMsgs
		r.ok(reader.Lacks(r.ctx, chunks, lacks))
		sent := conn.Stats().OutMsgs - before
		return unless(sent == 1 && !slices.Contains(lacks, false), "%d requests", sent)
	})
	for i, c := range chunks[:20] {
		r.ok(r.save(writer, "x", c))
		r.ok(reader.Lacks(r.ctx, chunks, lacks))
		if slices.Contains(lacks[:i+1], true) {
			t.Fatalf("after %d saves, Lacks gives %v", i+1, lacks[:i+1])
		}
	}
	// What Lacks has passed counts as read.
	r.ok(writer.Close())
	r.claim(reader, here)
	r.fails(reader.Owns(chunks[0]), streaming.ErrStale)
	r.ok(reader.Owns(chunks[20]))
}
