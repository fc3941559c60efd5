package mirror_test

import (
	"bytes"
	"context"
	"io"
	"runtime/metrics"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/klauspost/compress/zstd"
)

// heapObjects returns the bytes of the heap's objects, with those that have yet to be collected.
func heapObjects() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

// fuzzHeapCap is far above what the limits allow one connection, and far below what an unchecked length can ask for.
const fuzzHeapCap = 256 << 20

func checkHeap(t *testing.T) {
	if heap := heapObjects(); heap > fuzzHeapCap {
		t.Fatalf("the heap has %d MiB", heap>>20)
	}
}

func compressed(data []byte) []byte {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	return encoder.EncodeAll(data, nil)
}

// FuzzClient gives a client frames and, since few changes to those would leave a piece whole, records apart.
func FuzzClient(f *testing.F) {
	text := bytes.Repeat([]byte("grass and stone "), 20)
	edited := slices.Concat(text[:100], []byte("gold"), text[104:])
	key, other := farKey(0, 1, -2, 3), farKey(2, 0, 0, 0)
	records := slices.Concat(
		frame(offerRecord, digestOf(nil), key, []byte{0x22, 0x84}),
		frame(chunkRecord, key, varint(len(text)), compressed(text)),
		frame(copyRecord, digestOf(text)[:8], other, key),
		frame(differenceRecord, digestOf(edited)[:8], key, varint(201), varint(0), varint(8), []byte("gold"), varint(433), varint(104)),
		frame(leftRecord, other),
		frame(offerRecord, digestOf(digestOf(text)), other),
		frame(brokenRecord, key),
		frame(chunkRecord, key, varint(3), []byte("air")),
	)
	f.Add(welcome(3, "meadow"), records)
	f.Add(slices.Concat(welcome(1, ""), frame(messageFrame, text), frame(keepAliveFrame), pieces(records), frame(goodbyeFrame, text[:9])), []byte{})
	f.Add([]byte("HTTP/1.1 400 Bad Request\r\n"), []byte{})
	f.Fuzz(func(t *testing.T, frames, records []byte) {
		inBubble(t, func(t *testing.T) {
			client := hear(t, mirror.ClientConfig[[]byte]{MaxBytes: 1 << 20}, frames, pieces(records))
			for k := range client.Changed() {
				// What was taken in has been proved readable.
				if _, err := client.LoadLevel(context.Background(), k); err != nil && err != lod.ErrNotReady { //nolint:errorlint // it is not wrapped
					wantError(t, err, nil, "could not encode")
				}
			}
			checkHeap(t)
		})
	})
}

// hear returns a client that has had some bytes from a server.
func hear(t *testing.T, config mirror.ClientConfig[[]byte], parts ...[]byte) *mirror.Client[[]byte] {
	config.Codec = &bytesCodec{}
	client := must(mirror.NewClient(config))(t)
	t.Cleanup(func() { check(t, client.Close()) })
	tell(t, client, parts...)
	return client
}

// tell connects a client to a server that sends some bytes, and ignores the replies.
func tell(t *testing.T, client *mirror.Client[[]byte], parts ...[]byte) {
	serverEnd, clientEnd := new(line).ends()
	check(t, client.Connect(clientEnd))
	go io.Copy(io.Discard, serverEnd) //nolint:errcheck // it ends with the client
	for _, part := range parts {
		_, _ = serverEnd.Write(part) // the client may have hung up
		synctest.Wait()
	}
}

// FuzzServer gives a server a client's bytes, a few in each tick, while chunks come, change and leave.
func FuzzServer(f *testing.F) {
	taken, same := frame(takenFrame), frame(answerFrame)
	f.Add([]byte(greeting), slices.Concat(taken, frame(answerFrame, []byte{0, 0}), taken, frame(messageFrame, []byte("hello")), taken, same))
	f.Add([]byte(greeting), slices.Concat(taken, frame(answerFrame, []byte{255, 1}), taken, same, frame(answerFrame, []byte{1}), same, same))
	f.Add([]byte(greeting), slices.Concat(same, frame(receivedFrame, varint(3)), frame(keepAliveFrame), frame(goodbyeFrame, []byte("bye"))))
	f.Add([]byte("GET / HTTP/1.1\r\n"), []byte{})
	f.Fuzz(func(t *testing.T, first, rest []byte) {
		inBubble(t, func(t *testing.T) {
			r := newRig(t, shape{flatGrid, 0}, smallLand, mirror.Config[[]byte]{})
			id := must(r.world.Add(at(0, 1)))(t)
			serverEnd, clientEnd := new(line).ends()
			player := must(r.server.Join(serverEnd, id))(t)
			check(t, player.Send([]byte("hello")))
			go io.Copy(io.Discard, clientEnd) //nolint:errcheck // it ends with the server
			r.tick()
			_, _ = clientEnd.Write(first) // the server may have hung up
			x := 0.0
			for part := range slices.Chunk(rest, max(len(rest)/8, 6)) {
				_, _ = clientEnd.Write(part)
				time.Sleep(tickTime)
				r.edit(streaming.Coord{X: int32(x)}, flipMiddle)
				x = float64(part[0] % 4)
				check(t, r.world.Set(id, at(x, 1)))
				r.tick()
				for range player.Messages() {
					checkHeap(t)
				}
			}
			checkHeap(t)
		})
	})
}

// smallLand has chunks too small to compress, so that no run has to set a compressor up.
func smallLand(k lod.Key) []byte { return noise(randomAt(k), 20, 256) }
