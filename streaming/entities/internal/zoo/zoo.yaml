# yaml-language-server: $schema=../../../../schema/statsgen.schema.json
version: 1

output:
  tables: &here { dir: ., package: zoo }
  enums: *here
  typescript: zoo.ts

enums:
  - { name: mood, values: [calm, hungry, afraid] }

tables:
  # The columns of beasts that are sent must not change, since testdata holds its updates.
  - name: beasts
    description: has a column of every kind.
    entities: true
    columns: &beast
      - { name: id, type: uint64, key: true }
      - { name: pos, type: "[3]float64" }
      - { name: health, type: int16, default: 20 }
      - { name: anger, type: float32, private: true }
      - { name: prey, type: ref(beasts) }
      - { name: name, type: string }
      - { name: mood, type: mood }
      - { name: tame, type: bool }
      - { name: age, type: int }
      - { name: owner, type: uint64 }
      - { name: path, type: "[][2]float32" }
      - { name: tags, type: "[2][]string" }
      - { name: pockets, type: "[9]uint8" }
      - { name: memory, type: "[][]int8", private: true }
      - { name: luck, type: uint8, default: 7, private: true } # added after the records in testdata were saved
  - { name: statues, entities: true, layout: stable, columns: *beast }
  - name: mobs
    description: is for the benchmarks.
    entities: true
    columns:
      - { name: id, type: uint64, key: true }
      - { name: pos, type: "[3]float64" }
      - { name: velocity, type: "[3]float32" }
      - { name: yaw, type: float32 }
      - { name: health, type: int16, default: 20 }
      - { name: kind, type: uint16 }
      - { name: flags, type: uint32 }
      - { name: anger, type: float32, private: true }
