package world

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/chunkstream/chunkstream/internal/sniff"
	"github.com/chunkstream/chunkstream/world/anvil"
	"github.com/chunkstream/chunkstream/world/vox"
)

// Open opens a MagicaVoxel file, or a Minecraft Java world given as its folder,
// a dimension's folder, a region folder or one region file. It tells the format
// from the content and never writes. An error starts with the path.
func Open(path string) (World, error) { return OpenContext(context.Background(), path, nil) }

// OpenContext is [Open] for a program that waits on a big file. It gives up
// reading once ctx is done. If progress is not nil, it is called on the caller's
// goroutine with the fraction done, at most about a hundred times; the fraction
// rises, and is 1 just when the world is open.
func OpenContext(ctx context.Context, path string, progress func(fraction float64)) (World, error) {
	if progress == nil {
		progress = func(float64) {}
	}
	w, err := openFile(ctx, path, progress)
	if errors.Is(err, sniff.ErrAnvil) {
		if w, err = anvil.Open(path); err != nil {
			return nil, err
		}
	}
	if pe, ok := errors.AsType[*fs.PathError](err); ok {
		err = pe.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	progress(1)
	return w, nil
}

// openFile reads a .vox file. For what the anvil package should open it returns sniff.ErrAnvil.
func openFile(ctx context.Context, path string, progress func(float64)) (World, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case info.IsDir():
		return nil, sniff.ErrAnvil
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file or a folder")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	head := make([]byte, min(info.Size(), sniff.HeadSize))
	if _, err := f.ReadAt(head, 0); err != nil {
		return nil, err
	}
	if err := sniff.ExpectVox(info.Name(), head, info.Size()); err != nil {
		return nil, err
	}
	return vox.Read(&watchedReader{ctx: ctx, r: f, size: info.Size(), progress: progress}, info.Size())
}

// watchedReader reports each whole percent below 100 that has been read.
type watchedReader struct {
	ctx                 context.Context
	r                   io.Reader
	progress            func(float64)
	size, done, percent int64
}

func (w *watchedReader) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	const step = 1 << 20
	n, err := w.r.Read(p[:min(len(p), step)])
	w.done += int64(n)
	if percent := 99 * w.done / w.size; percent > w.percent {
		w.percent = percent
		w.progress(float64(percent) / 100)
	}
	return n, err
}
