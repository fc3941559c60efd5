//go:build unix || windows

package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/streaming"
)

var errFault = errors.New("the disk is on strike")

type faultMode int

const (
	healthy     faultMode = iota
	savesFail             // and write nothing
	answersLost           // saves are written, and reported as failed
	loadsFail
	faultModes
)

// faulty is a file that fails on demand. Holding its lock keeps the file still.
type faulty struct {
	*DB
	sync.RWMutex
	mode faultMode
}

func (f *faulty) set(mode faultMode) {
	f.Lock()
	defer f.Unlock()
	f.mode = mode
}

func (f *faulty) Load(ctx context.Context, c streaming.Coord) ([]byte, bool, error) {
	f.RLock()
	defer f.RUnlock()
	if f.mode == loadsFail {
		return nil, false, errFault
	}
	return f.DB.Load(ctx, c)
}

func (f *faulty) Indexes(s streaming.Store) bool { return s == streaming.Store(f) }

func (f *faulty) Lacks(ctx context.Context, chunks []streaming.Coord, lacks []bool) error {
	f.RLock()
	defer f.RUnlock()
	if f.mode == loadsFail {
		return errFault
	}
	return f.DB.Lacks(ctx, chunks, lacks)
}

func (f *faulty) Save(ctx context.Context, batch []streaming.Record) error {
	f.RLock()
	defer f.RUnlock()
	if f.mode == savesFail {
		return errFault
	}
	if err := f.DB.Save(ctx, batch); err != nil || f.mode != answersLost {
		return err
	}
	return errFault
}

// step is one thing that happens, as a number so that a list of them shrinks.
type step int

var stepKinds = [...]string{"edit", "edit", "edit", "edit", "edit", "frame", "frame", "move", "move", "move", "settle", "flush", "fault", "fault", "reopen", "crash"}

func (s step) kind() string { return stepKinds[int(s)%len(stepKinds)] }

func (s step) arg() int { return int(s) / len(stepKinds) }

// run plays steps against a real file, and against maps of what it should hold.
type run struct {
	t      *testing.T
	path   string
	config streaming.Config[int]
	store  *faulty
	game   *game

	x, clock        int
	latest, flushed map[streaming.Coord]int
	owner           map[int]streaming.Coord // of each version
}

func (r *run) start() {
	db, err := Open(r.path, streaming.Grid{}, testWorld)
	must(r.t, err)
	db.file.bolt.NoSync = true // no step cuts the power
	r.store = &faulty{DB: db}
	r.config.Store = r.store
	r.game = newGame(r.t, 1, r.config)
	r.game.moveTo(r.x)
	r.game.settle()
}

func (r *run) stop() error {
	if r.store.mode != healthy && r.game.Close() == nil {
		return r.store.Close()
	}
	r.store.set(healthy)
	return errors.Join(r.game.Close(), r.store.Close())
}

func (r *run) do(s step) error {
	switch s.kind() {
	case "edit":
		c := streaming.Coord{X: int32(r.x + s.arg()%3 - 1), Y: int32(s.arg() / 3 % 2)}
		seen := r.latest[c]
		r.clock++
		err := r.game.Edit(c, func(v *int) { seen, *v = *v, r.clock })
		if errors.Is(err, streaming.ErrNotResident) {
			return nil
		}
		if err != nil || seen != r.latest[c] {
			return fmt.Errorf("editing %v: saw version %d (%w), want %d", c, seen, err, r.latest[c])
		}
		r.latest[c], r.owner[r.clock] = r.clock, c
	case "frame":
		r.game.frame()
	case "move":
		r.x = s.arg() % 5
		r.game.moveTo(r.x)
		r.game.frame()
	case "settle":
		r.store.set(healthy)
		r.game.settle()
	case "flush":
		err := r.game.Flush(r.t.Context())
		if err == nil {
			r.flushed = maps.Clone(r.latest)
			return r.checkFile()
		}
		if r.store.mode != savesFail && r.store.mode != answersLost {
			return fmt.Errorf("flushing to a healthy store: %w", err)
		}
	case "fault":
		r.store.set(faultMode(s.arg()) % faultModes)
	case "reopen":
		err := r.stop()
		r.flushed = maps.Clone(r.latest)
		r.start()
		return errors.Join(err, r.checkFile())
	case "crash":
		// What is in the file now is all that outlives the program.
		r.store.Lock()
		remains := readFile(r.t, r.path)
		r.store.Unlock()
		err := errors.Join(r.stop(), os.WriteFile(r.path, remains, 0o600))
		r.start()
		err = errors.Join(err, r.checkFile())
		for c := range r.latest {
			r.latest[c], _ = savedVersion(r.store, c)
		}
		r.flushed = maps.Clone(r.latest)
		return err
	}
	return nil
}

// checkFile wants of each chunk one of its own versions, no older than the last flush.
func (r *run) checkFile() error {
	for c, latest := range r.latest {
		v, err := savedVersion(r.store.DB, c)
		if err != nil || v < r.flushed[c] || v > latest || (v != 0 && r.owner[v] != c) {
			return errors.Join(fmt.Errorf("the file has version %d of %v, want %d to %d", v, c, r.flushed[c], latest), err)
		}
		if v != 0 && lacking(r.t, r.store.DB, c)[0] {
			return fmt.Errorf("the file has version %d of %v, and says that it lacks it", v, c)
		}
	}
	return nil
}

func (r *run) checkResident() error {
	for c, want := range r.latest {
		if v, ok := r.game.Get(c); ok && v != want {
			return fmt.Errorf("chunk %v is resident as version %d, want %d", c, v, want)
		}
	}
	return nil
}

func TestNoSequenceOverARealFileShowsAnOldOrMissingValue(t *testing.T) {
	t.Parallel()
	path := tempPath(t)
	parameters := property.Parameters(t, 100)
	parameters.MinSize, parameters.MaxSize, parameters.MaxShrinkCount = 40, 160, 200
	properties := gopter.NewProperties(parameters)
	properties.Property("edits, moves, flushes, faults, reopenings and crashes", prop.ForAll(func(setup int, steps []int) string {
		defer os.Remove(path)
		r := run{t: t, path: path, latest: map[streaming.Coord]int{}, owner: map[int]streaming.Coord{}}
		r.config = streaming.Config[int]{
			Workers:       setup % 2 * 2,
			Slots:         []streaming.Slots{streaming.Modular(3, 3, 3), streaming.LRU(27), streaming.LRU(40), {}}[setup/2%4],
			AutosaveTicks: []int{1, 3, 0}[setup/8%3],
			MaxUnsaved:    []int{3, 0}[setup/24%2],
			RetryTicks:    1, MaxRetryTicks: 2,
		}
		r.start()
		defer r.stop() //nolint:errcheck // the last step has checked a closing
		reopen := slices.Index(stepKinds[:], "reopen")
		for i, s := range append(slices.Clip(steps), reopen) {
			if err := errors.Join(r.do(step(s)), r.checkResident()); err != nil {
				return fmt.Sprintf("step %d (%s %d): %v", i, step(s).kind(), step(s).arg(), err)
			}
		}
		return ""
	}, gen.IntRange(0, 47), gen.SliceOf(gen.IntRange(0, 60*len(stepKinds)-1))))
	properties.TestingRun(t)
}
