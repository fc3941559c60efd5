package voxel_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"

	"github.com/chunkstream/chunkstream/internal/property"
	"github.com/chunkstream/chunkstream/world/voxel"
)

func same(a, b *voxel.Chunk) bool {
	for i := range voxel.ChunkVolume {
		if x, y, z := i%32, i/32%32, i/1024; a.At(x, y, z) != b.At(x, y, z) {
			return false
		}
	}
	return true
}

func roundTrips(c *voxel.Chunk) bool {
	data, err := voxel.Codec{}.Encode(c)
	if err != nil {
		return false
	}
	back, err := voxel.Codec{}.Decode(data)
	return err == nil && same(c, back)
}

func TestAnyChunkSurvivesTheCodec(t *testing.T) {
	properties := gopter.NewProperties(property.Parameters(t, 100))
	properties.Property("round trip", prop.ForAll(func(fill uint16, edits []uint32) bool {
		c := voxel.Uniform(voxel.Voxel(fill))
		for _, e := range edits {
			c.Set(int(e&31), int(e>>5&31), int(e>>10&31), voxel.Voxel(e>>16))
		}
		return roundTrips(c)
	}, gen.UInt16Range(0, math.MaxUint16), gen.SliceOf(gen.UInt32())))
	properties.TestingRun(t)
}

func TestVersion1RecordsKeepTheirBytes(t *testing.T) {
	c := voxel.Uniform(0)
	c.Set(1, 0, 0, 300)
	want := []byte{1, 1, 0, 1, 0xac, 2, 0xfe, 0xff, 1, 0}
	if got, err := (voxel.Codec{}).Encode(c); err != nil || !bytes.Equal(got, want) {
		t.Errorf("Encode = %x, %v; want %x", got, err, want)
	}
}

func TestBadRecordIsRefusedWithItsCause(t *testing.T) {
	for record, want := range map[string]string{
		"":                                  "empty",
		"\x02\x80\x80\x02\x01":              "version 2",
		"\x01":                              "ends after 0",
		"\x01\x05\x01":                      "ends after 5",
		"\x01\x05":                          "bad run",
		"\x01\x00\x01":                      "bad run",
		"\x01\x81\x80\x02\x01":              "bad run",
		"\x01\x80\x80\x02\x80\x80\x04":      "bad run",
		"\x01\x80\x80\x02\x01\x01\x01":      "bad run",
		"\x01" + strings.Repeat("\xff", 12): "bad run",
	} {
		if _, err := (voxel.Codec{}).Decode([]byte(record)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Decode(%q) = %v, want %q", record, err, want)
		}
	}
	if _, err := (voxel.Codec{}).Encode(nil); err == nil {
		t.Error("a nil chunk was encoded")
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{1, 1, 0, 1, 0xac, 2, 0xfe, 0xff, 1, 0})
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := (voxel.Codec{}).Decode(data); err == nil && !roundTrips(c) {
			t.Error("a decoded chunk does not survive the codec")
		}
	})
}
