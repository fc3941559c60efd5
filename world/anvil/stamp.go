package anvil

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/chunkstream/chunkstream/streaming"
)

// readerVersion is part of every stamp. Raise it with any change that makes the
// same files give other voxels, so that cached coarse chunks are made again.
const readerVersion = 2

// regionChunkShift turns a region's coordinates into those of chunks, which are two columns wide.
const regionChunkShift = regionShift - 1

// Areas returns the part of the bounds over each region file, in no order.
func (w *World) Areas() []streaming.Box {
	const last = 1<<regionChunkShift - 1
	areas := make([]streaming.Box, 0, len(w.regions))
	for pos := range w.regions {
		box := w.bounds
		box.Min.X, box.Min.Z = pos.x<<regionChunkShift, pos.z<<regionChunkShift
		box.Max.X, box.Max.Z = box.Min.X+last, box.Min.Z+last
		if box = box.Intersect(w.bounds); !box.Empty() {
			areas = append(areas, box)
		}
	}
	return areas
}

// Stamp returns a text that changes when a region file under the box does. It
// goes by each file's size and time, and by its header, in which the game notes
// when it saved each column.
func (w *World) Stamp(box streaming.Box) (string, error) {
	hash := sha256.New()
	mods := w.view().mods.hash
	hash.Write(mods[:])
	for _, r := range w.regionsUnder(box) {
		if err := r.stamp(hash); err != nil {
			return "", fmt.Errorf("%s: %w", r.path, err)
		}
	}
	return fmt.Sprintf("anvil/%d %t %x", readerVersion, w.detailed, hash.Sum(nil)[:16]), nil
}

// regionsUnder returns them in a fixed order.
func (w *World) regionsUnder(box streaming.Box) (under []region) {
	lo := xz{box.Min.X >> regionChunkShift, box.Min.Z >> regionChunkShift}
	hi := xz{box.Max.X >> regionChunkShift, box.Max.Z >> regionChunkShift}
	if r, ok := w.regions[lo]; ok && lo == hi {
		return []region{r} // as for each of the Areas
	}
	for pos, r := range w.regions {
		if pos.x >= lo.x && pos.x <= hi.x && pos.z >= lo.z && pos.z <= hi.z {
			under = append(under, r)
		}
	}
	slices.SortFunc(under, func(a, b region) int { return nearestTo(xz{})(a.pos, b.pos) })
	return under
}

func (r region) stamp(hash io.Writer) error {
	f, size, err := openFile(r.path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	fmt.Fprintln(hash, r.pos, size, info.ModTime().UnixNano())
	_, err = io.Copy(hash, io.LimitReader(f, headerSectors*sectorSize))
	return err
}
