package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
	"github.com/chunkstream/chunkstream/streaming/internal/keep"
)

func TestOnlyTheOwnerSavesAndAnyoneReads(t *testing.T) {
	r := newRig(t)
	a, b := r.open(), r.open()
	r.fails(a.Owns(here), cluster.ErrNotOwner, "not claimed")
	r.fails(r.save(a, "early", here), streaming.ErrRefused)
	r.ok(a.Claim(r.ctx, here))
	r.ok(a.Claim(r.ctx, nextDoor))
	r.ok(a.Owns(nextDoor))
	r.fails(b.Claim(r.ctx, nextDoor), cluster.ErrOwned)
	r.fails(b.Release(r.ctx, here), cluster.ErrNotOwner)
	r.ok(b.Claim(r.ctx, there))

	r.ok(r.save(a, "a", here))
	r.fails(r.save(a, "mixed", here, there), cluster.ErrNotOwner, "(-1, 0, 0)")
	r.holds(b, here, "a")
	r.holds(b, there, "")

	r.ok(a.Release(r.ctx, here))
	r.fails(a.Owns(here), cluster.ErrNotOwner)
	r.fails(r.save(a, "late", here), cluster.ErrNotOwner)
	r.ok(b.Claim(r.ctx, here))
	r.ok(r.save(b, "b", here, there))
	r.ok(b.Close())
	r.ok(a.Claim(r.ctx, there))
	r.holds(a, there, "b")
}

func TestOfServersThatClaimAtOnceOneWins(t *testing.T) {
	r := newRig(t)
	servers := []*cluster.DB{r.open(), r.open(), r.open(), r.open()}
	for x := range int32(10) {
		var winners atomic.Int32
		var all sync.WaitGroup
		for _, db := range servers {
			all.Go(func() {
				if err := db.Claim(r.ctx, streaming.Coord{X: 16 * x}); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, cluster.ErrOwned) {
					t.Error(err)
				}
			})
		}
		if all.Wait(); winners.Load() != 1 {
			t.Fatalf("%d servers own area %d", winners.Load(), x)
		}
	}
}

func TestALeaseIsRenewedAndOutlivesAnOutageThatNobodyUses(t *testing.T) {
	r := newRig(t)
	db, link, _ := r.openLinked(cluster.WithLease(shortLease))
	r.claim(db, here)
	link.Cut()
	natstest.Until(t, func() error { return unless(db.Owns(here) != nil, "the lease has not run out") })
	r.fails(db.Owns(here), cluster.ErrNotOwner, "lease")
	link.Restore()
	natstest.Until(t, func() error { return db.Owns(here) })
	r.ok(r.save(db, "still mine", here))
}

func TestAnAreaIsTakenOnlyAfterItsOwnersLease(t *testing.T) {
	r := newRig(t)
	a, link, _ := r.openLinked(cluster.WithLease(shortLease))
	b := r.open()
	r.claim(a, here)
	link.Cut()
	r.claim(b, here)
	// The owner counts its lease from an earlier moment than the others do.
	r.fails(a.Owns(here), cluster.ErrNotOwner)
	link.Restore()
	r.fails(a.Claim(r.ctx, here), cluster.ErrOwned)
	r.fails(a.Owns(here), cluster.ErrNotOwner, "taken")
}

func TestAfterAnOutageAnOwnerGetsOneLeaseToComeBack(t *testing.T) {
	r := newRig(t)
	a, linkA, _ := r.openLinked(cluster.WithLease(time.Second))
	b, linkB, connB := r.openLinked()
	r.claim(a, here)
	linkA.Cut()
	linkB.Cut()
	natstest.Until(t, func() error { return unless(a.Owns(here) != nil && !connB.IsConnected(), "the lease has not run out") })
	troubled := time.Now()
	soon, cancel := context.WithTimeout(r.ctx, 300*time.Millisecond)
	defer cancel()
	if err := b.Claim(soon, here); !strings.Contains(fmt.Sprint(err), "not connected") {
		t.Skipf("the machine is too busy for b to have noticed the outage: %v", err)
	}
	linkB.Restore()
	if r.claim(b, here); time.Since(troubled) < time.Second {
		t.Errorf("the area was taken %v after the outage", time.Since(troubled))
	}
}

func TestTheFenceRefusesASaveThatWasOnItsWayWhenTheAreaWasTaken(t *testing.T) {
	r := newRig(t)
	a, link, conn := r.openLinked(cluster.WithLease(shortLease))
	b := r.open()
	r.claim(a, here, there)
	link.Stall(natstest.BothWays)
	r.giveUpOnSave(a, conn, here, there)
	r.claim(b, here)
	r.ok(r.save(b, "new owner", here))
	link.Restore()
	r.fails(r.save(a, "former owner", here, there), cluster.ErrNotOwner)
	r.holds(b, here, "new owner")
	r.holds(b, there, "")
}

// giveUpOnSave cancels a save of "abandoned" once all of it has been sent.
func (r *rig) giveUpOnSave(db *cluster.DB, conn *nats.Conn, chunks ...streaming.Coord) {
	r.Helper()
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	before, done := conn.Stats().OutMsgs, make(chan error)
	go func() { done <- db.Save(ctx, records("abandoned", chunks...)) }()
	// There is a message for the area too, and a batch that has begun is sent whole.
	natstest.Until(r, func() error { return unless(conn.Stats().OutMsgs > before+uint64(len(chunks)), "nothing is sent") })
	cancel()
	r.fails(<-done, context.Canceled)
}

