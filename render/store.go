package render

import (
	"fmt"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
	"github.com/chunkstream/chunkstream/render/internal/gpu"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// store is the chunks as the shader reads them, in main memory.
type store struct {
	atlas    *atlas.Atlas
	table    atlas.Table
	roof     atlas.Roof
	version  int // rises when the table or the roof changes
	maxCells int

	materialOf func(voxel.Voxel) voxel.Material
}

func newStore(cfg Config, maxCells int) *store {
	s := &store{maxCells: maxCells, materialOf: cfg.materials()}
	s.atlas = atlas.New(maxCells, func(v voxel.Voxel) (atlas.Kind, atlas.Look) { return describe(s.materialOf(v)) })
	s.table.Rays = 1
	if cfg.Material != nil {
		s.table.Rays = int(atlas.Rays) // without, all rays are stopped by the same voxels
	}
	return s
}

// update makes all that a view needs, within a device's limits. After an error it can be called again.
func (s *store) update(view atlas.View, withRoof bool, limits gpu.Limits) error {
	if err := s.build(view); err != nil {
		return err
	}
	if s.checkHeaps(limits) != nil {
		s.atlas.Evict()
		if err := s.build(view); err != nil {
			return err
		}
		if err := s.checkHeaps(limits); err != nil {
			return err
		}
	}
	if s.table.Update(s.atlas, view) {
		s.version++
	}
	if withRoof && s.roof.Update(s.atlas, &s.table, view) {
		s.version++
	}
	return nil
}

func (s *store) build(view atlas.View) error {
	if needed, ok := s.atlas.Fit(&view); !ok {
		return fmt.Errorf("%w: the view needs %d atlas cells or more and the cap is %d; use a smaller radius", ErrTooLarge, needed, s.maxCells)
	}
	s.atlas.Build()
	return nil
}

func (s *store) checkHeaps(limits gpu.Limits) error {
	for _, h := range [...]*atlas.Heap{s.atlas.Blocks(), s.atlas.Materials()} {
		if most := mostWords(h, limits); h.Len() > most {
			return tooManyWords(h.Len(), most)
		}
	}
	return nil
}

func mostWords(h *atlas.Heap, limits gpu.Limits) int { return min(h.Limit, limits.Words) }
