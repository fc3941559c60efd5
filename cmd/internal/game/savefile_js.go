package game

import (
	"errors"
	"io"

	"github.com/chunkstream/chunkstream/streaming"
)

var errNoFiles = errors.New("a browser has no save files; set Config.Store")

// saveFile is never made in a browser.
type saveFile struct {
	streaming.Store
	io.Closer
	path string
}

func openSave(string, string) (*saveFile, error) { return nil, errNoFiles }

func (*Game) rescue() (path string, complete bool, err error) { return "", false, errNoFiles }
