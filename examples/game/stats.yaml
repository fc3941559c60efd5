# The game's own stats. Each one with "overlay: true" gets a line in the HUD.
version: 1
output:
  stats: { dir: ., package: main }
stats:
  - { name: hour, type: float, overlay: true, description: The time of day. }
  - { name: edits, type: int, unit: voxels, kind: counter, overlay: true, description: Voxels dug or built. }
  - { name: swimming, type: bool, overlay: true, description: Whether the player is in water. }
