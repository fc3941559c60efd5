package anvil

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

const (
	regionShift   = 5
	regionSide    = 1 << regionShift // in columns
	regionColumns = regionSide * regionSide
	sectorSize    = 4096
	headerSectors = 2
	// externalFlag, in a record's scheme, means that its data is in a .mcc file.
	externalFlag = 0x80
)

// xz is the position of a column or of a region.
type xz struct{ x, z int32 }

func (column xz) region() xz { return xz{column.x >> regionShift, column.z >> regionShift} }

// slot returns a column's place in its region's table.
func (column xz) slot() int {
	return int(column.x&(regionSide-1) + regionSide*(column.z&(regionSide-1)))
}

// region is a file of up to 32×32 columns. It is opened for each read, so a
// world holds no file open, however many it has.
type region struct {
	pos  xz
	path string
}

func (r region) column(slot int) xz {
	return xz{r.pos.x*regionSide + int32(slot%regionSide), r.pos.z*regionSide + int32(slot/regionSide)}
}

// table holds each column's first sector and sector count, or 0 if it is not stored.
type table [4 * regionColumns]byte

func (t *table) entry(slot int) uint32 { return binary.BigEndian.Uint32(t[4*slot:]) }

var errNoHeader = errors.New("the region file is cut short in its header")

// openFile opens only regular files, since reading a pipe or a device may never end.
func openFile(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is not a regular file", filepath.Base(path))
	}
	f, err := os.Open(path)
	return f, info.Size(), err
}

func (t *table) read(f *os.File, size int64) error {
	if size == 0 {
		return nil // the game leaves many such files behind
	}
	_, err := f.ReadAt(t[:], 0)
	if errors.Is(err, io.EOF) {
		return errNoHeader
	}
	return err
}

func (r region) table() (*table, error) {
	f, size, err := openFile(r.path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	t := new(table)
	return t, t.read(f, size)
}

// stored lists the region's columns.
func (r region) stored() ([]xz, error) {
	t, err := r.table()
	if err != nil {
		return nil, err
	}
	columns := make([]xz, 0, regionColumns)
	for slot := range regionColumns {
		if t.entry(slot) != 0 {
			columns = append(columns, r.column(slot))
		}
	}
	return columns, nil
}

// spareBytes are read past the length that a record states, since some writers
// leave the scheme's byte out of it. Every scheme knows where its data ends.
const spareBytes = 1

// record is a column as it is stored.
type record struct {
	scheme byte
	data   []byte // nil if the column is not stored
}

// framed is a record with what the region file says about its size.
type framed struct {
	record
	// stated is the data without the spare bytes, or nil if there is doubt.
	stated []byte
	// doubt says that the record's length does not fit its sectors or the file.
	// That is no fault if the data unpacks whole, with the right checksum.
	doubt error
}

// record reads a column. The data of an external one is not followed.
func (r region) record(column xz) (framed, error) {
	f, size, err := openFile(r.path)
	if err != nil {
		return framed{}, err
	}
	defer f.Close()
	var t table
	if err := t.read(f, size); err != nil {
		return framed{}, err
	}
	entry := t.entry(column.slot())
	if entry == 0 {
		return framed{}, nil
	}
	start, sectors := int64(entry>>8)*sectorSize, int64(entry&0xff)
	var head [5]byte // the length, which counts the scheme, and the scheme
	if start < headerSectors*sectorSize || start+int64(len(head)) > size {
		return framed{}, fmt.Errorf("it starts at byte %d, outside the file's data; the file is damaged or cut short", start)
	}
	if _, err := f.ReadAt(head[:], start); err != nil {
		return framed{}, err
	}
	// The last sector need not be padded. Before .mcc files, some servers let a
	// record with the highest sector count run on past it.
	length := int64(binary.BigEndian.Uint32(head[:]))
	data := start + int64(len(head))
	rec := framed{record: record{scheme: head[4]}}
	switch {
	case length == 0 || sectors < 0xff && 4+length > sectors*sectorSize:
		rec.doubt = fmt.Errorf("its length of %d bytes does not fit its %d sectors; the file is damaged", length, sectors)
	case start+4+length > size:
		rec.doubt = fmt.Errorf("the file is cut short, with %d of the column's %d bytes", size-start-4, length)
	}
	if length > maxDocumentSize {
		return framed{}, cmp.Or(rec.doubt, errTooLarge)
	}
	if rec.doubt != nil && rec.scheme == schemeNone { // it has no checksum
		return framed{}, rec.doubt
	}
	rec.data = make([]byte, min(length-1+spareBytes, size-data))
	if rec.doubt == nil {
		rec.stated = rec.data[:length-1]
	}
	_, err = f.ReadAt(rec.data, data)
	return rec, err
}

// read returns a column, or nil if it is not stored.
func (r region) read(column xz, m *meter) (*column, error) {
	rec, err := r.record(column)
	if err != nil || rec.data == nil {
		return nil, err
	}
	if rec.scheme&externalFlag != 0 {
		rec.scheme &^= externalFlag
		name := fmt.Sprintf("c.%d.%d.mcc", column.x, column.z)
		if rec.data, err = readWhole(child(filepath.Dir(r.path), name)); err != nil {
			return nil, fmt.Errorf("its data belongs in %s, beside the region file: %w", name, err)
		}
	}
	c, err := decodeColumn(rec.record, m)
	if err != nil {
		return nil, cmp.Or(rec.doubt, err)
	}
	return c, nil
}

// fault says which column an error is about.
func (r region) fault(column xz, err error) error {
	return fmt.Errorf("%s: column (%d, %d): %w", r.path, column.x, column.z, err)
}

func readWhole(path string) ([]byte, error) {
	f, size, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size > maxDocumentSize {
		return nil, errTooLarge
	}
	data := make([]byte, size)
	_, err = io.ReadFull(f, data)
	return data, err
}
