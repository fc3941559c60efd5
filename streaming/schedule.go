package streaming

import "math"

// wantQueue merges the wants' own orders into one. A chunk's rank is the best
// that any want gives it, which is where it first shows in the merge.
//
// A want stands in the heap under its best chunk, or else under a ceiling for
// the tier that it has yet to scan. It scans only on reaching the top, and then
// keeps just its best few. So a loader's step rescores its own chunks at most.
//
// In a crowd, thousands of wants rank the same chunks, and each load spoils all
// their lists. So a tick's effort is bounded: past the bound, the want that last
// had something to load goes on within its class, whatever the others' scores.
type wantQueue struct {
	heap      []queuedWant
	scratch   []entry
	effort    int // what the tick has left, in chunks scored or passed over
	favourite int // a row plus one
}

type queuedWant struct {
	head entry
	row  int32
}

const (
	minBatch = 16
	maxBatch = 8192
	// A tick's effort, and what each unit of budget adds to it.
	baseEffort, effortPerLoad = 1 << 17, 64
	// stepEffort is what a move in the heap costs beside scoring a chunk.
	stepEffort = 8
)

// lowestCoord makes a ceiling go before any real entry with the same key.
var lowestCoord = Coord{math.MinInt32, math.MinInt32, math.MinInt32}

func (q *wantQueue) startTick(budget int) {
	q.effort, q.favourite = baseEffort+effortPerLoad*min(budget, 1<<20), 0
}

// leader returns the want whose turn it is.
func (d *demand) leader() queuedWant {
	q := &d.queue
	if q.effort < 0 && q.favourite > 0 {
		if i := d.wants.HeapPlace()[q.favourite-1]; i > 0 && q.heap[i-1].head.turn() == q.heap[0].head.turn() {
			return q.heap[i-1]
		}
	}
	return q.heap[0]
}

// peek returns the loadable chunk that goes first. It stays first until it is
// marked taken. need is about how many more the caller will take.
func (d *demand) peek(need int) (e entry, p *demandPage, bit int, ok bool) {
	for len(d.queue.heap) > 0 {
		top := d.leader()
		w := &d.wants.Payload()[top.row]
		if len(w.best) == 0 {
			if d.refill(w, 2*need/len(d.queue.heap)); len(w.best) > 0 {
				d.queue.favourite = int(top.row) + 1
			}
		} else if p, bit = d.locate(top.head.pos); !p.taken.Has(bit) {
			d.queue.favourite = int(top.row) + 1
			return top.head, p, bit, true
		} else {
			w.best = popEntry(w.best)
		}
		d.queue.effort -= stepEffort

		switch {
		case len(w.best) > 0:
			d.requeue(int(top.row), w.best[0])
		case !w.complete: // the rest rank lower, so its old head serves as a ceiling
		case w.nextTier():
			d.requeue(int(top.row), entry{d.scorer.ceiling(w, w.classOf(w.tier), 1), lowestCoord})
		default:
			d.dequeue(int(top.row))
		}
	}
	return entry{}, nil, 0, false
}

// nextTier moves on to the next tier that holds a chunk, if there is one.
func (w *want) nextTier() bool {
	for w.tier++; w.tier < len(w.tiers); w.tier++ {
		if !w.tiers[w.tier].Empty() {
			w.complete, w.batch = false, 0
			return true
		}
	}
	return false
}

// refill finds a want's best chunks. Each refill takes twice as many as the
// last, which keeps the work of filling a large region near linear.
func (d *demand) refill(w *want, share int) {
	w.batch = min(max(2*w.batch, share, minBatch), maxBatch)
	found, floor := d.queue.scratch[:0], uint64(0)
	trim := func() {
		kept, last := keepFirst(found, w.batch)
		found, floor = found[:copy(found, kept)], last.key
	}
	whole := d.scan(w, w.tier, &floor, func(e entry) {
		if found = append(found, e); len(found) >= 2*w.batch {
			trim()
		}
	})
	w.complete = whole && floor == 0
	if floor != 0 && len(found) > w.batch {
		trim() // the entries past the batch may have gaps between them
	}
	heapify(found)
	w.best, d.queue.scratch = append(w.best[:0], found...), found
}

// restart forgets a want's progress, after its scores or its loadable chunks changed.
func (d *demand) restart(row int) {
	w := &d.wants.Payload()[row]
	w.tier, w.best, w.complete, w.batch = 0, w.best[:0], false, 0
	d.requeue(row, entry{loadTurn[w.class]<<turnShift | belowTurn, lowestCoord})
}

func (d *demand) restartAll() {
	for row := range d.wants.Rows() {
		d.restart(row)
	}
}

// reopen makes a taken chunk loadable again, from the next call of restartReopened.
func (d *demand) reopen(p *demandPage, bit int) {
	p.taken.Clear(bit)
	if n := len(d.reopened); p.classOf(bit) < wantedClasses && (n == 0 || d.reopened[n-1] != p.key) {
		d.reopened = append(d.reopened, p.key)
	}
}

// restartReopened restarts the wants that reach a page with a reopened chunk.
func (d *demand) restartReopened() {
	const manyPages = 256
	if len(d.reopened) > manyPages {
		d.restartAll()
	} else {
		low, high := d.wants.Low(), d.wants.High()
		for _, key := range d.reopened {
			page := d.shape.box(key)
			for row := range low {
				if !page.Intersect(Box{coordOf(low[row]), coordOf(high[row])}).Empty() && d.wants.Live(row) {
					d.restart(row)
				}
			}
		}
	}
	d.reopened = d.reopened[:0]
}

// requeue puts a want in the heap under a new head.
func (d *demand) requeue(row int, head entry) {
	i := int(d.wants.HeapPlace()[row]) - 1
	if i < 0 {
		i = len(d.queue.heap)
		d.queue.heap = append(d.queue.heap, queuedWant{})
	}
	d.sift(i, queuedWant{head, int32(row)})
}

func (d *demand) dequeue(row int) {
	place := d.wants.HeapPlace()
	i, last := int(place[row])-1, len(d.queue.heap)-1
	if i < 0 {
		return
	}
	moved := d.queue.heap[last]
	d.queue.heap, place[row] = d.queue.heap[:last], 0
	if i < last {
		d.sift(i, moved)
	}
}

// sift stores q at the place where it belongs, starting from the hole at i.
func (d *demand) sift(i int, q queuedWant) {
	h, place := d.queue.heap, d.wants.HeapPlace()
	for i > 0 && q.head.before(h[(i-1)/2].head) {
		h[i] = h[(i-1)/2]
		place[h[i].row], i = int32(i+1), (i-1)/2
	}
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].head.before(h[child].head) {
			child++
		}
		if !h[child].head.before(q.head) {
			break
		}
		h[i] = h[child]
		place[h[i].row], i = int32(i+1), child
	}
	h[i], place[q.row] = q, int32(i+1)
}
