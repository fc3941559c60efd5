package world_test

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chunkstream/chunkstream/internal/samples"
	"github.com/chunkstream/chunkstream/world"
	"github.com/chunkstream/chunkstream/world/terrain"
)

var _ world.World = (*terrain.World)(nil)

// voxFile holds one voxel of the given colour, then an unknown chunk of the given size.
func voxFile(color byte, padding uint32) []byte {
	chunk := func(id string, content, children uint32) []byte {
		return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32([]byte(id), content), children)
	}
	body := slices.Concat(chunk("SIZE", 12, 0), []byte{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0},
		chunk("XYZI", 8, 0), []byte{1, 0, 0, 0, 0, 0, 0, color}, chunk("NOTE", padding, 0), make([]byte, padding))
	return slices.Concat([]byte("VOX \x96\x00\x00\x00"), chunk("MAIN", 0, uint32(len(body))), body)
}

// readOnly writes a file that, like its folder, may only be read.
func readOnly(t *testing.T, name string, data []byte) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "Mes modèles 世界")
	path := filepath.Join(dir, name)
	if err := errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(path, data, 0o444), os.Chmod(dir, 0o555)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Chmod(dir, 0o755) })
	return path
}

func TestVoxFileOpensUnderAnyNameWithOneID(t *testing.T) {
	other := open(t, readOnly(t, "a.vox", voxFile(8, 0))).ID()
	var ids []string
	for _, name := range []string{"a.vox", "CHÂTEAU 2.VOX", "no extension", "r.0.0.mca", "level.dat"} {
		w := open(t, readOnly(t, name, voxFile(7, 0)))
		if v := voxelAt(t, w, [3]int64{0, 0, -1}); v != 7 {
			t.Errorf("%s: material %d", name, v)
		}
		ids = append(ids, w.ID())
	}
	if ids = slices.Compact(ids); len(ids) != 1 || ids[0] == other {
		t.Errorf("IDs %q, and %q for another file", ids, other)
	}
}

func TestRegionFileOpensUnderAnyNameWithOneID(t *testing.T) {
	const sample = "anvil/prismarine-1.12.2"
	data, err := os.ReadFile(samples.Path(t, sample+"/region/r.0.-1.mca"))
	if err != nil {
		t.Fatal(err)
	}
	want, probe := open(t, samples.Path(t, sample)), samples.Expected(t)[sample].Probes[0].At
	for _, name := range []string{"R.0.-1.MCA", "r.0.-1 (copy).mca", "no extension", "wrong.vox"} {
		path := readOnly(t, name, data)
		if w := open(t, path); w.ID() != want.ID() || voxelAt(t, w, probe) != voxelAt(t, want, probe) {
			t.Errorf("%s is read as another world", name)
		}
		if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
			t.Errorf("opening %s left %v", name, entries)
		}
	}
}

func TestOtherFilesAreNamedInOneLine(t *testing.T) {
	slab6 := append([]byte{2, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0}, make([]byte, 8+768)...)
	for _, c := range []struct{ name, content, want string }{
		{"a.vox", string(slab6), "SLAB6"},
		{"a.vox", "", "empty"},
		{"a.vox", "VO", "cut short"},
		{"a.vox", string(voxFile(1, 0)[:50]), "cut short"},
		{"a.vox", strings.Repeat("<html>", 2000), "not a MagicaVoxel file"},
		{"a.vox", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
		{"a.mcworld", "PK\x03\x04", "Bedrock"},
		{"a.zip", "PK\x03\x04", "unpack"},
		{"a.schem", "\x1f\x8b\x08", "gzip"},
		{"r.0.0.mca", "hello", "cut short"},
		{"a.mca", strings.Repeat("<html>", 2000), "no column"},
	} {
		path := readOnly(t, c.name, []byte(c.content))
		w, err := world.Open(path)
		if w != nil || err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
	missing := filepath.Join(t.TempDir(), "gone.vox")
	if _, err := world.Open(missing); !errors.Is(err, fs.ErrNotExist) || strings.Count(err.Error(), missing) != 1 {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestBigFileReportsProgressAndCanBeCancelled(t *testing.T) {
	path := readOnly(t, "big.vox", voxFile(1, 8<<20))
	var seen []float64
	if _, err := world.OpenContext(t.Context(), path, func(f float64) { seen = append(seen, f) }); err != nil {
		t.Fatal(err)
	}
	if len(seen) < 8 || len(seen) > 101 || !slices.IsSorted(seen) || slices.Index(seen, 1) != len(seen)-1 {
		t.Errorf("progress went %v", seen)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := world.OpenContext(ctx, path, func(float64) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
