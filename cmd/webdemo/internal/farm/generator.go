package farm

import (
	"context"
	"encoding/binary"

	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/world/terrain"
	"github.com/chunkstream/chunkstream/world/voxel"
)

// Land names a terrain.
type Land struct {
	Seed      int64
	Highlands bool
}

// World returns the terrain.
func (l Land) World() *terrain.World {
	if l.Highlands {
		return terrain.NewHighlands(l.Seed)
	}
	return terrain.New(l.Seed)
}

// request asks for the first Count of its Keys. The reply has a length and a record for each.
type request struct {
	Land  Land
	Count uint8
	Keys  [batchSize]lod.Key
}

func (r *request) encode() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, r) // its size is fixed
	return data
}

// cutRecord returns the first record of a reply, or nil if there is none.
func cutRecord(reply []byte) (record, rest []byte) {
	size, n := binary.Uvarint(reply)
	if n <= 0 || size > uint64(len(reply)-n) {
		return nil, nil
	}
	return reply[n:][:size], reply[n:][size:]
}

// Generator is a helper's end of a [Farm]. The zero Generator is ready.
type Generator struct {
	land  Land
	world *terrain.World
}

// Answer makes the chunks that a request asks for. It stops at one that fails, and the farm then finds the cause.
func (g *Generator) Answer(data []byte) (reply []byte) {
	var r request
	if _, err := binary.Decode(data, binary.LittleEndian, &r); err != nil || r.Count > batchSize {
		return nil
	}
	if g.world == nil || g.land != r.Land {
		g.land, g.world = r.Land, r.Land.World()
	}
	for _, k := range r.Keys[:r.Count] {
		chunk, err := g.world.LoadLevel(context.Background(), k)
		if err != nil {
			break
		}
		record, _ := voxel.Codec{}.Encode(chunk) // only a nil chunk fails
		reply = append(binary.AppendUvarint(reply, uint64(len(record))), record...)
	}
	return reply
}
