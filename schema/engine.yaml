# The engine's enums, tables, events and stats. After a change, run
# `go generate ./...`. docs/schema.md describes every key.
version: 1

output:
  lock: engine.lock
  tables: { dir: ../internal/soa, package: soa, enums: [class, residency, stream_state, stall_reason, change_kind, feed_kind] }
  enums: { dir: ../streaming, package: streaming }
  events: { dir: ../streaming, package: streaming }
  stats: { dir: ../streaming, package: streaming }
  typescript: ../web/stats-layout.ts
  docs: ../docs/stats.md

# Hand-written Go types that events use, and their shape in TypeScript.
types:
  - { name: coord, go: Coord, ts: { x: int32, y: int32, z: int32 } }
  - { name: vec3, go: Vec3, ts: { x: float64, y: float64, z: float64 } }
  - { name: loader_id, go: LoaderID, ts: string }

enums:
  - name: stream_state
    description: says whether a streamer has caught up with its loaders.
    prefix: ""
    values:
      - { name: idle, description: means that nothing is pending. }
      - { name: loading, description: means that chunks are pending and arriving. }
      - { name: stalled, description: means that chunks are pending and none is arriving. }

  - name: stall_reason
    description: says why a streamer is stalled.
    prefix: Stall
    values:
      - { name: none, description: means that it is not stalled. }
      - { name: slow_source, description: means that loads are running but none has ended for 30 ticks. }
      - { name: no_slot, description: means that every usable slot holds a chunk at least as urgent. }
      - { name: paused, description: means that streaming is paused. }
      - { name: failing_loads, description: means that the pending chunks failed and wait for a retry. }
      - { name: save_queue_full, description: means that too many edited chunks are unsaved. }

  - name: chunk_state
    description: is a chunk's state in the tracker.
    prefix: Chunk
    values:
      - { name: inactive, description: means that no loader holds the chunk. }
      - { name: preloaded, description: means that its last event was a Preload. }
      - { name: loaded, description: means that its last event was a Load. }

  - name: residency
    description: says where a chunk's content is in a streamer.
    prefix: ""
    values:
      - { name: absent, description: means not in memory and not asked for. }
      - { name: queued, description: means wanted and waiting for its turn or a slot. }
      - { name: in_flight, description: means that its load has started. }
      - { name: resident, description: "means in memory, with a slot." }
      - { name: failed, description: means that its last load failed and will be retried. }
      - { name: held, description: "means edited and evicted, and kept in memory until it is saved." }

  - name: class
    description: is how much a chunk is wanted. A chunk is evicted only for one of an earlier class.
    prefix: Class
    values:
      - { name: near, description: "is the 3×3×3 around a loader, within its Radius." }
      - { name: visible, description: is within some Radius. }
      - { name: urgent, description: "is within an urgent hint. It loads before visible chunks, but never evicts one." }
      - { name: preload, description: is within some PreloadRadius. }
      - { name: predicted, description: is around a point ahead on a predicted curve. }
      - { name: hinted, description: is within a hint. }
      - { name: trailing, description: "is active but outside every PreloadRadius: kept, never queued." }
      - { name: cached, description: is resident and not wanted. }
      - { name: unwanted, description: is neither resident nor wanted. }

  - name: state
    description: is where a chunk is on its way into memory. In the first four, it loads when its turn comes.
    local: true
    values:
      - { name: untouched, description: means that nothing has been done for the chunk. }
      - { name: reopened, description: "is untouched, except that its loaders may have passed it over while it was not." }
      - { name: unstored, description: "means that the store lacks it, and it waits for its turn to be generated." }
      - { name: due, description: "means that its load failed, and it may be tried again." }
      - { name: resting, description: "means that its load failed, and it is not yet due." }
      - { name: blocked, description: means that no slot can be had for it. }
      - { name: loading, description: means that it is in a job. }
      - { name: resident, description: means that it has content and a slot. }

  - name: change_kind
    description: says what happened to a chunk in a tick.
    prefix: Chunk
    values:
      - { name: activated, description: "means that the chunk became both resident and active, by a load or from the cache." }
      - { name: deactivated, description: means that an activated chunk was unloaded or evicted. }
      - { name: edited, description: means that the chunk was edited since the last tick. }
      - { name: load_failed, description: means that a load failed. It will be retried while the chunk is wanted. }

  - name: feed_kind
    description: says what happened to a chunk in one loader's view.
    prefix: ""
    values:
      - { name: entered, description: means that the chunk came within the loader's Radius. }
      - { name: left, description: "means that the chunk passed the loader's UnloadRadius, or the loader was removed." }
      - { name: updated, description: means that a chunk that had entered has changed. Only an Outbox gives it. }

events:
  - name: load_chunk
    description: says that a chunk came within some loader's Radius.
    batch: none
    fields:
      - { name: pos, type: coord, description: is the chunk. }
      - { name: world_pos, type: vec3, description: is the chunk's centre. }
      - { name: loaded_for, type: "[]loader_id", description: lists the loaders whose Radius covers it. It is read-only and lives as long as its batch. }

  - name: preload_chunk
    description: says that an inactive chunk came within some PreloadRadius, and no Radius.
    batch: none
    fields:
      - { name: pos, type: coord, description: is the chunk. }
      - { name: world_pos, type: vec3, description: is the chunk's centre. }
      - { name: loaded_for, type: "[]loader_id", description: lists the loaders whose PreloadRadius covers it. It is read-only and lives as long as its batch. }

  - name: unload_chunk
    description: says that an active chunk is now outside every UnloadRadius.
    batch: none
    fields:
      - { name: pos, type: coord, description: is the chunk. }
      - { name: world_pos, type: vec3, description: is the chunk's centre. }

  - name: change
    description: is one thing that happened to a chunk in a tick.
    batch: private
    fields:
      - { name: kind, type: change_kind, description: says what happened. }
      - { name: pos, type: coord, description: is the chunk. }
      - { name: err, type: error, description: "is the cause of a ChunkLoadFailed, and otherwise nil." }

  - name: feed_event
    description: says that a chunk entered or left one loader's view.
    batch: none
    fields:
      - { name: kind, type: feed_kind, description: is Entered or Left. }
      - { name: pos, type: coord, description: is the chunk. }

tables:
  - name: loaders
    description: holds a tracker's loaders.
    layout: stable
    payload: true
    columns:
      - { name: chunk, type: "[3]int32", description: is the chunk of the position last given. }
      - { name: changed, type: bool, description: is set while the row waits for the next update. }
      - { name: placed, type: bool, description: is set from the loader's first update on. }

  - name: chunks
    description: holds where each chunk stands in an engine. Its payload is the content of those in memory.
    layout: paged
    payload: true
    columns:
      - { name: class, type: class, default: cached, max: cached, description: is how much the chunk is wanted. One that is not wanted at all counts as cached. }
      - { name: resident, type: bool, description: means that it has content and a slot. }
      - { name: state, type: state, max: loading, rare: true, description: is the state of a chunk that is not resident. }
      - { name: active, type: bool, description: means that the tracker holds it. }
      - { name: activated, type: bool, description: means that the game was last told that it is activated. }
      - { name: held, type: bool, rare: true, description: means that it has content and no slot. }
      - { name: unreported, type: bool, rare: true, description: "means that it has changed, and the game has yet to hear of that." }
      - { name: stale, type: bool, rare: true, description: "means that it is in memory, and the store has newer content." }
      - { name: overtaken, type: bool, rare: true, description: means that newer content has made a load of it start again. }
      - { name: requested, type: bool, rare: true, description: means that a request waits for it. }
      - { name: slot, type: int32, default: -1, description: "is the slot of a resident chunk, once that has a number." }
      - { name: version, type: uint64, description: is the version of the content of a chunk that is in memory. }

# Indexes are pinned in engine.lock: append, never insert. A stat with no "from"
# is set by a line in streaming/stats.go.
stats:
  - { name: frame_time_ms, type: float, unit: ms, aggregate: mean, description: Time that the last frame took. }
  - { name: camera_x, type: float, unit: world units, aggregate: latest, from: Frame.Pos.X, description: The camera's X position. }
  - { name: camera_y, type: float, unit: world units, aggregate: latest, from: Frame.Pos.Y, description: The camera's Y position. }
  - { name: camera_z, type: float, unit: world units, aggregate: latest, from: Frame.Pos.Z, description: The camera's Z position. }
  - { name: camera_yaw, type: float, unit: degrees, aggregate: latest, from: Frame.Yaw, description: The camera's turn about the vertical. }
  - { name: camera_pitch, type: float, unit: degrees, aggregate: latest, from: Frame.Pitch, description: The camera's tilt above the horizon. }
  - { name: loaded_chunks, type: int, unit: chunks, aggregate: latest, from: TickStats.TotalLoaded, description: Resident chunks. }
  - { name: atlas_total, type: int, unit: cells, aggregate: latest, from: Frame.AtlasTotal, description: Cells that the renderer's atlas has room for. }
  - { name: atlas_used, type: int, unit: cells, aggregate: latest, from: Frame.AtlasUsed, description: Cells of the atlas that hold a chunk. }
  - { name: wasm_memory_bytes, type: int, unit: bytes, aggregate: latest, description: "Memory that the Go runtime holds, in WebAssembly or outside it." }
  - { name: pending_chunks, type: int, unit: chunks, aggregate: latest, from: TickStats.PendingCount, description: Chunks within some Radius that are not resident. }
  - { name: streaming_state, type: stream_state, aggregate: latest, from: TickStats.State, description: Whether the streamer has caught up. }
  - { name: loaded_this_tick, type: int, unit: chunks, aggregate: latest, from: TickStats.LoadedThisTick, description: Chunks made resident in the last tick. }
  - { name: unloaded_this_tick, type: int, unit: chunks, aggregate: latest, from: TickStats.UnloadedThisTick, description: Chunks evicted in the last tick. }
  - { name: chunk_budget, type: int, unit: chunks, aggregate: latest, from: TickStats.Budget, description: What a tick may spend on making chunks resident. }
  - { name: cached_chunks, type: int, unit: chunks, aggregate: latest, from: TickStats.CachedCount, description: Resident chunks outside every Radius. }
  - { name: camera_chunk_x, type: int, unit: chunks, aggregate: latest, description: X of the camera's chunk. }
  - { name: camera_chunk_y, type: int, unit: chunks, aggregate: latest, description: Y of the camera's chunk. }
  - { name: camera_chunk_z, type: int, unit: chunks, aggregate: latest, description: Z of the camera's chunk. }
  - { name: budget_used, type: float, unit: chunks, aggregate: latest, from: TickStats.BudgetUsed, description: What the last tick spent of its budget. }
  - { name: stall_reason, type: stall_reason, aggregate: latest, from: TickStats.Reason, description: Why the streamer is stalled. }
  - { name: in_flight_chunks, type: int, unit: chunks, aggregate: latest, from: TickStats.InFlight, description: Loads that have started and not ended. }
  - { name: failed_chunks, type: int, unit: chunks, aggregate: latest, from: TickStats.Failed, description: Wanted chunks whose last load failed. }
  - { name: unsaved_chunks, type: int, unit: chunks, aggregate: latest, from: TickStats.Unsaved, description: Edited chunks that are not yet in the store. }
  - { name: save_failing, type: bool, aggregate: latest, description: Whether the last attempt to save failed. }
  - { name: active_chunks, type: int, unit: chunks, aggregate: latest, description: Chunks that the tracker holds as loaded or preloaded. }
  - { name: tracker_events, type: int, unit: events, aggregate: latest, from: TickStats.Events, description: "Loads, Preloads and Unloads since the tick before." }
  - { name: load_batches, type: int, unit: batches, aggregate: latest, kind: counter, from: Traffic.Batches, description: "Batches in which loads have been started. Each has up to 64 chunks of one page." }
  - { name: sent_bytes, type: int, unit: bytes, aggregate: latest, kind: counter, from: Traffic.SentBytes, description: Bytes that outboxes have reported as sent to players. }
  - { name: throttled_loaders, type: int, unit: loaders, aggregate: latest, from: Traffic.Throttled, description: Loaders whose chunks are in memory and wait for the network. }
