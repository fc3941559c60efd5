package diag

import "time"

const (
	bucketTime  = 250 * time.Millisecond
	historyTime = time.Minute
	bucketCount = int(historyTime/bucketTime) + 1
)

// history sums the last minute into buckets. It runs with no browser too, so
// that the page shows what happened just before it was opened.
type history struct {
	ring  [bucketCount]bucket
	ended int
	open  bucket
}

type bucket struct {
	from, to     time.Duration
	total, worst time.Duration
	ticks        int
	pending      int
	loads        int
}

// plots holds one point for each bucket, oldest first.
type plots struct {
	Seconds        []float32 `json:"seconds"` // negative: before now
	MeanMs         []float32 `json:"meanMs"`
	WorstMs        []float32 `json:"worstMs"`
	Pending        []int     `json:"pending"` // the most in the bucket
	LoadsPerSecond []float32 `json:"loadsPerSecond"`
}

func (h *history) add(now, frameTime time.Duration, pending, loads int) {
	b := &h.open
	b.to = now
	b.total += frameTime
	b.worst = max(b.worst, frameTime)
	b.ticks++
	b.pending = max(b.pending, pending)
	b.loads += loads
	if now-b.from >= bucketTime {
		h.ring[h.ended%bucketCount] = *b
		h.ended++
		*b = bucket{from: now}
	}
}

// ticksSince counts the ticks in the buckets that ended after a time, and in the open one.
func (h *history) ticksSince(from time.Duration) int {
	ticks := h.open.ticks
	for i := h.ended - 1; i >= max(0, h.ended-bucketCount) && h.ring[i%bucketCount].to > from; i-- {
		ticks += h.ring[i%bucketCount].ticks
	}
	return ticks
}

func (h *history) plots(now time.Duration) plots {
	series := func() []float32 { return make([]float32, 0, bucketCount) }
	p := plots{series(), series(), series(), make([]int, 0, bucketCount), series()}
	for i := max(0, h.ended-bucketCount); i < h.ended; i++ {
		b := &h.ring[i%bucketCount]
		if now-b.to > historyTime {
			continue
		}
		p.Seconds = append(p.Seconds, float32((b.to - now).Seconds()))
		p.MeanMs = append(p.MeanMs, milliseconds(b.total)/float32(b.ticks))
		p.WorstMs = append(p.WorstMs, milliseconds(b.worst))
		p.Pending = append(p.Pending, b.pending)
		p.LoadsPerSecond = append(p.LoadsPerSecond, float32(float64(b.loads)/(b.to-b.from).Seconds()))
	}
	return p
}

func milliseconds(d time.Duration) float32 { return float32(d.Seconds() * 1000) }
