package world

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/anvil"
	"github.com/chunkstream/chunkstream/world/internal/coarse"
	"github.com/chunkstream/chunkstream/world/internal/reduction"
	"github.com/chunkstream/chunkstream/world/internal/tilefile"
	"github.com/chunkstream/chunkstream/world/voxel"
)

const (
	// A world of no more chunks than this is reduced too quickly to be worth a cache.
	smallWorld = 1024
	// cacheExpiry is how long the default cache keeps a world that is not opened.
	cacheExpiry = 30 * 24 * time.Hour
)

// HorizonConfig describes a [Horizon]. The zero value is enough.
type HorizonConfig struct {
	// CacheDir is the folder for the coarse chunks of all worlds, and is made if
	// need be. The default is chunkstream/levels in [os.UserCacheDir], from which
	// worlds are removed after 30 days without use.
	CacheDir string
	// Workers is the number of goroutines that reduce the world in the
	// background. Zero means half of the processors.
	Workers int
	// NoWait makes LoadLevel return [lod.ErrNotReady] for a chunk whose part of
	// the world is not reduced yet. Set it for a pyramid that someone watches:
	// its workers then stay free for the chunks nearby.
	NoWait bool
}

// Horizon gives a world's chunks at every level of detail, and is the source of
// a pyramid of package lod. It is safe for concurrent use.
//
// A [Leveled] world makes those chunks itself. Any other is reduced from its fine
// chunks, in the background and nearest first, in parts 512 voxels wide. Seen from
// above, a landscape keeps its height and each material's share. An object, such as
// a MagicaVoxel scene, keeps its thin walls instead, by the rule of [voxel.Reducer].
//
// For a [Stamped] world the parts are cached on disk. One that is stale
// or damaged is made again, and a cache that cannot be written only costs time.
type Horizon struct {
	world    World
	leveled  Leveled // nil if the world is reduced
	noWait   bool
	rule     *coarse.Rule
	builder  *reduction.Builder // for a Leveled world it has nothing to do
	noCache  error
	unedited *unedited
}

// NewHorizon starts reducing a world, and returns at once. Give it the result of
// [Describe] if the world is drawn with its materials. Close it before the world.
//
// It fails for an endless world that is not [Leveled].
func NewHorizon(w World, cfg HorizonConfig) (*Horizon, error) {
	if w == nil || cfg.Workers < 0 {
		return nil, errors.New("world: a horizon needs a world, and Workers of 0 or more")
	}
	w = original(w)
	var material func(voxel.Voxel) voxel.Material
	if described, ok := w.(Described); ok {
		material = described.Material
	}
	leveled, isLeveled := w.(Leveled)
	_, isMinecraft := w.(*anvil.World) // which is land, even if it is small enough to frame as an object
	var focus voxel.Focus
	if !isLeveled {
		focus = w.Focus()
	}
	h := &Horizon{world: w, leveled: leveled, noWait: cfg.NoWait, rule: coarse.NewRule(material, !focus.Object || isMinecraft)}
	work := reduction.Config{Source: w, Rule: h.rule}
	if !isLeveled {
		bounds, bounded := w.Bounds()
		if !bounded {
			return nil, errors.New("world: an endless world cannot be reduced; give it a LoadLevel method")
		}
		work.Areas, work.Near = []streaming.Box{bounds}, streaming.Grid{}.ChunkAt(focus.Target)
		if work.Workers = cfg.Workers; cfg.Workers == 0 {
			work.Workers = max(runtime.GOMAXPROCS(0)/2, 1)
		}
		if stamped, ok := w.(Stamped); ok {
			work.Areas = stamped.Areas()
			h.noCache = addCache(&work, stamped, cfg.CacheDir, h.rule.Recipe())
		}
	}
	var err error
	if h.builder, err = reduction.Start(work); err != nil {
		return nil, fmt.Errorf("world: %w", err)
	}
	h.unedited = newUnedited(func(ctx context.Context, k lod.Key) (*voxel.Chunk, error) { return h.load(ctx, k, true) })
	return h, nil
}

