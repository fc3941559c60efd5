// Package sniff tells from a file's first bytes whether it holds a world, and if not, what it is.
package sniff

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path/filepath"
	"strings"
)

// HeadSize covers the table at the start of a region file.
const HeadSize = 4096

var (
	// ErrAnvil means that the file is for the anvil package to open.
	ErrAnvil = errors.New("a Minecraft world")
	// ErrUnknown means that the file is of no known kind.
	ErrUnknown = errors.New("not a MagicaVoxel file or a Minecraft region; give a .vox file, a Minecraft Java world's folder or an .mca file")
)

// ExpectVox returns nil for a MagicaVoxel file, ErrAnvil for a part of a
// Minecraft world, and otherwise an error that says what the file is. The name
// counts only where the content tells nothing.
func ExpectVox(name string, head []byte, size int64) error {
	name = strings.ToLower(name)
	ext := filepath.Ext(name)
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("VOX "):
		return nil
	case isSLAB6(head, size):
		return errors.New("not a MagicaVoxel file (it looks like SLAB6); import it into MagicaVoxel and save it from there")
	case starts("PK\x03\x04") && (ext == ".mcworld" || ext == ".mctemplate" || bytes.Contains(head, []byte("db/")) || bytes.Contains(head, []byte("levelname.txt"))):
		return errors.New("this is a packed Minecraft Bedrock world, and only Java worlds can be read; convert it to Java Edition first")
	case starts("PK\x03\x04") || starts("Rar!") || starts("7z\xbc\xaf"):
		return errors.New("this is an archive; unpack it and open the world inside")
	case starts("version https://git-lfs"):
		return errors.New("this is a Git LFS pointer, not the file itself; run git lfs pull")
	case name == "level.dat" || isRegion(head, size):
		return ErrAnvil
	case starts("\x1f\x8b"):
		return errors.New("this is a gzip file; unpack it if it holds a world (Minecraft schematics and structures are not supported)")
	case ext == ".mca" || ext == ".mcr":
		return ErrAnvil // empty or damaged
	case size == 0:
		return errors.New("the file is empty")
	case size < 4 && strings.HasPrefix("VOX ", string(head)):
		return errors.New("the MagicaVoxel file is cut short; copy or save it again")
	}
	return ErrUnknown
}

// isSLAB6 recognises three sizes, a byte for each voxel, and a palette.
func isSLAB6(head []byte, size int64) bool {
	const header, palette = 12, 768
	if len(head) < header {
		return false
	}
	volume := int64(1)
	for i := 0; i < header; i += 4 {
		n := binary.LittleEndian.Uint32(head[i:])
		if n == 0 || n > 1<<16 {
			return false
		}
		volume *= int64(n)
	}
	return size == header+volume+palette
}

// isRegion recognises a table whose entries mostly point at sectors of the file.
func isRegion(head []byte, size int64) bool {
	const sector = 4096
	if len(head) < HeadSize {
		return false
	}
	var good, bad int
	for i := 0; i < HeadSize; i += 4 {
		entry := binary.BigEndian.Uint32(head[i:])
		if start := int64(entry>>8) * sector; start >= 2*sector && start < size && entry&0xff != 0 {
			good++
		} else if entry != 0 {
			bad++
		}
	}
	return good > bad
}
