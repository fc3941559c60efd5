# After a change, run go generate ./examples/server.
version: 1
output:
  tables: { dir: ., package: main }
  stats: { dir: ., package: main }

tables:
  - name: flock
    description: holds the sheep of the active plots.
    columns:
      - { name: home, type: "[2]int32", key: true, description: is the X and Z of the plot that it never leaves. }
      - { name: tile, type: uint8, description: is where it stands in that plot. }
      - { name: rest, type: uint8, default: 20, description: is the ticks until its next step. }

# Each one shows on the diagnostics page, and in /metrics with the prefix game_.
stats:
  - { name: players, type: int, overlay: true, description: Players who are connected. }
  - { name: sheep, type: int, overlay: true, description: Sheep in the active plots. }
  - { name: mown, type: int, unit: tiles, kind: counter, overlay: true, description: Tiles mown since the start. }
  - { name: trades, type: int, kind: counter, overlay: true, description: Loads of hay moved between plots. }
  - { name: sent, type: int, unit: bytes, kind: counter, description: Bytes sent to players. }
