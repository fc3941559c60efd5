package gen

import "github.com/chunkstream/chunkstream/internal/model"

// updates writes a table for each table of entities, which applies a viewer's updates.
func (w *tsFile) updates([]*model.Table) {}
