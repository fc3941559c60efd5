package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/chunkstream/chunkstream/streaming/cluster/internal/format"
	"github.com/chunkstream/chunkstream/streaming/cluster/internal/jet"
)

// JetStream's codes for a stream that asks for more replicas than there are nodes.
const (
	codeNoPeers      jetstream.ErrorCode = 10005
	codeNotClustered jetstream.ErrorCode = 10074
)

// minMessageSize leaves half of a message for its headers.
const minMessageSize = 1024

// checkVersion refuses a server that is too old for atomic batches.
func checkVersion(conn *nats.Conn) error {
	var major, minor int
	version := conn.ConnectedServerVersion()
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && (major < 2 || major == 2 && minor < 12) {
		return fmt.Errorf("%w: the server is version %s, and atomic batches need 2.12 or later", ErrUnsupported, version)
	}
	return nil
}

// checkJetStream tells a server without JetStream from one that is restarting. It costs a request.
func checkJetStream(ctx context.Context, stream *jet.Stream) error {
	switch err := stream.Enabled(ctx); {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("%w: JetStream is not enabled for this user's account", ErrUnsupported)
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled):
		return fmt.Errorf("%w: the server has no JetStream; start it with --jetstream", ErrUnsupported)
	default:
		return err
	}
}

func streamConfig(conn *nats.Conn, name format.Name, replicas int) *jetstream.StreamConfig {
	if replicas == 0 {
		if replicas = 1; conn.ConnectedClusterName() != "" {
			replicas = 3
		}
	}
	return &jetstream.StreamConfig{
		Name:               name.Stream(),
		Description:        "A chunkstream world",
		Subjects:           []string{name.All()},
		Storage:            jetstream.FileStorage,
		Replicas:           replicas,
		MaxMsgsPerSubject:  1,
		Discard:            jetstream.DiscardNew,
		AllowAtomicPublish: true,
		AllowMsgTTL:        true,
	}
}

// checkStream refuses settings, made by an operator, under which chunks would be lost or misread.
func checkStream(name format.Name, c jetstream.StreamConfig) error {
	for _, rule := range []struct {
		holds bool
		need  string
	}{
		{c.Storage == jetstream.FileStorage, `storage "file", since a restart empties a stream in memory`},
		{c.PersistMode != jetstream.AsyncPersistMode, `persist_mode "default", since "async" acknowledges a save before it is written`},
		{slices.Contains(c.Subjects, name.All()), "the subject " + name.All()},
		{c.SubjectTransform == nil, "no subject_transform, which would store chunks under other names"},
		{len(c.Sources) == 0, "no sources, whose messages would replace chunks and pass no fence"},
		{!c.NoAck, "no_ack false, since no save would be known to be stored"},
		{c.MaxMsgSize <= 0 || c.MaxMsgSize >= minMessageSize, fmt.Sprint("a max_msg_size of at least ", minMessageSize)},
		{c.AllowAtomicPublish, "allow_atomic true, which needs every node at 2.12 or later"},
		{c.AllowMsgTTL, "allow_msg_ttl true"},
		{c.MaxMsgsPerSubject == 1 && !c.DiscardNewPerSubject, "max_msgs_per_subject 1 and discard_new_per_subject false"},
		{c.MaxAge == 0, "no max_age, which would delete chunks"},
		{c.Retention == jetstream.LimitsPolicy, `retention "limits", since any other deletes chunks`},
		{c.Discard == jetstream.DiscardNew, `discard "new", since a full stream would delete chunks`},
		{!c.AllowDirect, "allow_direct false, since a replica that is behind would answer reads"},
	} {
		if !rule.holds {
			return fmt.Errorf("%w: stream %s must have %s", ErrUnsupported, c.Name, rule.need)
		}
	}
	return nil
}
