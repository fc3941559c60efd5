version: 1
output:
  stats: { dir: ., package: main }
stats:
  - { name: dragons_slain, type: int, kind: counter, overlay: true, description: Dragons slain so far. }
  - { name: secret_doors, type: int }
