package lanes

import (
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/internal/soa"
	"github.com/chunkstream/chunkstream/streaming/internal/demand"
	"github.com/chunkstream/chunkstream/streaming/internal/rank"
	"github.com/chunkstream/chunkstream/streaming/internal/resident"
	"github.com/chunkstream/chunkstream/streaming/internal/schedule"
	"github.com/chunkstream/chunkstream/streaming/internal/space"
)

func TestARetryWakesAFewOfACrowdAndOthersWhenThoseLeave(t *testing.T) {
	shape := space.NewShape(space.Vec{X: 1})
	chunks, d := &resident.NewTable[int](shape, 0).Chunks, demand.New(shape)
	l, pos := New(chunks, d), space.Coord{X: 5}
	unwanted := 0
	chunks.Forgotten = func(resident.Chunk) { unwanted++ }
	publish := func() {
		d.Publish(func(key space.Key, wanted *[rank.Wanted]*space.Mask, _ bool) { chunks.Classify(key, wanted, nil, nil) })
	}
	add := func(class soa.Class) *demand.Want {
		w := d.Add(class)
		d.Set(w, pos, rank.Zones{{Box: space.Box{Min: pos, Max: pos}}, space.NoZone, space.NoZone}, 0, rank.View{})
		publish()
		return w
	}
	wake := func() (woken []*demand.Want) {
		for l.Pending() {
			l.WakeNext(func(w *demand.Want, lane schedule.Lane) {
				woken = append(woken, w)
				if lane != schedule.Retry {
					t.Errorf("woken for lane %d", lane)
				}
			})
		}
		return woken
	}
	for range 100 {
		add(soa.ClassHinted)
	}
	urgent := add(soa.ClassUrgent)

	chunks.At(pos).Retry()
	if !l.Has(schedule.Retry, pos) || l.Has(schedule.Fresh, pos) || l.Waiting(schedule.Retry, soa.ClassUrgent) != 1 {
		t.Error("the chunk does not wait in the retry lane alone")
	}
	if woken := wake(); len(woken) > mostWoken+1 || !slices.Contains(woken, urgent) {
		t.Errorf("%d were woken; the one that gives the chunk its class must be among a few", len(woken))
	}
	d.Remove(urgent)
	publish()
	if len(wake()) == 0 {
		t.Error("nobody took over from the want that left")
	}
	chunks.Obtain(space.Coord{X: 6}).Reopen()
	if l.Pending() || unwanted != 1 {
		t.Error("a chunk that nothing wants was made to wait")
	}
}
