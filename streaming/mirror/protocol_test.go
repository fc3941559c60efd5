package mirror_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
)

func TestAClientWrittenFromTheManualFollowsTheServer(t *testing.T) {
	bothKinds(t, func(t *testing.T, s shape) {
		r := newRig(t, s, mixedLand, mirror.Config[[]byte]{})
		player, id, conn := r.joinRaw(at(0, 4))
		c := &plainClient{conn: conn}
		c.start()
		check(t, player.Send([]byte("hello")))
		for _, x := range []float64{0, 1, -500_000, 0} {
			check(t, r.world.Set(id, at(x, 4)))
			r.until("the client has its view", func() bool { return r.hasView(c, at(x, 4)) })
			for _, size := range []int{300, 20} {
				r.edit(streaming.Coord{X: int32(x)}, func(data *[]byte) { *data = append(*data, heavyLand(lod.Key{})[:size]...) })
				r.tick()
				r.until("the client has the edit", func() bool { return r.hasView(c, at(x, 4)) })
			}
		}
		for _, kind := range []byte{offerRecord, chunkRecord, differenceRecord, copyRecord, leftRecord} {
			if c.kinds[kind] == 0 {
				t.Errorf("no record of kind %d came", kind)
			}
		}
		if len(c.messages) != 1 || string(c.messages[0]) != "hello" {
			t.Errorf("the messages are %q", c.messages)
		}
	})
}

// hasView reports whether a plain client has the server's content.
func (r *rig) hasView(c *plainClient, l streaming.Loader) (has bool) {
	c.with(func() {
		check(r.t, c.err)
		has = !slices.ContainsFunc(slices.Collect(r.around(l.Pos, l.Radius)), func(k lod.Key) bool {
			want, _ := r.world.Get(k)
			got, ok := c.chunks[k]
			return !ok || !bytes.Equal(got, want)
		})
	})
	return has
}
