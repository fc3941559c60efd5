package render

import "github.com/chunkstream/chunkstream/render/internal/gpu"

// The texture units of the scene's program.
const (
	tableUnit = iota
	blocksUnit
	materialsUnit
)

// textures is a store in graphics memory. The zero textures hold nothing yet.
type textures struct {
	blocks, materials buffer
	table             array // the roof comes after the table
	version           int   // that of the store's table
}

// upload brings the textures up to date. After an error it can be called again.
func (t *textures) upload(d gpu.Device, s *store) error {
	blocks, materials := s.atlas.Blocks(), s.atlas.Materials()
	made, err := t.blocks.follow(d, blocks, mostWords(blocks, d.Limits()), true)
	if err != nil {
		return err
	}
	// A software rasteriser takes time to make an array, so one is enough for a frame.
	if _, err := t.materials.follow(d, materials, mostWords(materials, d.Limits()), !made); err != nil || t.version == s.version {
		return err
	}
	table, roof := s.table.Words, s.roof.Words
	if err := t.table.reserve(d, len(table)+len(roof)); err != nil {
		return err
	}
	t.table.words.Put(0, table)
	t.table.words.Put(len(table), roof)
	t.version = s.version
	return nil
}

func (t *textures) inputs() [3]gpu.Texture {
	return [...]gpu.Texture{tableUnit: t.table.words, blocksUnit: t.blocks.current.words, materialsUnit: t.materials.current.words}
}

func (t *textures) close() {
	t.blocks.close()
	t.materials.close()
	t.table.close()
}
