package vox

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"
	"io"
	"slices"
)

const (
	magic           = "VOX "
	fileHeaderSize  = 8
	chunkHeaderSize = 12
)

var errTeardown = errors.New("this is a Teardown file, whose models are packed in TDCZ chunks that only the game reads; open the MagicaVoxel original")

// damaged describes a fault in the file's bytes.
func damaged(format string, args ...any) error {
	return fmt.Errorf("the MagicaVoxel file is damaged: %w; copy or save it again", fmt.Errorf(format, args...))
}

// file is what a .vox file declares, before the scene graph is flattened.
type file struct {
	models       []*model
	nodes        map[int32]*node
	hiddenLayers map[int32]bool
	palette      [256]color.RGBA
	finishes     [256]finish

	size    int64
	pending *[3]int32 // a SIZE that waits for its XYZI
}

type chunkHeader struct {
	id                string
	content, children int64
}

func readChunkHeader(r io.Reader) (chunkHeader, error) {
	var b [chunkHeaderSize]byte
	_, err := io.ReadFull(r, b[:])
	le := binary.LittleEndian
	return chunkHeader{string(b[:4]), int64(le.Uint32(b[4:])), int64(le.Uint32(b[8:]))}, err
}

func readFile(src io.Reader, size int64) (*file, error) {
	r := bufio.NewReaderSize(src, int(min(size, 1<<16)))
	at, end, err := readPreamble(r, size)
	if err != nil {
		return nil, err
	}
	f := &file{nodes: map[int32]*node{}, hiddenLayers: map[int32]bool{}, palette: defaultPalette(), size: size}
	var content []byte
	// Some exporters understate MAIN's size, so whole chunks after its end count too.
	for size-at >= chunkHeaderSize {
		h, err := readChunkHeader(r)
		if err != nil {
			return nil, err
		}
		skip := h.content + h.children
		if left := size - at - chunkHeaderSize; skip > left {
			if at >= end {
				break
			}
			return nil, damaged("chunk %q at byte %d claims %d bytes, a size larger than the %d that are left", h.id, at, skip, left)
		}
		if h.id == "TDCZ" {
			return nil, errTeardown
		}
		if read := chunkReaders[h.id]; read != nil {
			content = slices.Grow(content[:0], int(h.content))[:h.content]
			if _, err := io.ReadFull(r, content); err != nil {
				return nil, err
			}
			in := fields{rest: content}
			if read(f, &in); in.err != nil {
				return nil, damaged("chunk %s at byte %d: %w", h.id, at, in.err)
			}
			skip = h.children
		}
		if _, err := r.Discard(int(skip)); err != nil {
			return nil, err
		}
		at += chunkHeaderSize + h.content + h.children
	}
	switch {
	case at < end:
		return nil, damaged("it is cut short in the chunk at byte %d", at)
	case f.pending != nil:
		return nil, damaged("its last model has a SIZE chunk but no XYZI chunk")
	}
	_, err = io.Copy(io.Discard, r) // the ID covers every byte
	return f, err
}

// readPreamble reads up to MAIN's children, and returns where they start and end.
func readPreamble(r *bufio.Reader, size int64) (start, end int64, err error) {
	head, err := r.Peek(len(magic))
	if err != nil && !errors.Is(err, io.EOF) {
		return 0, 0, err
	}
	switch {
	case string(head) != magic:
		return 0, 0, errors.New("not a MagicaVoxel file; export it from MagicaVoxel")
	case size > maxFileSize:
		return 0, 0, fmt.Errorf("the file has %d bytes and the limit is 2 GiB; split the scene", size)
	case size < fileHeaderSize+chunkHeaderSize:
		return 0, 0, damaged("it is cut short after %d bytes", size)
	}
	// The version is not checked: new versions have only ever added chunks.
	if _, err := r.Discard(fileHeaderSize); err != nil {
		return 0, 0, err
	}
	main, err := readChunkHeader(r)
	if err != nil {
		return 0, 0, err
	}
	start = fileHeaderSize + chunkHeaderSize + main.content
	end = start + main.children
	switch {
	case main.id != "MAIN":
		return 0, 0, damaged("its first chunk is %q, not MAIN", main.id)
	case end > size:
		return 0, 0, damaged("it is cut short, with %d bytes of %d", size, end)
	}
	_, err = r.Discard(int(main.content))
	return start, end, err
}

// chunkReaders holds the chunks that affect the voxels. The rest (cameras,
// notes, the editor's palette order) are skipped.
var chunkReaders = map[string]func(*file, *fields){
	"PACK": (*file).readPack,
	"SIZE": (*file).readSize,
	"XYZI": (*file).readVoxels,
	"RGBA": (*file).readPalette,
	"MATL": (*file).readMaterial,
	"MATT": (*file).readOldMaterial,
	"LAYR": (*file).readLayer,
	"nTRN": (*file).readTransform,
	"nGRP": (*file).readGroup,
	"nSHP": (*file).readShape,
}

func (f *file) readPack(in *fields) {
	if n := int64(uint32(in.int32())); n*2*chunkHeaderSize > f.size {
		in.fail(fmt.Errorf("its count of %d models is larger than the file can hold", n))
	}
}

func (f *file) readSize(in *fields) {
	size := [3]int32{in.int32(), in.int32(), in.int32()}
	switch {
	case f.pending != nil:
		in.fail(errors.New("the model before it has no XYZI chunk"))
	case slices.Min(size[:]) < 0 || slices.Max(size[:]) > maxModelSize:
		in.fail(fmt.Errorf("the model's size %d×%d×%d is outside the limit of 0 to %d", size[0], size[1], size[2], maxModelSize))
	}
	f.pending = &size
}

func (f *file) readVoxels(in *fields) {
	if f.pending == nil {
		in.fail(errors.New("no SIZE chunk comes before it"))
		return
	}
	f.models, f.pending = append(f.models, newModel(*f.pending, in.bytes("voxels", 4))), nil
}

// readPalette leaves the default colours where the chunk is short: some
// exporters write only those that they use.
func (f *file) readPalette(in *fields) {
	for i := range min(len(in.rest)/4, 255) {
		c := in.rest[4*i:]
		f.palette[i+1] = color.RGBA{c[0], c[1], c[2], 255}
	}
}

func (f *file) readLayer(in *fields) {
	id := in.int32()
	f.hiddenLayers[id] = in.attributes().hidden
}
