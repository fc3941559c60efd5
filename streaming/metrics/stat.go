package metrics

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/prometheus/client_golang/prometheus"
)

// stat is a schema's stat as a metric.
type stat struct {
	name   string
	desc   *prometheus.Desc
	kind   prometheus.ValueType
	unit   baseUnit
	states []string // an enum's values, each of which is a series of its own
}

// baseUnit converts to what Prometheus asks for. Dividing keeps 16 ms exactly 0.016.
type baseUnit struct {
	spellings  string // in lower case
	name       string
	times, per float64
}

var baseUnits = []baseUnit{
	{"ns nanos nanosecond nanoseconds", "seconds", 1, 1e9},
	{"us µs μs micros microsecond microseconds", "seconds", 1, 1e6},
	{"ms millis millisecond milliseconds", "seconds", 1, 1e3},
	{"s sec secs second seconds", "seconds", 1, 1},
	{"minute minutes", "seconds", 60, 1},
	{"h hour hours", "seconds", 3600, 1},
	{"byte bytes", "bytes", 1, 1},
	{"kb kilobytes", "bytes", 1e3, 1},
	{"mb megabytes", "bytes", 1e6, 1},
	{"gb gigabytes", "bytes", 1e9, 1},
	{"kib", "bytes", 1 << 10, 1},
	{"mib", "bytes", 1 << 20, 1},
	{"gib", "bytes", 1 << 30, 1},
	{"% pct percent", "ratio", 1, 100},
}

func (u baseUnit) is(word string) bool { return slices.Contains(strings.Fields(u.spellings), word) }

// Prometheus takes a name that ends like this for part of a counter, a histogram or a summary.
var reservedEndings = []string{"total", "count", "sum", "bucket"}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func wordsOf(text string) []string {
	return strings.Fields(notInName.ReplaceAllString(strings.ToLower(text), " "))
}

// newStat names a stat by Prometheus's conventions. Dashboards hold these names,
// so the rules must not change.
func newStat(prefix string, info streaming.StatInfo, labels prometheus.Labels) stat {
	s := stat{kind: prometheus.GaugeValue, unit: baseUnit{times: 1, per: 1}, states: info.Values}
	words := wordsOf(info.Name)
	if info.Kind == "counter" {
		s.kind = prometheus.CounterValue
		words = slices.DeleteFunc(words, func(w string) bool { return w == "total" })
	}
	help := cmp.Or(strings.Join(strings.Fields(info.Description), " "), "The stat "+info.Name+".")
	if i := slices.IndexFunc(baseUnits, func(u baseUnit) bool { return u.is(strings.ToLower(info.Unit)) }); i >= 0 {
		s.unit = baseUnits[i]
		if n := len(words); n > 0 && (s.unit.is(words[n-1]) || words[n-1] == s.unit.name) {
			words = words[:n-1]
		}
		words = append(slices.DeleteFunc(words, func(w string) bool { return strings.EqualFold(w, info.Unit) }), s.unit.name)
	} else if info.Unit != "" {
		help += " Unit: " + info.Unit + "."
	}
	switch {
	case s.kind == prometheus.CounterValue:
		words = append(words, "total")
	case len(words) == 0 || slices.Contains(reservedEndings, words[len(words)-1]):
		unit := wordsOf(info.Unit)
		if len(unit) == 0 || slices.Contains(reservedEndings, unit[len(unit)-1]) {
			unit = []string{"value"}
		}
		words = append(words, unit...)
	}
	var variable []string
	if len(s.states) > 0 {
		variable = []string{"state"}
	}
	s.name = prefix + strings.Join(words, "_")
	s.desc = prometheus.NewDesc(s.name, help, variable, labels)
	return s
}

func (s *stat) collect(out chan<- prometheus.Metric, value float64) {
	send := func(value float64, state ...string) {
		m, err := prometheus.NewConstMetric(s.desc, s.kind, value, state...)
		if err != nil { // only a hand-written DescribeStats can cause it
			m = prometheus.NewInvalidMetric(s.desc, err)
		}
		out <- m
	}
	if len(s.states) == 0 {
		send(value * s.unit.times / s.unit.per)
	}
	for number, state := range s.states {
		if float64(number) == value {
			send(1, state)
		} else {
			send(0, state)
		}
	}
}
