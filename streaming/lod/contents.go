package lod

// contents owns the data of the resident chunks, and tells the sink of changes to
// them. The calls are saved up until the tick's work is over, so that the sink
// meets a consistent pyramid and a panic there loses nothing.
type contents[T any] struct {
	slots []T
	free  []int32

	sink      Sink[T] // may be nil
	calls     []sinkCall
	delivered int
}

type sinkCall struct {
	kind sinkCallKind
	slot int32
	key  Key
}

type sinkCallKind uint8

const (
	callPut sinkCallKind = iota
	callDrop
	callShow
	callHide
)

// of returns the place of a resident chunk's data.
func (c *contents[T]) of(n *node) *T { return &c.slots[n.slot] }

func (c *contents[T]) resident() int { return len(c.slots) - len(c.free) }

// put makes a chunk resident.
func (c *contents[T]) put(n *node, data T) {
	if last := len(c.free) - 1; last >= 0 {
		n.slot, c.free = c.free[last], c.free[:last]
		c.slots[n.slot] = data
	} else {
		n.slot, c.slots = int32(len(c.slots)), append(c.slots, data)
	}
	n.resident = true
	c.tell(callPut, n)
}

// drop lets a resident chunk's data go.
func (c *contents[T]) drop(n *node) {
	var none T
	c.slots[n.slot], c.free = none, append(c.free, n.slot)
	n.resident = false
	c.tell(callDrop, n)
}

func (c *contents[T]) tell(kind sinkCallKind, n *node) {
	if c.sink != nil {
		c.calls = append(c.calls, sinkCall{kind, n.slot, n.key()})
	}
}

// interrupted reports whether a panic in the sink left calls to be made.
func (c *contents[T]) interrupted() bool { return len(c.calls) > 0 }

// deliver makes the calls that are saved up. One that panics is made again the next time.
func (c *contents[T]) deliver() {
	for ; c.delivered < len(c.calls); c.delivered++ {
		switch call := c.calls[c.delivered]; call.kind {
		case callPut:
			c.sink.PutLevel(int(call.slot), call.key, c.slots[call.slot])
		case callDrop:
			c.sink.DropLevel(int(call.slot), call.key)
		case callShow:
			c.sink.Show(int(call.slot), call.key)
		case callHide:
			c.sink.Hide(int(call.slot), call.key)
		}
	}
	c.calls, c.delivered = c.calls[:0], 0
}
