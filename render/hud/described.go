package hud

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/chunkstream/chunkstream/streaming"
)

// window is how many of the latest frames a mean, a maximum or a sum covers, as in the web overlay.
const window = 60

// history keeps the latest values of one stat.
type history struct {
	ring  [window]float64
	count int
}

func (h *history) add(v float64) {
	h.ring[h.count%window] = v
	h.count++
}

// aggregate takes a schema's word for how to combine the values. With none it gives 0.
func (h *history) aggregate(how string) (sum float64) {
	if h.count == 0 {
		return 0
	}
	recent := h.ring[:min(h.count, window)]
	for _, v := range recent {
		sum += v
	}
	switch how {
	case "sum":
		return sum
	case "mean":
		return sum / float64(len(recent))
	case "max":
		return slices.Max(recent)
	}
	return h.ring[(h.count-1)%window]
}

// described follows those stats of one schema that say "overlay: true". The zero value is ready to use.
type described struct {
	schema reflect.Type
	stats  []overlayStat
	values []float64
}

type overlayStat struct {
	streaming.StatInfo
	history
}

// add records a frame. Stats of another type than the last start afresh.
func (d *described) add(s streaming.Stats) {
	if schema := reflect.TypeOf(s); schema != d.schema {
		*d = described{schema: schema}
		if s != nil {
			for _, info := range s.DescribeStats() {
				if info.Overlay {
					d.stats = append(d.stats, overlayStat{StatInfo: info})
				}
			}
		}
	}
	if len(d.stats) == 0 {
		return
	}
	d.values = s.AppendStats(d.values[:0])
	for i := range d.stats {
		d.stats[i].add(d.values[d.stats[i].Index])
	}
}

func (d *described) lines() (lines []line) {
	for i := range d.stats {
		s := &d.stats[i]
		label := []rune(words(s.Name))
		if len(label) > 0 {
			label[0] = unicode.ToUpper(label[0])
		}
		lines = append(lines, line{{fmt.Sprintf("%s: %s", string(label), format(s.StatInfo, s.aggregate(s.Aggregate))), plain}})
	}
	return lines
}

// format writes a value as web/stat-text.ts does. A unit that ends the name is not repeated.
func format(info streaming.StatInfo, v float64) string {
	switch {
	case info.Type == "bool" && v != 0:
		return "yes"
	case info.Type == "bool":
		return "no"
	case v >= 0 && v < float64(len(info.Values)):
		return words(info.Values[int(v)])
	case info.Unit == "bytes" && v >= 1<<20:
		return mebibytes(v)
	}
	// Adding 0 turns a rounded -0 into 0.
	number := strconv.FormatFloat(math.Round(v*100)/100+0, 'f', -1, 64)
	if info.Unit == "" || strings.HasSuffix("_"+info.Name, "_"+info.Unit) {
		return number
	}
	return number + " " + info.Unit
}

func words(name string) string { return strings.ReplaceAll(name, "_", " ") }

func mebibytes(bytes float64) string { return fmt.Sprintf("%.1f MiB", bytes/(1<<20)) }
