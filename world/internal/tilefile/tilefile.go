// Package tilefile stores the coarse chunks of one part of a world in one file.
//
// A file is a header and then the records, one after another. All numbers are
// little-endian, and the checksums are CRC-32C.
//
//	magic     8 bytes, "chunklod"
//	version   uint32, 2
//	stamp     32 bytes that name what the chunks were made from
//	count     uint32
//	entries   count × (level, x, y, z int32; size, checksum uint32)
//	checksum  uint32, of the header before it
//
// Each record is a Zstandard frame. It holds a chunk's 32,768 voxels as uint16, and
// a chunk without an entry is empty. The entry of level 0, if there is one, holds
// the part's survey instead, as [coarse.Survey.Bytes] gives it.
//
// Built for js/wasm, the package has another magic and LZ4 blocks.
//
// Version 1 had no survey. Such a file counts as stale, and is made again.
package tilefile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/chunkstream/chunkstream/streaming/lod"
)

const (
	version = 2

	stampAt      = len(magic) + 4
	countAt      = stampAt + len(Stamp{})
	entriesAt    = countAt + 4
	keySize      = 16
	entrySize    = keySize + 8
	checksumSize = 4

	// These bound what a damaged file can make a reader allocate.
	maxEntries    = 1 << 16
	maxRecordSize = 1 << 17
)

var (
	le       = binary.LittleEndian
	crcTable = crc32.MakeTable(crc32.Castagnoli)

	errStale   = errors.New("it is of another version, or was made from other content")
	errDamaged = errors.New("it is damaged")
)

// Stamp names the content that a file's chunks were made from.
type Stamp [32]byte

// Record is what [Encode] or [EncodeSurvey] gives, with its key.
type Record struct {
	Key  lod.Key
	Data []byte
}

// File is the place of a tile's file, and the stamp that it must have. Nothing
// of it is kept in memory, so another process may replace it at any time.
type File struct {
	Path  string
	Stamp Stamp
}

func appendKey(b []byte, k lod.Key) []byte {
	for _, v := range [...]int32{int32(k.Level), k.Pos.X, k.Pos.Y, k.Pos.Z} {
		b = le.AppendUint32(b, uint32(v))
	}
	return b
}

// Write replaces the file in one step, and makes its folder. It does not wait for
// the disk: the checksums find what a crash tears, and the content can be made again.
func (f File) Write(records []Record) error {
	data := le.AppendUint32([]byte(magic), version)
	data = le.AppendUint32(append(data, f.Stamp[:]...), uint32(len(records)))
	for _, r := range records {
		data = le.AppendUint32(le.AppendUint32(appendKey(data, r.Key), uint32(len(r.Data))), crc32.Checksum(r.Data, crcTable))
	}
	data = le.AppendUint32(data, crc32.Checksum(data, crcTable))
	for _, r := range records {
		data = append(data, r.Data...)
	}

	dir := filepath.Dir(f.Path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(dir, "*"+tempSuffix)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), f.Path)
	}
	if err != nil {
		_ = os.Remove(temp.Name()) // if this fails too, Tidy removes it later
	}
	return err
}

// Check returns an error unless the file has the right stamp and a whole header,
// and is as long as that says.
func (f File) Check() error {
	return f.open(func(*os.File, []byte, int64) error { return nil })
}

// Read returns a chunk's record, or nil if the chunk is empty.
func (f File) Read(k lod.Key) (record []byte, err error) {
	key := [keySize]byte(appendKey(nil, k))
	err = f.open(func(file *os.File, entries []byte, at int64) error {
		for ; len(entries) > 0; entries = entries[entrySize:] {
			size := le.Uint32(entries[keySize:])
			if [keySize]byte(entries) != key {
				at += int64(size)
				continue
			}
			if size > maxRecordSize {
				return errDamaged
			}
			record = make([]byte, size)
			if _, err := file.ReadAt(record, at); err != nil {
				return err
			}
			if crc32.Checksum(record, crcTable) != le.Uint32(entries[keySize+4:]) {
				return errDamaged
			}
			break
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return record, nil
}

// open checks the header, and calls use with its entries and the place of the first record.
func (f File) open(use func(file *os.File, entries []byte, start int64) error) error {
	// Opening a pipe would never end.
	if info, err := os.Stat(f.Path); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", f.Path)
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	header, err := f.readHeader(file)
	if err == nil {
		err = use(file, header[entriesAt:len(header)-checksumSize], int64(len(header)))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	return nil
}

func (f File) readHeader(file *os.File) ([]byte, error) {
	var head [entriesAt]byte
	if _, err := file.ReadAt(head[:], 0); err != nil {
		return nil, err
	}
	count := le.Uint32(head[countAt:])
	switch {
	case string(head[:len(magic)]) != magic || count > maxEntries:
		return nil, errDamaged
	case le.Uint32(head[len(magic):]) != version || Stamp(head[stampAt:]) != f.Stamp:
		return nil, errStale
	}
	end := entriesAt + int(count)*entrySize
	header := make([]byte, end+checksumSize)
	if _, err := file.ReadAt(header, 0); err != nil {
		return nil, err
	}
	want := int64(len(header))
	for at := entriesAt; at < end; at += entrySize {
		want += int64(le.Uint32(header[at+keySize:]))
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil && (size != want || crc32.Checksum(header[:end], crcTable) != le.Uint32(header[end:])) {
		err = errDamaged
	}
	return header, err
}