func TestASaveThatTimedOutCannotLandAfterALaterSaveOrRead(t *testing.T) {
	for _, want := range []string{"first", "later"} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			db, link, conn := r.openLinked()
			r.claim(db, here)
			r.ok(r.save(db, "first", here))
			link.Stall(natstest.ToServer)
			r.giveUpOnSave(db, conn, here)
			r.ok(conn.ForceReconnect())
			if want == "later" {
				r.ok(r.save(db, want, here))
			}
			r.holds(db, here, want)
			link.Restore()
			natstest.Until(t, func() error { return unless(link.Connections() == 1, "the old connection is not drained") })
			r.holds(r.open(), here, want)
		})
	}
}

func TestASaveThatWasStoredButNotAcknowledgedCostsNoArea(t *testing.T) {
	r := newRig(t)
	db, link, conn := r.openLinked()
	other := r.open()
	r.claim(db, here)
	link.Stall(natstest.ToClient)
	r.giveUpOnSave(db, conn, here)
	r.hears(other, here)
	link.Cut()
	link.Restore()
	r.ok(r.save(db, "next", here))
	r.ok(db.Owns(here))
	r.holds(other, here, "next")
}

func TestAnAreaIsFreedAfterAReleaseOrClaimThatFailed(t *testing.T) {
	r := newRig(t)
	a, link, _ := r.openLinked()
	b := r.open()
	r.claim(a, here)
	link.Cut()
	soon, cancel := context.WithTimeout(r.ctx, 50*time.Millisecond)
	defer cancel()
	r.fails(a.Release(soon, here), context.DeadlineExceeded)
	r.fails(a.Owns(here), cluster.ErrNotOwner)
	link.Restore()
	r.claim(b, here)

	r.claim(a, there)
	r.fails(a.Release(soon, there), context.DeadlineExceeded) // over before the call
	r.claim(b, there)

	// Claims that are cancelled at every stage: a's lease would hold any that stuck for an hour.
	for i := range int32(40) {
		c := streaming.Coord{Z: 16 * (i + 1)}
		ctx, cancel := context.WithTimeout(r.ctx, time.Duration(i*i)*3*time.Microsecond)
		if a.Claim(ctx, c) == nil {
			r.ok(a.Release(r.ctx, c))
		}
		cancel()
	}
	for i := range int32(40) {
		r.claim(b, streaming.Coord{Z: 16 * (i + 1)})
	}
}

func TestAFormerOwnerNeverOverwritesEvenIfItClaimsAgain(t *testing.T) {
	r := newRig(t)
	a, link, _ := r.openLinked(cluster.WithLease(shortLease))
	b := r.open()
	unread, untouched := streaming.Coord{X: 2}, streaming.Coord{X: 3}
	r.claim(a, here)
	r.holds(a, here, "")
	_, _, err := a.Load(keep.Mark(r.ctx), nextDoor)
	r.ok(err)

	link.Cut()
	r.claim(b, here)
	r.ok(r.save(b, "b", here, nextDoor, unread))
	r.ok(b.Release(r.ctx, here))
	link.Restore()
	r.claim(a, here)

	for _, c := range []streaming.Coord{here, nextDoor, unread} {
		r.fails(a.Owns(c), streaming.ErrStale)
		err := r.save(a, "a", untouched, c)
		r.fails(err, cluster.ErrNotOwner, c.String())
		r.fails(err, streaming.ErrStale)
		r.holds(a, c, "b")
	}
	r.holds(a, untouched, "")
	r.ok(r.save(a, "after reading", here, unread, untouched))
	// A streamer has the old copy of this one, whoever else has looked since.
	r.fails(r.save(a, "a", nextDoor), streaming.ErrStale)
	_, _, err = a.Load(keep.Mark(r.ctx), nextDoor)
	r.ok(err)
	r.ok(r.save(a, "after reading", nextDoor))
}

func TestChangedReportsOthersSavesOnceAndNotOurOwn(t *testing.T) {
	r := newRig(t)
	a := r.open()
	r.claim(a, here)
	r.ok(r.save(a, "before b opens", streaming.Coord{X: 5}))
	b := r.open()
	r.claim(b, there)
	r.ok(r.save(b, "b", there))
	r.ok(r.save(a, "1", here, nextDoor))
	r.ok(r.save(a, "2", here))
	r.ok(a.Release(r.ctx, here))
	r.ok(b.Claim(r.ctx, here))

	got := map[streaming.Coord]int{}
	for range 3 {
		for c := range b.Changed() {
			got[c]++
			break
		}
	}
	if len(got) != 2 || got[here] != 1 || got[nextDoor] != 1 {
		t.Errorf("straight after the claim, b has heard of %v", got)
	}
	r.hears(a, there)
}

func TestChangesMissedDuringADisconnectionAreReported(t *testing.T) {
	r := newRig(t)
	writer := r.open()
	reader, link, _ := r.openLinked()
	r.claim(writer, here)
	var chunks []streaming.Coord
	for c := range (streaming.Box{Max: streaming.Coord{X: 9, Y: 9, Z: 4}}).All() {
		chunks = append(chunks, c)
	}
	// The first save is delivered to a connection that is then lost, and nothing follows it.
	link.Stall(natstest.ToClient)
	r.ok(r.save(writer, "x", here))
	link.Cut()
	link.Restore()
	r.hears(reader, here)

	link.Cut()
	r.ok(r.save(writer, "y", chunks...))
	r.ok(r.save(writer, "z", chunks[:100]...))
	link.Restore()
	r.hears(reader, chunks...)
}
