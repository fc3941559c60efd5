package main

import (
	"context"
	"image/color"
	"math"

	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// A save file holds these numbers, so new materials go at the end.
const (
	air voxel.Voxel = iota
	water
	sand
	grass
	rock
	brick
	glass
	lamp
)

var blocks = [...]voxel.Voxel{brick, glass, lamp}

var materials = map[voxel.Voxel]voxel.Material{
	water: {Color: color.RGBA{R: 40, G: 120, B: 180}, Transparency: 0.88, Liquid: true},
	sand:  {Color: color.RGBA{R: 222, G: 204, B: 150}},
	grass: {Color: color.RGBA{R: 104, G: 160, B: 66}},
	rock:  {Color: color.RGBA{R: 136, G: 130, B: 124}},
	brick: {Color: color.RGBA{R: 176, G: 78, B: 58}},
	glass: {Color: color.RGBA{R: 190, G: 230, B: 240}, Transparency: 0.7},
	lamp:  {Color: color.RGBA{R: 255, G: 214, B: 130}, Emission: 1},
}

func material(v voxel.Voxel) voxel.Material { return materials[v] }
func solid(v voxel.Voxel) bool              { return material(v).Solid() }

// height is the ground's, over a sea at 0.
func height(x, z float64) float64 {
	return 4 + 14*math.Sin(x/31)*math.Cos(z/43) + 3*math.Sin(x/9+z/13) + 40*math.Sin(x/190)*math.Sin(z/230)
}

// generate makes a chunk at any level of detail, by sampling the land at the size of that level's voxels.
func generate(_ context.Context, k lod.Key) (*voxel.Chunk, error) {
	const n = voxel.ChunkSize
	size := float64(int(1) << k.Level)
	at := func(pos int32, i int) float64 { return (float64(pos)*n + float64(i)) * size }
	if at(k.Pos.Y, 0) > 64 { // above every hill
		return voxel.Uniform(air), nil
	} else if at(k.Pos.Y, n) < -64 {
		return voxel.Uniform(rock), nil
	}
	voxels := new([voxel.ChunkVolume]voxel.Voxel)
	for i := range n * n {
		x, z := i%n, i/n
		ground := height(at(k.Pos.X, x), at(k.Pos.Z, z))
		for y := range n {
			switch v, bottom := &voxels[voxel.Index(x, y, z)], at(k.Pos.Y, y); {
			case bottom < ground-2*size:
				*v = rock
			case bottom < ground && ground < 2:
				*v = sand
			case bottom < ground:
				*v = grass
			case bottom < 0:
				*v = water
			}
		}
	}
	return voxel.FromVoxels(voxels), nil
}
