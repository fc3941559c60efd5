# What the debug map and Explain send to the web pages. After a change, run
# `go generate ./...`. Front ends fill these types themselves, so a new field is optional.
version: 1

output:
  lock: wire.lock
  enums: { dir: ., package: debugmap }
  events: { dir: ., package: debugmap }
  typescript: ../../web/map-wire.ts

types:
  - { name: loader_id, go: LoaderID, import: &streaming github.com/chunkstream/chunkstream/streaming, ts: string }
  - { name: chunk_state, go: ChunkState, import: *streaming, ts_import: ./stats-layout.js }
  - { name: residency, go: Residency, import: *streaming, ts_import: ./stats-layout.js }
  - { name: class, go: Class, import: *streaming, ts_import: ./stats-layout.js }
  - { name: axes, go: Axes, ts_import: ./map-snapshot.js }
  - { name: marks, go: Marks, ts_import: ./map-snapshot.js }
  - { name: counts, go: Counts, ts_import: ./map-snapshot.js }

enums:
  - name: mark
    description: is how the map draws a chunk.
    prefix: ""
    values:
      - { name: none, description: is neither asked for nor in memory. }
      - { name: queued, description: waits for its turn or a slot. }
      - { name: loading, description: means that its load has started. }
      - { name: loaded, description: "is resident, and within some Radius." }
      - { name: preloaded, description: "is resident ahead of need: preloaded, predicted or hinted." }
      - { name: unloading, description: "is in memory and trailing: active, but outside every PreloadRadius." }
      - { name: cached, description: is in memory and not wanted. }
      - { name: failed, description: means that its last load failed. }

events:
  - name: map_rect
    description: is a rectangle of cells, counted from the map's top left. It may stick out of the map.
    batch: none
    plain: true
    fields:
      - { name: x, type: int64, description: is its first column. }
      - { name: y, type: int64, description: is its first row. }
      - { name: w, type: int64, description: "is its width, or 0 if it is empty." }
      - { name: h, type: int64, description: is its height. }
      - { name: corners, type: "[]int", optional: true, description: "holds, for a round radius, the column and row of each corner of the part that it covers, clockwise. That outline ends one cell outside the map." }

  - name: map_loader
    description: is a loader as the map draws it.
    batch: none
    plain: true
    fields:
      - { name: id, type: loader_id, description: names it. }
      - { name: x, type: float64, description: "is its place, in cells from the map's left edge." }
      - { name: y, type: float64, description: "is its place, in cells from the map's top edge." }
      - { name: heading, type: "[2]float64", description: "is where it looks on the map: of length 1, or zero for none." }
      - { name: load, type: map_rect, description: is where its Radius cuts the layer. }
      - { name: preload, type: map_rect, description: is where its PreloadRadius cuts the layer. }
      - { name: unload, type: map_rect, description: is where its UnloadRadius cuts the layer. }

  - name: map_snapshot
    description: is a square of chunks from one layer, and the loaders that reach into it.
    batch: none
    plain: true
    fields:
      - { name: axes, type: axes, description: "holds the world axes (0 is X) of the columns, the rows and the layers. Rows run down the screen, along +Z or along −Y." }
      - { name: layered, type: bool, description: is whether the grid has more than this layer. }
      - { name: center, type: "[3]int32", description: is the chunk in the middle cell. }
      - { name: side, type: int, description: is the number of cells along each edge. It is odd. }
      - { name: marks, type: marks, description: "holds the number of each cell's mark, by rows from the top left." }
      - { name: ref_counts, type: counts, description: holds for each cell the number of loaders whose UnloadRadius covers it. }
      - { name: unsaved, type: "[]int", description: lists the cells whose edits are not yet in the store. }
      - { name: hidden, type: "[]int", optional: true, description: lists the cells that are resident and not shown. Only a level of a pyramid has it. }
      - { name: loaders, type: "[]map_loader", description: "holds the followed loader, then those nearest the centre that reach into the map." }
      - { name: followed, type: loader_id, description: "is the highlighted loader, or the zero ID if there is no loader at all." }
      - { name: previous, type: loader_id, description: is the one before it among all loaders. }
      - { name: next, type: loader_id, description: is the one after it. }
      - { name: loader_count, type: int, description: counts all loaders. }
      - { name: active, type: int, description: counts the tracker's active chunks. }
      - { name: events, type: int, description: counts the tracker's events in this frame. }

  - name: score_terms
    description: holds the weighted terms that add up to a chunk's score.
    batch: none
    plain: true
    fields:
      - { name: distance, type: float32, description: is for being close to the loader. }
      - { name: direction, type: float32, description: is for being ahead of it. }
      - { name: lod, type: float32, description: is for being of fine detail. }
      - { name: visibility, type: float32, description: is for being in its frustum. }

  - name: chunk_explanation
    description: is what Streamer.Explain says about a chunk, cut to a bounded size.
    batch: none
    plain: true
    fields:
      - { name: pos, type: "[3]int32", description: is the chunk. }
      - { name: level, type: int, optional: true, description: is its level in a pyramid. }
      - { name: summary, type: string, optional: true, description: "says why the chunk is or is not in memory, starting with the legend's word for its square." }
      - { name: why, type: string, description: "says why it is not resident, or is empty if it is." }
      - { name: error, type: string, description: "is the last error of loading or saving it, or empty." }
      - { name: state, type: chunk_state, description: is its state in the tracker. }
      - { name: residency, type: residency, description: says where its content is. }
      - { name: class, type: class, description: says how much it is wanted. }
      - { name: unsaved, type: bool, description: says that it has an edit that no store holds yet. }
      - { name: ref_count, type: int, description: counts the loaders whose UnloadRadius covers it. }
      - { name: loaders, type: "[]loader_id", description: lists the first few of those. }
      - { name: score, type: float32, description: ranks it within its class. }
      - { name: terms, type: score_terms, description: holds the parts of the score. }
      - { name: queue_position, type: int, description: "is 1 for the next chunk to load, and 0 if it is not queued." }
      - { name: slot, type: int, description: "is its slot, or −1 if it is not resident." }
      - { name: attempts, type: int, description: counts the loads that failed in a row. }