// addCache sets the fields of work that are about the cache, if the world is worth one.
func addCache(work *reduction.Config, w Stamped, dir, recipe string) error {
	var chunks float64
	for _, area := range work.Areas {
		x, y, z := area.Size()
		chunks += float64(x) * float64(y) * float64(z)
	}
	if chunks <= smallWorld {
		return nil
	}
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("the far view cannot be cached, and will be made again next time: %w", err)
		}
		dir, work.Expiry = filepath.Join(user, "chunkstream", "levels"), cacheExpiry
	}
	work.Folder = tilefile.FolderOf(dir, w.ID())
	work.Stamp = func(box streaming.Box) (string, error) {
		stamp, err := w.Stamp(box)
		return recipe + stamp, err
	}
	return nil
}

// LoadLevel returns a new chunk. Level 0 is the world's own. Level 1 never
// waits for the background. A coarser chunk waits until its part of the world is
// reduced, and helps with that, unless NoWait is set.
func (h *Horizon) LoadLevel(ctx context.Context, k lod.Key) (*voxel.Chunk, error) {
	chunk, err := h.load(ctx, k, !h.noWait)
	h.unedited.forget(k)
	if err == nil && h.leveled == nil && reduction.SpansTiles(k.Level) {
		h.unedited.remember(k, chunk) // loading it again for an edit would stall a tick
	}
	return chunk, err
}

func (h *Horizon) load(ctx context.Context, k lod.Key, wait bool) (*voxel.Chunk, error) {
	switch {
	case k.Level == 0:
		return h.world.Load(ctx, k.Pos)
	case h.leveled != nil:
		return h.leveled.LoadLevel(ctx, k)
	}
	return h.builder.LoadLevel(ctx, k, wait)
}

// Fold puts an edited child, whose key is k, into its parent. It is the Fold of a pyramid's config.
//
// It compares the child with the world's own, so only the coarse voxels above
// changed ones change, and undoing an edit restores them. What is built in the
// open shows at every level, however thin. The first fold at a place loads the
// unedited child and parent. If that fails, it folds as [voxel.Reducer] does, and
// [Horizon.Err] says why.
func (h *Horizon) Fold(parent **voxel.Chunk, child *voxel.Chunk, k lod.Key) {
	if *parent == nil {
		*parent = voxel.Uniform(0)
	}
	if child == nil {
		child = voxel.Uniform(0)
	}
	uneditedParent, uneditedChild := h.unedited.get(k.Parent()), h.unedited.get(k)
	if uneditedParent == nil || uneditedChild == nil {
		h.rule.Reducer.Fold(*parent, child, k.Pos)
		return
	}
	h.rule.FoldEdit(*parent, child, uneditedParent, uneditedChild, k.Pos)
}

// Prefer makes the background work go on outwards from a position, and not from
// the world's focus. It is cheap enough to call with the camera's in each frame.
func (h *Horizon) Prefer(pos streaming.Vec3) { h.builder.Prefer(streaming.Grid{}.ChunkAt(pos)) }

// Progress returns how many of the world's parts are reduced or were found in the
// cache. Both numbers are 0 if there is nothing to reduce.
func (h *Horizon) Progress() (done, total int) { return h.builder.Progress() }

// Wait returns when the whole world is reduced. It fails if ctx is done first, or
// if the horizon or its world is closed.
func (h *Horizon) Wait(ctx context.Context) error { return h.builder.Wait(ctx) }

// Err returns a warning to show, or nil: the cache cannot be written, a fine chunk
// failed to load and is a hole in the coarse ones, or a fold could not load what
// it compares with. The horizon works on.
func (h *Horizon) Err() error { return errors.Join(h.noCache, h.builder.Err(), h.unedited.err()) }

// Close stops the background work and waits for it. The parts that are done stay
// in the cache. It leaves the world open, and never fails.
func (h *Horizon) Close() error {
	h.unedited.close()
	h.builder.Close(fmt.Errorf("world: the horizon: %w", fs.ErrClosed))
	return nil
}
