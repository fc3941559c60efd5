// Package terrain generates an endless landscape from a seed: seas, beaches,
// wooded hills, and mountains with overhangs and snow. The sea's surface is at y = 0.
//
// Only integer arithmetic is used, so a seed gives the same voxels on every platform.
package terrain
