# After a change, run go generate ./examples/multiplayer/...
version: 1
output:
  tables: { dir: ., package: game }
  typescript: ../../../../web/pages/multiplayer/creatures.ts

tables:
  - name: creatures
    description: holds the players and the sheep.
    entities: true
    columns:
      - { name: id, type: uint64, key: true }
      - { name: pos, type: "[3]float64", description: "is a player's eye, or a sheep's feet." }
      - { name: player, type: bool, description: is false for a sheep. }
      - { name: coat, type: uint8, default: 240, description: "is how light a sheep is, from 0 to 255." }
      - { name: heading, type: float32, private: true, description: "is where a sheep is going, in degrees." }
