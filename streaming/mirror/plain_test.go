package mirror_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/klauspost/compress/zstd"
)

// This file is written from docs/protocol.md, and shares no code with the package.

const greeting = "chunkstream mirror 1\r\n"

const (
	keepAliveFrame, goodbyeFrame, messageFrame, welcomeFrame = 1, 2, 3, 4
	pieceFrame, takenFrame, answerFrame, receivedFrame       = 5, 6, 7, 8

	offerRecord, chunkRecord, differenceRecord = 16, 17, 18
	copyRecord, leftRecord, brokenRecord       = 19, 20, 21
)

func varint(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

// frame makes a frame or a record.
func frame(kind byte, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat([]byte{kind}, varint(len(body)), body)
}

// cutFrame splits off the first frame or record, if it is whole.
func cutFrame(data []byte) (kind byte, body, rest []byte, whole bool) {
	if len(data) == 0 {
		return 0, nil, data, false
	}
	size, n := binary.Uvarint(data[1:])
	if n <= 0 || uint64(len(data)-1-n) < size {
		return 0, nil, data, false
	}
	return data[0], data[1+n:][:size], data[1+n:][size:], true
}

func farKey(level byte, x, y, z int64) []byte {
	return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint([]byte{2*level + 1}, x), y), z)
}

func digestOf(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:16]
}

// welcome is the start of what a server sends for an endless world on solidGrid.
func welcome(levels byte, id string) []byte {
	size, _ := binary.Append(nil, binary.LittleEndian, [3]float64{1, 1, 1})
	return append([]byte(greeting), frame(welcomeFrame, []byte{levels}, size, make([]byte, 25), []byte(id))...)
}

// pieces cuts records into frames.
func pieces(records ...[]byte) (frames []byte) {
	for part := range slices.Chunk(slices.Concat(records...), 16384) {
		frames = append(frames, frame(pieceFrame, part)...)
	}
	return frames
}

// plainClient is the least that a client can be. It can also be told to misbehave.
type plainClient struct {
	conn net.Conn
	// neverTakes leaves out the replies to pieces.
	neverTakes bool
	// reply, if set, gives the frames that are sent for an offer of so many keys.
	reply func(keys int) []byte

	mu        sync.Mutex
	chunks    map[lod.Key][]byte // that the server vouches for
	spares    map[lod.Key][]byte
	mentioned []lod.Key // in any record but Left
	kinds     map[byte]int
	messages  [][]byte
	err       error

	records []byte
	last    lod.Key
}

// start follows the server until the connection ends.
func (c *plainClient) start() {
	c.chunks, c.spares, c.kinds = map[lod.Key][]byte{}, map[lod.Key][]byte{}, map[byte]int{}
	go func() {
		defer c.conn.Close()
		err := c.follow()
		c.with(func() { c.err = err })
	}()
}

func (c *plainClient) with(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *plainClient) send(data []byte) { _, _ = c.conn.Write(data) } // the reader sees the failure

func (c *plainClient) follow() error {
	c.send([]byte(greeting))
	r := bufio.NewReader(c.conn)
	if line, err := r.ReadString('\n'); line != greeting {
		return fmt.Errorf("the greeting is %q: %w", line, err)
	}
	for {
		kind, _ := r.ReadByte()
		size, _ := binary.ReadUvarint(r)
		body := make([]byte, size)
		if _, err := io.ReadFull(r, body); err != nil || kind == 0 || kind == goodbyeFrame {
			return io.EOF
		}
		var err error
		c.with(func() { err = c.handle(kind, body) })
		if err != nil {
			return err
		}
	}
}

func (c *plainClient) handle(kind byte, body []byte) error {
	switch kind {
	case keepAliveFrame:
		c.send(frame(keepAliveFrame))
	case messageFrame:
		c.messages = append(c.messages, body)
	case pieceFrame:
		if !c.neverTakes {
			c.send(frame(takenFrame))
		}
		c.records = append(c.records, body...)
		for kind, body, rest, whole := cutFrame(c.records); whole; kind, body, rest, whole = cutFrame(rest) {
			c.records = rest
			c.kinds[kind]++
			if err := c.apply(kind, bytes.NewBuffer(body)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *plainClient) key(body *bytes.Buffer) lod.Key {
	first, _ := body.ReadByte()
	if first%2 == 1 {
		x, _ := binary.ReadVarint(body)
		y, _ := binary.ReadVarint(body)
		z, _ := binary.ReadVarint(body)
		c.last = lod.Key{Level: first / 2, Pos: streaming.Coord{X: int32(x), Y: int32(y), Z: int32(z)}}
		return c.last
	}
	second, _ := body.ReadByte()
	n := int32(first) + 256*int32(second)
	c.last.Pos.X += n/2%32 - 16
	c.last.Pos.Y += n/64%32 - 16
	c.last.Pos.Z += n/2048 - 16
	return c.last
}

func (c *plainClient) keys(body *bytes.Buffer) (keys []lod.Key) {
	for body.Len() > 0 {
		keys = append(keys, c.key(body))
	}
	return keys
}

func (c *plainClient) apply(kind byte, body *bytes.Buffer) (err error) {
	var k lod.Key
	var content, check []byte
	switch kind {
	case offerRecord:
		c.answer(body.Next(16), c.keys(body))
		return nil
	case leftRecord, brokenRecord:
		for _, k := range c.keys(body) {
			if content, ok := c.chunks[k]; ok {
				c.spares[k] = content
			}
			delete(c.chunks, k)
		}
		return nil
	case chunkRecord:
		k = c.key(body)
		size, _ := binary.ReadUvarint(body)
		content = bytes.Clone(body.Bytes())
		if len(content) < int(size) {
			decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
			content, err = decoder.DecodeAll(content, nil)
		}
	case copyRecord:
		check, k = body.Next(8), c.key(body)
		content = c.chunks[c.key(body)]
	case differenceRecord:
		check, k = body.Next(8), c.key(body)
		content = applySteps(c.chunks[k], body)
	}
	if !bytes.HasPrefix(digestOf(content), check) {
		return fmt.Errorf("%v fails its check", k)
	}
	c.chunks[k], c.mentioned = content, append(c.mentioned, k)
	return err
}

func applySteps(old []byte, steps *bytes.Buffer) (now []byte) {
	for steps.Len() > 0 {
		head, _ := binary.ReadUvarint(steps)
		if head%2 == 0 {
			now = append(now, steps.Next(int(head/2))...)
			continue
		}
		offset, _ := binary.ReadUvarint(steps)
		now = append(now, old[offset:offset+head/2]...)
	}
	return now
}

func (c *plainClient) answer(digest []byte, keys []lod.Key) {
	c.mentioned = append(c.mentioned, keys...)
	var digests []byte
	held := make([]byte, (len(keys)+7)/8)
	for i, k := range keys {
		if content, ok := c.spares[k]; ok {
			held[i/8] |= 1 << (i % 8)
			digests = append(digests, digestOf(content)...)
		}
	}
	switch {
	case c.reply != nil:
		c.send(c.reply(len(keys)))
	case bytes.Equal(digestOf(digests), digest):
		for _, k := range keys {
			c.chunks[k] = c.spares[k]
		}
		c.send(frame(answerFrame))
	default:
		c.send(frame(answerFrame, held))
	}
}
