// Package streaming decides which chunks of a world must be in memory around
// moving players, loads them in order within a budget, and never loses an edit.
//
// A frame is three calls:
//
//	tracker.Move(player, pos)
//	tracker.Update()
//	tick := streamer.Tick()
//
// # By task
//
//   - Divide the world: [Grid], [Coord], [Box].
//   - Say where the players are: [Tracker], [Loader], [View].
//   - React to chunks coming and going: [Events], [Subscription].
//   - Send each player its chunks: [Outbox], or [Feed] for the events alone.
//   - Load content: [Streamer], [Config], [Source], [Sink], [Slots], [Change].
//   - Tune the order: [Class], [PriorityWeights], [Loader.Share], [Streamer.PreloadView], [Streamer.Predict].
//   - Load one chunk now, or again: [Streamer.Fetch], [Streamer.Invalidate].
//   - Schedule loads yourself: [ComputePriority], [LoadQueue].
//   - Keep edits: [Streamer.Edit], [Streamer.EditAll], [Streamer.Flush], [Codec], [Store], and package store.
//   - Generate ahead of time: [Streamer.Pregenerate], and package stages for features that cross borders.
//   - See far: package lod.
//   - Keep a player's copy of the world: package mirror. Save and send mobs: package entities.
//   - Stop: [Streamer.Close], [Streamer.Shutdown], [Streamer.Unsaved].
//   - See what is going on: [TickStats], [Streamer.Explain], [Streamer.FrameStats], and packages diag and metrics.
//
// # Goroutines
//
// A tracker and all that comes from it (events, subscriptions, feeds, streamers,
// outboxes and requests) belong to one goroutine, and take no locks. Only [Source.Load],
// [Codec.Decode] and the [Store] are called on others. A streamer's callbacks
// must not call Update, Tick or Close.
package streaming
