package entities

import (
	"log/slog"

	"github.com/chunkstream/chunkstream/streaming"
)

const defaultBudget = 256

// Config sets up a [World]. Zero means the default.
type Config struct {
	// Store keeps the entities, and nothing else: give them a layer or a cluster world of
	// their own. Without one nothing is saved, and a row stays live wherever it is.
	Store streaming.Store
	// Transient, if set, is asked once about each row that the game has added. If it returns
	// true the row is only sent, as without a Store. It must not change the table.
	Transient func(row int) bool
	// CanEdit, if set, says where this server may keep entities; on a cluster it is the
	// store's Owns. A chunk's rows are live only while it returns nil, and a row that moves
	// into a chunk that it refuses is put back.
	CanEdit func(streaming.Coord) error

	// Budget is how many chunks a tick loads. The default is 256.
	Budget int
	// Workers is the number of goroutines that read the Store. With 0, Tick does, and waits for it.
	Workers int
	// AutosaveTicks is how often changes are saved. The default is 300.
	AutosaveTicks int
	// MaxUnsaved is the number of unsaved chunks at which loads and crossings wait for a
	// Store that is failing or behind. The default is 4,096.
	MaxUnsaved int
	// Logger, if set, hears of rows that cannot be saved, failed loads and saves, and stalls.
	Logger *slog.Logger
}
