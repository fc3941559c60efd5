package jet

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

// Fence makes the server refuse m, and any batch that it is in, unless the last
// message of its subject has the given sequence, or 0 for none.
func Fence(m *nats.Msg, sequence uint64) *nats.Msg {
	m.Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(sequence, 10))
	return m
}

// Publish stores one message and returns its sequence.
func (s *Stream) Publish(ctx context.Context, m *nats.Msg) (uint64, error) {
	return s.write(1, func() (uint64, error) {
		ack, err := s.js.PublishMsg(ctx, m, jetstream.WithRetryAttempts(0))
		if err != nil {
			return 0, err
		}
		return ack.Sequence, nil
	})
}

// Commit stores all of the messages or none. They get consecutive sequences, of
// which it returns the first. There is no flow control, so keep a batch to a few megabytes.
func (s *Stream) Commit(ctx context.Context, batch []*nats.Msg) (first uint64, err error) {
	if err := s.checkRoom(ctx, batch); err != nil {
		return 0, err
	}
	// When NATS refuses a message, only that one's own answer says why. The batch's last
	// is then called incomplete, or gets no answer from a full node that has stepped down.
	first, err = s.commit(ctx, batch, jetstreamext.BatchFlowControl{AckFirst: !s.WellFor(Patience), AckTimeout: firstTimeout})
	if Code(err) == jetstreamext.JSErrCodeBatchPublishIncomplete {
		return s.commit(ctx, batch, jetstreamext.BatchFlowControl{AckEvery: 1, AckTimeout: firstTimeout})
	}
	return first, err
}

func (s *Stream) commit(ctx context.Context, batch []*nats.Msg, flow jetstreamext.BatchFlowControl) (uint64, error) {
	return s.write(len(batch), func() (uint64, error) {
		ack, err := jetstreamext.PublishMsgBatch(ctx, s.js, batch, flow)
		if err != nil {
			return 0, err
		}
		return ack.Sequence, nil
	})
}

// write calls send, which stores so many messages and returns the last one's sequence.
// It returns the first one's, which must be one that the stream has never given out.
func (s *Stream) write(messages int, send func() (uint64, error)) (first uint64, err error) {
	if loss := s.Lost(); loss != nil {
		return 0, loss
	}
	high := s.high.Load()
	last, err := send()
	if code := Code(err); code == codeNodeFull || code == codeAccountFull {
		return 0, fmt.Errorf("%w: %w", errNoRoom, err)
	}
	if err != nil {
		if s.Lost() != nil && !s.Refused(err) { // it may have been stored
			_ = s.Lose(&Loss{Hidden: true})
		}
		return 0, err
	}
	first = last - uint64(messages) + 1
	if first <= high {
		return 0, s.wentBack(high, first-1, true)
	}
	s.Saw(last)
	return first, nil
}

// InBatch reports whether m is of a batch, and not its last.
func InBatch(m *Message) bool {
	return m.Header.Get(jetstreamext.BatchIDHeader) != "" && m.Header.Get(jetstreamext.BatchCommitHeader) == ""
}

// Refused reports whether err means that a write stored nothing, and never will.
func (s *Stream) Refused(err error) bool {
	switch Code(err) {
	case codeStoreFailed, codeTooLarge, codeSealed, codeTooManyRequests,
		jetstreamext.JSErrCodeBatchPublishExceedsLimit, jetstreamext.JSErrCodeAtomicPublishTooManyInflight:
		return true
	case codeAccountFull, codeNodeFull:
		return s.Replicas() > 1 // a single node finds out in the middle of a batch
	}
	return Fenced(err) || Full(err)
}

// Full reports whether a write failed because the node or the account has no room.
func Full(err error) bool { return errors.Is(err, errNoRoom) }

// Fenced reports whether a write was refused because a subject's last message was not the one expected.
func Fenced(err error) bool {
	code := Code(err)
	return code == jetstream.JSErrCodeStreamWrongLastSequence || code == jetstream.JSErrCodeStreamWrongLastSequenceConstant
}

// TooLarge reports whether a write was refused for the size of one message.
func TooLarge(err error) bool { return Code(err) == codeTooLarge }

// Purge removes the messages that match filter and come before the given sequence, or all for 0.
func (s *Stream) Purge(ctx context.Context, filter string, before uint64) error {
	return s.request(ctx, "PURGE", jetstream.StreamPurgeRequest{Subject: filter, Sequence: before}, &reply{})
}
