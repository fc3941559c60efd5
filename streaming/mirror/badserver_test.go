package mirror_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/lod"
	"github.com/chunkstream/chunkstream/streaming/mirror"
	"github.com/klauspost/compress/zstd"
)

// allocated returns how many bytes f allocates.
func allocated(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

// bomb is a zstd frame that does not state its size, and gives 64 MiB.
func bomb(t *testing.T) []byte {
	var frame bytes.Buffer
	w := must(zstd.NewWriter(&frame, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<17)))(t)
	zeros := make([]byte, 1<<20)
	for range 64 {
		must(w.Write(zeros))(t)
	}
	check(t, w.Close())
	return frame.Bytes()
}

func TestABadServerGivesAnErrorInBoundedMemoryAndNeverAWrongChunk(t *testing.T) {
	origin, beside := farKey(0, 0, 0, 0), farKey(0, 1, 0, 0)
	good, wrong := bytes.Repeat([]byte("good"), 16<<10), []byte("wrong")
	start := slices.Concat(welcome(2, ""), pieces(frame(chunkRecord, origin, varint(len(good)), good)))
	wholeCopy := slices.Concat(varint(2*len(good)+1), varint(0))
	flipped := compressed(good)
	flipped[len(flipped)-1]++
	var endless [][]byte
	for x := range int64(6000) {
		endless = append(endless, frame(chunkRecord, farKey(1, x, 0, 0), varint(0)))
	}
	for _, c := range []struct {
		name  string
		sends []byte
		words string
	}{
		{"a huge message", append([]byte{messageFrame}, varint(200<<20)...), "above its limit"},
		{"a length of 63 bits", []byte{pieceFrame, 255, 255, 255, 255, 255, 255, 255, 255, 127}, "above every limit"},
		{"a huge record", pieces([]byte{chunkRecord}, varint(200<<20)), "above its limit"},
		{"a huge chunk", pieces(frame(chunkRecord, origin, varint(1<<30), compressed(wrong))), "above the limit"},
		{"a bomb", pieces(frame(chunkRecord, origin, varint(100_000), bomb(t))), "does not decompress"},
		{"a bomb that states its size", pieces(frame(chunkRecord, origin, varint(100_000), compressed(make([]byte, 15<<20)))), "does not decompress"},
		{"a short frame", pieces(frame(chunkRecord, origin, varint(100), compressed(wrong))), "does not decompress"},
		{"a damaged frame", pieces(frame(chunkRecord, origin, varint(len(good)), flipped)), "does not decompress"},
		{"a difference that is a bomb", pieces(frame(differenceRecord, make([]byte, 8), origin, bytes.Repeat(wholeCopy, 10_000))), "above the limit"},
		{"a difference against the wrong version", pieces(frame(differenceRecord, digestOf(wrong)[:8], origin, varint(11), varint(0))), "another version"},
		{"a difference against nothing", pieces(frame(differenceRecord, digestOf(wrong)[:8], beside, varint(10), wrong)), "was not sent"},
		{"a difference from outside", pieces(frame(differenceRecord, make([]byte, 8), origin, varint(11), varint(len(good)))), "outside"},
		{"a copy of the wrong version", pieces(frame(copyRecord, digestOf(wrong)[:8], beside, origin)), "another version"},
		{"a level that the world lacks", pieces(frame(leftRecord, farKey(2, 0, 0, 0))), "level 2"},
		{"a group of 65", pieces(frame(leftRecord, bytes.Repeat(beside, 65))), "more than 64 keys"},
		{"chunks without end", pieces(endless...), "MaxBytes"},
		{"a second welcome", welcome(2, "")[len(greeting):], "second welcome"},
		{"a client's frame", frame(takenFrame), "cannot come here"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				var client *mirror.Client[[]byte]
				if n := allocated(func() { client = hear(t, mirror.ClientConfig[[]byte]{MaxBytes: 1 << 20}, start, c.sends) }); n > 8<<20 {
					t.Errorf("%d bytes were allocated", n)
				}
				wantError(t, client.Err(), nil, c.words)
				if got, err := client.Load(t.Context(), streaming.Coord{}); !bytes.Equal(got, good) {
					t.Errorf("the chunk has %d bytes, with error %v", len(got), err)
				}
				_, err := client.Load(t.Context(), streaming.Coord{X: 1})
				wantError(t, err, lod.ErrNotReady, "")
			})
		})
	}
}

