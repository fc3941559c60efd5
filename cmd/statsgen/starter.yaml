# yaml-language-server: $schema=statsgen.schema.json
#
# A schema for statsgen. Keep the sections that you need, and delete the rest.
# Names are snake_case. A description that starts in lower case continues the
# name in the generated comment.
version: 1

# Paths are relative to this file. The Go outputs may share a package or not.
output:
  tables: { dir: game, package: game }
  enums: { dir: game, package: game }
  events: { dir: game, package: game }
  stats: { dir: game, package: game }
  typescript: web/schema.ts
  docs: docs/stats.md
  json_schema: statsgen.schema.json # for your editor; see the first line
  # Pins stat indexes and enum numbers, and records each table's layouts so that
  # old snapshots still read. Commit it. While nothing depends on those numbers
  # and no snapshot is kept, you may delete it to make any change.
  lock: schema.lock

# Hand-written Go types, and what their JSON looks like.
types:
  - { name: duration, go: Duration, import: time, ts: int64 }

# Go constants (TeamRed, TeamBlue), and a union of strings in TypeScript.
enums:
  - name: team
    description: is the side that a unit fights for.
    values: [red, blue]

# A Go struct with a batch type (HitBatch), and a TypeScript interface. A type is
# bool, string, a Go number type, error, an enum, an entry of types, an earlier
# event or ref(TABLE), or an array or slice of one, in quotes.
events:
  - name: hit
    description: says that a unit took damage.
    fields:
      - { name: team, type: team }
      - { name: pos, type: "[3]float32" }
      - { name: victim, type: ref(units), description: is the unit. }
      - { name: stun, type: duration, description: is how long it cannot move. }

# A structure of arrays: one slice per column, and handles that detect removal.
# To rename a table or a column, add was: old_name.
tables:
  - name: units
    description: holds every living unit.
    layout: packed # or stable, whose rows never move
    payload: false # true adds a column of any type: Units[T]
    columns:
      - { name: id, type: uint64, key: true } # adds ByID and SetID
      - { name: pos, type: "[3]float32" }
      - { name: health, type: int16, default: 100 } # what Add gives
      - { name: team, type: team }
      - { name: target, type: ref(units) } # a UnitsHandle
  - name: mobs
    description: holds creatures that are saved with their chunks, and sent to players nearby.
    entities: true # for package entities; needs the first two columns
    columns:
      - { name: id, type: uint64, key: true }
      - { name: pos, type: "[3]float64" }
      - { name: anger, type: float32, private: true } # saved, and never sent
  - name: claims
    description: holds facts about chunks.
    layout: paged # a row for each chunk: claims.SetOwner(coord, 7)
    columns:
      - { name: owner, type: uint64 }
      - { name: burning, type: bool, rare: true } # costs nothing where unused

# One frame's numbers, packed as []float32. A type is float, int, bool or an
# enum. The aggregate is latest, mean, max or sum. A counter is a total since
# the start. overlay gives a stat a line on screen. Append, never insert.
stats:
  - { name: frame_time_ms, type: float, unit: ms, aggregate: mean, description: Time that the last frame took. }
  - { name: unit_count, type: int, unit: units, overlay: true, description: Units alive. }
  - { name: leader, type: team, description: The team that is ahead. }
  - { name: kills, type: int, unit: units, kind: counter, description: Units killed since the start. }
