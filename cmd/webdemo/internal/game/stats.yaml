# The demo's own stats, which the overlay shows under the engine's. After a change, run
# `go generate ./...`.
version: 1

output:
  lock: stats.lock
  stats: { dir: ., package: game }
  typescript: ../../../../web/pages/demo/stats.ts

stats:
  - { name: dug, type: int, unit: tiles, kind: counter, overlay: true, description: Walls dug away. }
