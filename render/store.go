package render

import (
	"fmt"

	"github.com/chunkstream/chunkstream/render/internal/atlas"
)

// The bounds on the memory that is taken on a guess, with one level and with several.
const (
	maxAdvanceCells       = 1920
	maxAdvanceLevelsCells = 2752
)

// store keeps the textures in step with the atlas.
type store struct {
	atlas    *atlas.Atlas
	table    atlas.Table
	roof     atlas.Roof
	textures *textures

	maxCells int
	endless  bool
	stale    bool // the table or the roof has changed since it was uploaded
}

func newStore(cfg Config, maxCells int) *store {
	s := &store{textures: newTextures(cfg.materials()), maxCells: maxCells, endless: cfg.Bounds == nil}
	s.atlas, s.table.Rays = atlas.New(maxCells, s.textures.palette.learn), 1
	if cfg.Material != nil {
		s.table.Rays = int(atlas.Rays) // without, all rays are stopped by the same voxels
	}
	return s
}

// upload gives the textures all that a view needs. After an error it can be called again.
func (s *store) upload(view atlas.View, withRoof bool) error {
	if needed, ok := s.atlas.Fit(&view); !ok {
		return fmt.Errorf("%w: the view needs %d atlas cells or more and the cap is %d; use a smaller radius", ErrTooLarge, needed, s.maxCells)
	}
	if x, y, z := view.Box.Size(); s.endless {
		// Most of what a landscape will need is taken with the first frame, which is slow anyway.
		most := maxAdvanceCells
		if view.Top > 0 {
			most = maxAdvanceLevelsCells
		}
		s.atlas.Expect(min(columnsShown(int(view.Top)+1, x, z)*min(y, 3)/2, most))
	}
	resetPixelStore()
	if err := s.textures.growPages(s.atlas); err != nil {
		return err
	}
	for cell, voxels := range s.atlas.Uploads() {
		s.textures.putCell(cell, voxels)
	}
	if err := s.textures.putBlocks(s.atlas.Blocks()); err != nil {
		return err
	}
	s.stale = s.table.Update(s.atlas, view) || s.stale
	s.stale = (withRoof && s.roof.Update(s.atlas, &s.table, view)) || s.stale
	if !s.stale {
		return nil
	}
	err := s.textures.putTable(s.table.Words, s.roof.Words)
	s.stale = err != nil
	return err
}

func (s *store) close() {
	s.textures.close()
	*s = store{atlas: atlas.New(0, nil)}
}
