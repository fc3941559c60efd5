//go:build !js

package game

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/store"
)

// saveFile is the streamer's store. Its DB may be replaced once the streamer is
// closed, when no other goroutine uses it.
type saveFile struct {
	*store.DB
	path, worldID string
}

// Indexes lets the streamer use the DB's index, since loads go to the DB unchanged.
func (s *saveFile) Indexes(other streaming.Store) bool { return other == streaming.Store(s) }

func openSave(path, worldID string) (*saveFile, error) {
	db, err := store.Open(path, streaming.Grid{}, worldID)
	if err != nil {
		return nil, err
	}
	return &saveFile{db, path, worldID}, nil
}

// rescue saves to a new file. complete says that it has the earlier edits too.
func (g *Game) rescue() (path string, complete bool, err error) {
	s := g.save
	_ = s.Close() // its failure is being reported already
	dir, err := os.MkdirTemp("", "chunkstream-rescue-")
	if err != nil {
		return "", false, err
	}
	path = filepath.Join(dir, filepath.Base(s.path))
	report, err := store.SalvageWithReport(context.Background(), s.path, path, streaming.Grid{}, s.worldID, nil)
	complete = err == nil && report.Exact
	copied, err := store.Open(path, streaming.Grid{}, s.worldID)
	if err == nil {
		s.DB = copied
		err = errors.Join(g.stream.Close(), s.Close())
	}
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	return path, complete, err
}
