// Package vox reads MagicaVoxel .vox files, with their scene graph as it stands
// at frame 0. Hidden nodes and layers are left out.
//
// MagicaVoxel has z up. Its cell (x, y, z) becomes the voxel (x, z, -1-y), which
// keeps the scene upright and unmirrored. A material is the file's colour index.
//
// Most programs call world.Open instead of [Read].
package vox