func TestABadWelcomeIsRefused(t *testing.T) {
	negative := welcome(1, "")
	negative[len(greeting)+2+8] |= 0x80
	for words, sends := range map[string][]byte{
		"17 levels":              welcome(17, ""),
		"0 levels":               welcome(0, ""),
		"chunk size":             negative,
		"cut short":              append([]byte(greeting), frame(welcomeFrame, []byte{1})...),
		"begin with a welcome":   append([]byte(greeting), frame(messageFrame)...),
		"above its limit of 107": welcome(1, string(make([]byte, 1025))),
	} {
		inBubble(t, func(t *testing.T) {
			_, err := hear(t, mirror.ClientConfig[[]byte]{}, sends).World(t.Context())
			wantError(t, err, nil, words)
		})
	}
}

func TestAServerThatFloodsAClientCostsBoundedMemory(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		client := must(mirror.NewClient(mirror.ClientConfig[[]byte]{Codec: &bytesCodec{}}))(t)
		defer client.Close()
		l := new(line)
		serverEnd, clientEnd := l.ends()
		check(t, client.Connect(clientEnd))
		go func() {
			message := frame(messageFrame, make([]byte, 1<<20))
			_, _ = serverEnd.Write(welcome(1, ""))
			for range 24 {
				_, _ = serverEnd.Write(message) // the client hangs up in the end
			}
		}()
		synctest.Wait()
		if n := l.bytes(); n > 18<<20 {
			t.Errorf("the client has taken %d bytes of messages that the game did not read", n)
		}
	})
}

func TestAnotherWorldAtTheSameAddressIsRefusedByName(t *testing.T) {
	for words, second := range map[string][]byte{`"desert"`: welcome(3, "desert"), "with 4 levels": welcome(4, "meadow")} {
		inBubble(t, func(t *testing.T) {
			key := farKey(0, 0, 0, 0)
			client := hear(t, mirror.ClientConfig[[]byte]{}, welcome(3, "meadow"), pieces(frame(chunkRecord, key, varint(3), []byte("hay"))))
			tell(t, client, second, pieces(frame(chunkRecord, key, varint(4), []byte("sand"))))
			wantError(t, client.Err(), mirror.ErrIncompatible, words)
			wantError(t, client.Err(), mirror.ErrIncompatible, `this client has "meadow"`)
			if got, _ := client.Load(t.Context(), streaming.Coord{}); string(got) != "hay" {
				t.Errorf("the chunk is %q", got)
			}
			tell(t, client, welcome(3, "meadow"))
			check(t, client.Err())
		})
	}
}

func TestALaterProtocolOrAnotherServiceIsNamed(t *testing.T) {
	for words, first := range map[string]string{
		`version "2"`:     "chunkstream mirror 2\r\n\x04\x00",
		`"SSH-2.0-x\r\n"`: "SSH-2.0-x\r\n",
		"not a mirror":    string(make([]byte, 100)),
		"expects TLS":     "\x15\x03\x03\x00\x02\x02\x16",
	} {
		inBubble(t, func(t *testing.T) {
			_, err := hear(t, mirror.ClientConfig[[]byte]{}, []byte(first)).World(t.Context())
			wantError(t, err, mirror.ErrIncompatible, words)
		})
	}
}

func TestAnHTTPServerAtTheAddressIsNamed(t *testing.T) {
	web := httptest.NewServer(http.NotFoundHandler())
	defer web.Close()
	client := must(mirror.NewClient(mirror.ClientConfig[[]byte]{Codec: &bytesCodec{}}))(t)
	defer client.Close()
	check(t, client.Connect(must(net.Dial("tcp", web.Listener.Addr().String()))(t)))
	_, err := client.World(t.Context())
	wantError(t, err, mirror.ErrIncompatible, "HTTP server")
}

func TestAServerThatWantsTLSIsHintedAt(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		serverEnd, clientEnd := new(line).ends()
		go func() {
			defer serverEnd.Close()
			_ = tls.Server(serverEnd, &tls.Config{}).Handshake()
		}()
		client := must(mirror.NewClient(mirror.ClientConfig[[]byte]{Codec: &bytesCodec{}}))(t)
		defer client.Close()
		check(t, client.Connect(clientEnd))
		_, err := client.World(t.Context())
		wantError(t, err, io.EOF, "TLS")
	})
}

func TestASilentServerIsGivenUp(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		client := hear(t, mirror.ClientConfig[[]byte]{})
		ctx, cancel := context.WithTimeout(t.Context(), 19*time.Second)
		defer cancel()
		_, err := client.World(ctx)
		wantError(t, err, context.DeadlineExceeded, "has not said")
		check(t, client.Err())
		_, err = client.World(t.Context())
		wantError(t, err, context.DeadlineExceeded, "silent for 20s")
	})
}
