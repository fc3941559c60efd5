// Package diag serves a live diagnostics page for any program that streams
// chunks: the stats overlay, the debug map, [streaming.Streamer.Explain] for a
// clicked chunk, the loaders that have waited longest, and plots of the last
// minute. [Probe.AddStats] adds a game's own stats.
//
//	page := diag.NewHandler()
//	http.Handle("/debug/stream", page)
//	probe := diag.Watch(page, "terrain", terrain)
//	defer probe.Close()
//	for running {
//		tracker.Update()
//		terrain.Tick()
//		probe.Publish(streaming.Frame{Time: frameTime, Pos: camera})
//	}
//
// The handler never touches a streamer. A browser's question waits until
// [Probe.Publish] answers it on the streamer's goroutine, and Publish never
// waits for a browser.
//
// The page is read-only and its files are embedded. It has no login and shows
// players' positions and sources' errors, so serve it on loopback or behind
// your own authentication.
package diag
