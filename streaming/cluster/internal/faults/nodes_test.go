//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

const worldStream = "chunkstream-w"

var partition = fault{"the leader is cut off from the other nodes", func(r *round) bool {
	leader, early := r.leader(), r.coin()
	if early {
		r.flush()
	}
	r.history.split.Store(true)
	if r.coin() {
		r.routes.Around(leader, (*natstest.Link).Cut)
	} else {
		r.routes.Around(leader, func(l *natstest.Link) { l.Stall(natstest.BothWays) })
	}
	if !early {
		r.flush()
	}
	// The other two carry on, with a server that talks only to them.
	others := slices.Delete(slices.Clone(r.plan), leader, leader+1)
	guest := &server{name: fmt.Sprint("guest", r.history.now(), "-"), random: r.rival.random, process: spawn(r.t, "game", natstest.URL(others...))}
	must(r.t, guest.commit(r.history, guest.anyPair, never))
	guest.kill()
	r.routes.Around(leader, (*natstest.Link).Restore)
	// Once the former leader has learnt of the new one, reads are fresh again.
	conn := natstest.Connect(r.t, natstest.URL(r.plan[leader]))
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(2*time.Second))
	must(r.t, err)
	natstest.Until(r.t, func() error {
		_, err := js.Publish(r.t.Context(), "chunkstream.w.lease.ballast", nil)
		return err
	})
	r.history.split.Store(false)
	return true
}}

var fullStore = fault{"the store is full", func(r *round) bool {
	ctx := r.t.Context()
	var stream jetstream.Stream
	natstest.Until(r.t, func() (err error) {
		if stream, err = r.js.Stream(ctx, worldStream); err == nil {
			config := stream.CachedInfo().Config
			config.MaxBytes = 32 << 10
			_, err = r.js.UpdateStream(ctx, config)
		}
		return err
	})
	early := r.coin()
	if early {
		r.flush()
	}
	for i, size := 0, 16<<10; size > 0; i++ {
		natstest.Until(r.t, func() error {
			_, err := r.js.Publish(ctx, fmt.Sprint("chunkstream.w.lease.ballast.", i), make([]byte, size))
			if err != nil && strings.Contains(err.Error(), "maximum bytes") {
				size, err = size/2, nil
			}
			return err
		})
	}
	if !early {
		r.flush()
	}
	for i := range chunks {
		natstest.Until(r.t, func() error {
			_, err := r.read(r.history, i)
			return err
		})
	}
	time.Sleep(time.Duration(r.random.Int64N(int64(3 * lease / 2)))) // leases may run out
	natstest.Until(r.t, func() error { return stream.Purge(ctx, jetstream.WithPurgeSubject("chunkstream.w.lease.ballast.*")) })
	return true
}}

// backup reads the world with a new server, as chunksave copy-out does.
func (r *rig) backup(ctx context.Context) (s state, err error) {
	db, hangUp, err := openWorldBy(ctx, natstest.URL(r.plan...))
	if hangUp != nil {
		defer hangUp()
	}
	if err != nil {
		return s, err
	}
	defer db.Close()
	for record, err := range db.Records(ctx) {
		if err != nil {
			return s, err
		}
		s[record.Pos.X] = string(record.Data)
	}
	return s, nil
}

// damage stops a node, harms one of its files, and makes it the leader if it can be. Every read,
// of a server that was running and of a new one, must then be right or fail. It says what happened.
func (r *rig) damage() string {
	t, h, initial := r.t, &history{start: time.Now()}, r.state
	for _, s := range r.servers {
		must(t, s.commit(h, s.anyPair, never))
	}
	r.audit(h)
	if !h.linearizable(initial) {
		t.Fatalf("the edits fit no order of events:\n%v", h)
	}
	i := r.random.IntN(len(r.nodes))
	[]func(*process){(*process).kill, (*process).stop}[r.random.IntN(2)](r.nodes[i])
	files := natstest.Files{TB: t, Dir: r.plan[i].Dir}
	folder := filepath.Join(files.Dir, "jetstream") // with the catalog, and the logs of a cluster
	if r.random.IntN(3) > 0 {
		folder = files.Stream(worldStream)
	}
	harm := files.Harm(folder, r.random)
	if r.coin() {
		files.DropIndex(worldStream)
		harm += ", without the index"
	}
	settings, err := json.Marshal(r.plan[i])
	must(t, err)
	// With some damage NATS never ends its start.
	if r.nodes[i], err = trySpawn(t, "node", string(settings), 20*time.Second); err != nil {
		harm += ", and the node does not start"
	} else if r.promote(i) {
		harm += ", on the leader"
	}

	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	backup, failure := r.backup(ctx)
	if failure == nil && backup != r.state {
		t.Fatalf("%s: the backup is %q, and not %q", harm, backup, r.state)
	}
	ctx, cancel = context.WithTimeout(t.Context(), 15*time.Second)
	defer cancel()
	readers := []*cluster.DB{r.auditor}
	fresh, hangUp, err := openWorldBy(ctx, natstest.URL(r.plan...))
	if hangUp != nil {
		defer hangUp()
	}
	if err == nil {
		defer fresh.Close()
		readers = []*cluster.DB{fresh, r.auditor}
	}
	right := 0
	for _, db := range readers {
		for chunk, want := range r.state {
			data, _, err := db.Load(ctx, chunkAt(chunk))
			if err == nil && string(data) != want {
				t.Fatalf("%s: chunk %d reads as %q, and not %q", harm, chunk, data, want)
			}
			if err == nil {
				right++
			}
		}
	}
	return fmt.Sprintf("%s: %d of %d reads are right and the rest fail; the backup's error: %v", harm, right, 2*chunks, failure)
}

// promote asks the stream's leader to hand over to a node, and reports whether that one leads.
func (r *rig) promote(node int) bool {
	name := r.plan[node].Name
	for start := time.Now(); len(r.plan) > 1 && time.Since(start) < 15*time.Second; time.Sleep(300 * time.Millisecond) {
		stream, err := r.js.Stream(r.t.Context(), worldStream)
		if err == nil && stream.CachedInfo().Cluster.Leader == name {
			return true
		}
		// It is refused until the node is ready.
		_, _ = r.js.Conn().Request("$JS.API.STREAM.LEADER.STEPDOWN."+worldStream, fmt.Appendf(nil, `{"placement":{"preferred":%q}}`, name), time.Second)
		time.Sleep(300 * time.Millisecond)
	}
	return len(r.plan) == 1
}
