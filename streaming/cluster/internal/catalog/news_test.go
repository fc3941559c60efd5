package catalog

import (
	"encoding/json"
	"log/slog"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/chunkstream/chunkstream/streaming"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/natstest"
)

// A chunk is saved as message 2, and the leader's answer is 3. Before the news gets to 2,
// the chunk is saved again as 4. So the news reaches 3 without a word of the chunk.
func TestAChunkThatIsReplacedBeforeItsNewsIsSentIsNotLacking(t *testing.T) {
	conn := natstest.Connect(t, natstest.URL(natstest.Start(t, 1, func(o *server.Options) { o.JetStream = false })...))
	stream, err := jet.New(conn, "w", jet.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c := New(stream, &Stored{name: "w"}, format.World{}, 1, slog.Default())
	close(c.listed)
	end, chunk := uint64(2), streaming.Coord{}
	_, err = conn.Subscribe("$JS.API.STREAM.INFO.w", func(m *nats.Msg) {
		end = min(end+1, 4)
		c.Hear(&jet.Message{Subject: "some", Sequence: end}, map[uint64]format.Kind{4: format.Chunk}[end], chunk, false)
		answer, _ := json.Marshal(map[string]any{"state": map[string]any{"last_seq": end}})
		_ = m.Respond(answer)
	})
	if err != nil {
		t.Fatal(err)
	}
	lacks := []bool{true}
	if err := c.Lacks(natstest.Context(t), []streaming.Coord{chunk}, lacks); err != nil || lacks[0] {
		t.Errorf("lacks: %v, error %v", lacks[0], err)
	}
}
