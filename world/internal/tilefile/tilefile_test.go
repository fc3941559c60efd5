package tilefile

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/internal/coarse"
	"github.com/chunkstream/chunkstream/world/voxel"
)

var (
	stamp  = Stamp{1, 2, 3, 31: 4}
	solid  = lod.Key{Level: 1, Pos: streaming.Coord{X: -3, Y: 0, Z: 70000}}
	marked = lod.Key{Level: 4, Pos: streaming.Coord{X: -1, Y: -1, Z: 8750}}
)

// content and survey are what testdata/version2.tile holds.
func content() map[lod.Key]*voxel.Chunk {
	c := voxel.Uniform(0)
	for i := range 32 {
		c.Set(i, i*7%32, 31-i, voxel.Voxel(2000*i+1))
	}
	return map[lod.Key]*voxel.Chunk{solid: voxel.Uniform(300), marked: c}
}

func survey() *coarse.Survey {
	glassy := func(v voxel.Voxel) voxel.Material { return voxel.Material{Transparency: float32(v%3) / 4} }
	return coarse.NewRule(glassy, true).Fine(map[int32]*voxel.Chunk{-2: voxel.Uniform(300), -1: content()[marked]}).Survey
}

func write(t *testing.T, f File) File {
	t.Helper()
	chunks := content()
	if err := f.Write([]Record{{solid, Encode(chunks[solid])}, {marked, Encode(chunks[marked])}, {SurveyKey, EncodeSurvey(survey())}}); err != nil {
		t.Fatal(err)
	}
	return f
}

// compare returns the first error in reading the file, and fails the test for a wrong chunk.
func compare(t *testing.T, f File) error {
	t.Helper()
	chunks := content()
	chunks[lod.Key{Level: 2}] = voxel.Uniform(0)
	for k, want := range chunks {
		record, err := f.Read(k)
		if err != nil {
			return err
		}
		got, err := Decode(record)
		if err != nil {
			return err
		}
		if got.At(0, 0, 0) != want.At(0, 0, 0) || !slices.Equal(got.Voxels(), want.Voxels()) {
			t.Fatalf("chunk %v is misread", k)
		}
	}
	record, err := f.Read(SurveyKey)
	if err != nil {
		return err
	}
	if got, err := DecodeSurvey(record); err != nil || !reflect.DeepEqual(got, survey()) {
		t.Fatalf("the survey is misread; error %v", err)
	}
	return f.Check()
}

func TestFileOfVersion1IsStale(t *testing.T) {
	if err := (File{"testdata/version1.tile", stamp}).Check(); !errors.Is(err, errStale) {
		t.Errorf("checking it gives %v", err)
	}
}

func TestSurveyThatIsCutOrTooLongIsRefused(t *testing.T) {
	whole := survey().Bytes()
	for _, data := range [][]byte{{0}, whole[:5], whole[:len(whole)-1], append(whole, 0)} {
		if _, err := DecodeSurvey(compress(data)); err == nil {
			t.Errorf("%d of %d bytes decode", len(data), len(whole))
		}
	}
}

func TestFileOfVersion2AndANewOneReadBack(t *testing.T) {
	for _, f := range []File{{"testdata/version2.tile", stamp}, write(t, FolderOf(t.TempDir(), "a").File(streaming.Coord{X: -1}, stamp))} {
		if err := compare(t, f); err != nil {
			t.Error(err)
		}
		if f.Stamp[9]++; f.Check() == nil {
			t.Errorf("%s passes with another stamp", f.Path)
		}
	}
}

func TestEveryChangedByteAndEveryCutIsNoticed(t *testing.T) {
	t.Parallel()
	whole, err := os.ReadFile("testdata/version2.tile")
	if err != nil {
		t.Fatal(err)
	}
	f := File{filepath.Join(t.TempDir(), "a"), stamp}
	for i := range whole {
		changed := slices.Clone(whole)
		changed[i] ^= 1 << (i % 8)
		for _, data := range [][]byte{changed, whole[:i]} {
			if err := os.WriteFile(f.Path, data, 0o644); err != nil {
				t.Fatal(err)
			}
			if compare(t, f) == nil {
				t.Fatalf("damage at byte %d of %d is not noticed", i, len(data))
			}
		}
	}
}

func TestRecordOfAnotherSizeIsRefused(t *testing.T) {
	for _, size := range []int{1, rawSize - 2, rawSize + 2, 16 << 20} {
		if _, err := Decode(compress(make([]byte, size))); err == nil {
			t.Errorf("%d bytes decode", size)
		}
	}
}

func TestTidyRemovesOnlyOldFilesOfItsOwn(t *testing.T) {
	cache, now := t.TempDir(), time.Now()
	own, old, foreign := FolderOf(cache, "own"), FolderOf(cache, "old"), Folder(filepath.Join(cache, "photos"))
	stays := map[string]bool{
		write(t, own.File(streaming.Coord{}, stamp)).Path:                       true,
		write(t, File{Path: filepath.Join(string(own), "1"+tempSuffix)}).Path:   false,
		write(t, old.File(streaming.Coord{}, stamp)).Path:                       false,
		write(t, File{Path: filepath.Join(string(old), "notes.txt")}).Path:      true,
		write(t, foreign.File(streaming.Coord{}, stamp)).Path:                   true,
		write(t, FolderOf(cache, "recent").File(streaming.Coord{}, stamp)).Path: true,
	}
	for _, dir := range []Folder{own, old, foreign} {
		if err := os.Chtimes(string(dir), now.Add(-100*time.Hour), now.Add(-100*time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	own.Tidy(now.Add(2*time.Hour), 50*time.Hour)
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: stays is %t, and looking for it gives %v", path, want, err)
		}
	}
}
