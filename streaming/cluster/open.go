package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/internal/worldid"
	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
)

const maxWorldID = 4096

// Open joins the world called name, and makes it if it is new. A name is 1 to
// 64 letters, digits, '-' or '_'. The grid's chunk size and worldID, which stands
// for the generator, must be those that the world was made with.
//
// It does not wait until the world's chunks are listed, and a damaged chunk does not fail it.
//
// The context bounds the opening alone. The connection stays the caller's:
// close the streamer, then the DB, then the connection.
func Open(ctx context.Context, conn *nats.Conn, name string, grid streaming.Grid, worldID string, opts ...Option) (*DB, error) {
	n, err := format.CheckName(name)
	if err != nil {
		return nil, err
	}
	set := settings{lease: defaultLease, log: slog.Default()}
	for _, opt := range opts {
		if err := opt(&set); err != nil {
			return nil, err
		}
	}
	want, err := newWorld(grid, worldid.Current(worldID), *cmp.Or(set.areaSize, &defaultAreaSize))
	if err != nil {
		return nil, err
	}
	at, err := attach(ctx, conn, n, request{create: &want, replicas: set.replicas})
	if err != nil {
		return nil, inWorld(n, err)
	}
	if set.areaSize == nil {
		want.AreaSize = at.world.AreaSize
	}
	if worldid.Opens(worldID, string(at.world.ID)) {
		want.ID = at.world.ID
	}
	if err := sameWorld(at.world, want); err != nil {
		return nil, inWorld(n, err)
	}
	db, err := start(ctx, conn, n, at, set)
	return db, inWorld(n, err)
}

// Info describes a world that exists.
type Info struct {
	// Grid and WorldID are what [Open] needs. The grid has no bounds.
	Grid    streaming.Grid
	WorldID string
	// AreaSize is an area's extent in chunks; see [WithAreaSize].
	AreaSize streaming.Coord
	// Replicas is the number of NATS nodes that keep the world.
	Replicas int
	// Messages is what the stream holds: one for each saved chunk, and some for
	// areas, leases and the parts of large records.
	Messages int
}

// Stat describes the world called name, and changes nothing. If there is none,
// the error wraps [io/fs.ErrNotExist].
func Stat(ctx context.Context, conn *nats.Conn, name string) (Info, error) {
	n, err := format.CheckName(name)
	if err != nil {
		return Info{}, err
	}
	at, err := attach(ctx, conn, n, request{})
	if err != nil {
		return Info{}, inWorld(n, err)
	}
	chunk, area := at.world.ChunkSize, at.world.AreaSize
	return Info{
		Grid:     streaming.Grid{ChunkSize: streaming.Vec3{X: chunk[0], Y: chunk[1], Z: chunk[2]}},
		WorldID:  string(at.world.ID),
		AreaSize: streaming.Coord{X: area[0], Y: area[1], Z: area[2]},
		Replicas: at.info.Config.Replicas,
		Messages: int(at.info.State.Msgs),
	}, nil
}

func newWorld(grid streaming.Grid, id string, area format.AreaSize) (format.World, error) {
	tracker, err := streaming.NewTracker(grid) // checks the grid, and fills in its default
	if err != nil {
		return format.World{}, err
	}
	if len(id) > maxWorldID {
		return format.World{}, fmt.Errorf("%w: the world's ID has %d bytes, and the limit is %d", streaming.ErrLimit, len(id), maxWorldID)
	}
	size := tracker.Grid().ChunkSize
	return format.World{Format: format.Version, ID: []byte(id), ChunkSize: [3]float64{size.X, size.Y, size.Z}, AreaSize: area}, nil
}

func sameWorld(stored, want format.World) error {
	switch {
	case !bytes.Equal(stored.ID, want.ID):
		return fmt.Errorf("%w: it holds edits to %q, not %q; open that world, or choose another name", ErrWrongWorld, stored.ID, want.ID)
	case stored.ChunkSize != want.ChunkSize:
		return fmt.Errorf("%w: its chunk size is %v, not %v; use that grid, or choose another name", ErrWrongWorld, stored.ChunkSize, want.ChunkSize)
	case stored.AreaSize != want.AreaSize:
		return fmt.Errorf("%w: its area size is %v, not %v; leave out WithAreaSize, or choose another name", ErrWrongWorld, stored.AreaSize, want.AreaSize)
	}
	return nil
}
