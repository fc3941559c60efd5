package natstest

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// Files is the folder of a node that is stopped, or that a test means to surprise.
type Files struct {
	testing.TB
	Dir string
}

func (f Files) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Stream returns the folder of a stream.
func (f Files) Stream(name string) string {
	return filepath.Join(f.Dir, "jetstream", "$G", "streams", name)
}

// Blocks returns the files that hold a stream's messages.
func (f Files) Blocks(stream string) []string {
	blocks, err := filepath.Glob(filepath.Join(f.Stream(stream), "msgs", "*.blk"))
	f.must(err)
	return blocks
}

// Find returns the block that holds some bytes, and where they first are.
func (f Files) Find(stream string, text []byte) (path string, offset int) {
	f.Helper()
	for _, path := range f.Blocks(stream) {
		data, err := os.ReadFile(path)
		f.must(err)
		if i := bytes.Index(data, text); i >= 0 {
			return path, i
		}
	}
	f.Fatalf("no block of %s holds %.40q", stream, text)
	return "", 0
}

// Flip turns over one bit of a file.
func (f Files) Flip(path string, offset, bit int) {
	data, err := os.ReadFile(path)
	f.must(err)
	data[offset] ^= 1 << bit
	f.must(os.WriteFile(path, data, 0o600))
}

// DropIndex makes the node rebuild a stream's index from its blocks.
func (f Files) DropIndex(stream string) {
	f.must(os.RemoveAll(filepath.Join(f.Stream(stream), "msgs", "index.db")))
}

// Harm flips a bit in one of the files under a folder, or cuts it short, and says what it did.
// Three times in four the file is a block.
func (f Files) Harm(folder string, random *rand.Rand) string {
	var blocks, all []string
	sizes := map[string]int{}
	f.must(filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.Size() > 0 {
			all, sizes[path] = append(all, path), int(info.Size())
			if filepath.Ext(path) == ".blk" {
				blocks = append(blocks, path)
			}
		}
		return err
	}))
	if random.IntN(4) > 0 && len(blocks) > 0 {
		all = blocks
	}
	path := all[random.IntN(len(all))]
	offset, bit := random.IntN(sizes[path]), random.IntN(8)
	if random.IntN(3) == 0 {
		f.must(os.Truncate(path, int64(offset)))
		return fmt.Sprintf("%s is cut at %d of %d", path[len(f.Dir):], offset, sizes[path])
	}
	f.Flip(path, offset, bit)
	return fmt.Sprintf("%s has bit %d flipped at %d of %d", path[len(f.Dir):], bit, offset, sizes[path])
}
