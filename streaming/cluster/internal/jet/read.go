package jet

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Message is a stored message. Its Sequence is 0 if there is none.
type Message = jetstream.RawStreamMsg

// Last returns the message of a subject, from the stream's leader.
//
// NATS answers "none" also for a message that it cannot read. [Stream.Count] tells the two apart.
func (s *Stream) Last(ctx context.Context, subject string) (*Message, error) {
	return s.get(ctx, struct {
		Subject string `json:"last_by_subj"`
	}{subject})
}

// after returns the first message after the given sequence, or none if NATS cannot read that one.
func (s *Stream) after(ctx context.Context, sequence uint64) (*Message, error) {
	return s.get(ctx, map[string]any{"seq": sequence + 1, "next_by_subj": ">"})
}

func (s *Stream) get(ctx context.Context, question any) (*Message, error) {
	var answer struct {
		reply
		Message struct {
			Subject    string
			Seq        uint64
			Hdrs, Data []byte
			Time       time.Time
		}
	}
	err := s.request(ctx, "MSG.GET", question, &answer)
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return &Message{}, nil
	case err != nil:
		return nil, err
	}
	stored := answer.Message
	m := &Message{Subject: stored.Subject, Sequence: stored.Seq, Data: stored.Data, Time: stored.Time}
	if len(stored.Hdrs) > 0 {
		m.Header, err = nats.DecodeHeadersMsg(stored.Hdrs)
	}
	return m, err
}

// Read is [Stream.Last] under [Stream.Retry].
func (s *Stream) Read(ctx context.Context, subject string) (m *Message, err error) {
	err = s.Retry(ctx, func(ctx context.Context) (err error) {
		m, err = s.Last(ctx, subject)
		return err
	})
	return m, err
}

// Ahead starts a read at once, and returns a function that waits for its result.
func Ahead[T any](read func() (T, error)) func() (T, error) {
	result := sync.OnceValues(read)
	go result() //nolint:errcheck // the caller calls it again
	return result
}

// state is the leader's account of the stream. It comes from the index in the
// node's memory, so it includes the messages that are unreadable on the disk.
type state struct {
	reply
	Config settings
	State  struct {
		Last        uint64 `json:"last_seq"`
		Messages    int
		NumSubjects int `json:"num_subjects"`
		Subjects    map[string]uint64
	}
	Cluster *jetstream.ClusterInfo
	Now     time.Time `json:"ts"`
	Total   int       // of the subjects that match the filter
}

func (s *Stream) state(ctx context.Context, filter string, offset int) (*state, error) {
	var answer state
	err := s.request(ctx, "INFO", struct {
		Filter string `json:"subjects_filter,omitempty"`
		Offset int    `json:"offset,omitempty"`
	}{filter, offset}, &answer)
	if err != nil {
		return nil, err
	}
	s.settings.Store(new(answer.Config))
	return &answer, fromLeader(answer.Config.Replicas, answer.Cluster)
}

// fromLeader refuses the answer of a replica, which may be behind. One answers
// when it knows no leader, or has just started. It lists all nodes but itself.
func fromLeader(replicas int, c *jetstream.ClusterInfo) error {
	if c == nil || replicas <= 1 {
		return nil
	}
	if c.Leader == "" || slices.ContainsFunc(c.Replicas, func(p *jetstream.PeerInfo) bool { return p.Name == c.Leader }) {
		return errNoLeader
	}
	return nil
}

// Now returns the time on the clock that stamps the stream's messages.
func (s *Stream) Now(ctx context.Context) (time.Time, error) {
	now, err := s.state(ctx, "", 0)
	if err != nil {
		return time.Time{}, err
	}
	return now.Now, nil
}

// Count returns how many subjects the stream's index has that match filter, and how many in all.
func (s *Stream) Count(ctx context.Context, filter string) (matching, all int, err error) {
	now, err := s.state(ctx, filter, math.MaxInt32) // past the end, so that none is sent
	if err != nil {
		return 0, 0, err
	}
	return now.Total, now.State.NumSubjects, nil
}

// Jammed reports whether NATS has failed to replace a message of a subject, or of any if that is "".
// It does when it cannot read the old one. It then keeps both, and each later write
// to the subject is stored, gets no answer, and cuts its batch short.
func (s *Stream) Jammed(ctx context.Context, subject string) (jammed bool, err error) {
	err = s.Retry(ctx, func(ctx context.Context) error {
		now, err := s.state(ctx, subject, 0)
		if err == nil {
			jammed = now.State.Subjects[subject] > 1 || subject == "" && now.State.Messages > now.State.NumSubjects
		}
		return err
	})
	return jammed, err
}

// Subjects returns the subjects in the stream's index that match filter, some perhaps twice.
// It retries by itself. NATS sorts them all for each 100,000 that it sends, so it is slow.
func (s *Stream) Subjects(ctx context.Context, filter string) (subjects []string, err error) {
	for {
		var page *state
		err := s.Retry(ctx, func(ctx context.Context) (err error) {
			page, err = s.state(ctx, filter, len(subjects))
			return err
		})
		if err != nil {
			return nil, err
		}
		for subject := range page.State.Subjects {
			subjects = append(subjects, subject)
		}
		if len(subjects) >= page.Total || len(page.State.Subjects) == 0 {
			return subjects, nil
		}
	}
}
