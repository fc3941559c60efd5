package mirror

import (
	"fmt"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror/internal/send"
)

const (
	// turnLength is how many chunks one player takes before the next has its turn.
	turnLength = 256
	// turnTime ends a turn sooner. Only encoding takes long, so the clock is read only after that.
	turnTime = 200 * time.Microsecond
)

// feeder moves one player's deliveries from its outbox to its sender, on the tick's goroutine.
type feeder[T any] struct {
	player *Player
	loader streaming.LoaderID
	outbox outbox[T]
	region streaming.Region
	// moved says that chunks may have left. The sender must hear of that even when it
	// has no room, or it would go on to send what the loader no longer keeps.
	moved    bool
	broken   []lod.Key // delivered since the last retry
	reported int64     // bytes sent
}

// begin prepares for a tick, and reports whether the player is still there.
func (f *feeder[T]) begin(tracker *streaming.Tracker, now time.Time) bool {
	region, err := tracker.Region(f.loader)
	if err != nil {
		f.player.link.End(fmt.Errorf("the player's loader was removed: %w", streaming.ErrUnknownLoader))
	}
	if f.player.Err() != nil {
		f.close()
		return false
	}
	f.moved = f.moved || region != f.region
	f.region = region
	f.player.sender.BeginTick(now)
	return true
}

// takeTurn moves some deliveries, and reports whether more could be moved.
func (f *feeder[T]) takeTurn(e *encoder[T], start time.Time) (more bool) {
	sender := f.player.sender
	for range turnLength {
		if !f.moved && !sender.HasRoom() || e.packer.Full() {
			return false
		}
		d, ok := f.outbox.Next()
		if ok && d.Kind == streaming.Left {
			sender.Remove(d.Key)
			continue
		}
		f.moved = false // an outbox gives all that have left first
		if !ok {
			return false
		}
		number, _ := f.outbox.Versions()
		v, known := e.known(d.Key, number)
		if !known {
			v = e.add(d.Key, number, d.Data)
		}
		if v == send.Broken {
			f.broken = append(f.broken, d.Key)
		}
		sender.Put(d.Key, v)
		if !known && time.Since(start) >= turnTime {
			break
		}
	}
	return true
}

// retry has the chunks that could not be encoded delivered again.
func (f *feeder[T]) retry() {
	for _, k := range f.broken {
		f.outbox.Resend(k)
	}
	f.broken = nil
}

// end hands the tick's deliveries over.
func (f *feeder[T]) end() {
	f.player.sender.EndTick()
	f.report(f.player.sender.Waiting())
}

func (f *feeder[T]) close() {
	f.report(false)
	f.outbox.Close()
}

// report tells the world's stats how the connection does.
func (f *feeder[T]) report(waiting bool) {
	written := f.player.link.Written()
	f.outbox.Report(int(written-f.reported), waiting)
	f.reported = written
}
