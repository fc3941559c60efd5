// Package metrics exports a streamer's stats, and a game's own, to Prometheus.
//
// The game's loop gives each tick to a [Collector], and a scrape reads the copy
// that the collector keeps. So a scrape never touches the streamer, and a slow
// one delays no tick. No label grows with the number of players or chunks.
//
// docs/metrics.md lists the metrics and some queries.
package metrics
