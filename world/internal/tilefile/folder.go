package tilefile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
)

const (
	tileSuffix = ".tile"
	tempSuffix = ".tile-part"
	// nameSize is the number of bytes of a hash that name a world's folder.
	nameSize = 16
)

// Folder is the path of the folder that holds one world's files.
type Folder string

// FolderOf returns the folder for a world's ID in a cache.
func FolderOf(cache, worldID string) Folder {
	hash := sha256.Sum256([]byte(worldID))
	return Folder(filepath.Join(cache, hex.EncodeToString(hash[:nameSize])))
}

// File returns the file of the tile at a position.
func (f Folder) File(pos streaming.Coord, stamp Stamp) File {
	return File{filepath.Join(string(f), fmt.Sprintf("%d.%d.%d%s", pos.X, pos.Y, pos.Z, tileSuffix)), stamp}
}

// Tidy marks the folder as used now, and removes what a crash left half written
// in it. It also removes the files of every other world in the cache that has not
// been used for the given time, unless that is 0. It touches only names that
// this package makes. What fails is left for another day.
func (f Folder) Tidy(now time.Time, unused time.Duration) {
	const longestWrite = time.Hour
	f.remove(tempSuffix, now.Add(-longestWrite))
	_ = os.Chtimes(string(f), now, now)
	if unused == 0 {
		return
	}
	cache := filepath.Dir(string(f))
	entries, _ := os.ReadDir(cache)
	for _, e := range entries {
		name, err := hex.DecodeString(e.Name())
		if err != nil || len(name) != nameSize || !e.IsDir() || !olderThan(e, now.Add(-unused)) {
			continue
		}
		other := Folder(filepath.Join(cache, e.Name()))
		other.remove(tileSuffix, now)
		other.remove(tempSuffix, now)
		_ = os.Remove(string(other)) // which fails if anything else is in it
	}
}

func (f Folder) remove(suffix string, before time.Time) {
	entries, _ := os.ReadDir(string(f))
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), suffix) && olderThan(e, before) {
			_ = os.Remove(filepath.Join(string(f), e.Name()))
		}
	}
}

func olderThan(e os.DirEntry, t time.Time) bool {
	info, err := e.Info()
	return err == nil && info.ModTime().Before(t)
}
