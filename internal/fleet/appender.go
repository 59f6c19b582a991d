package fleet

import (
	"errors"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/tuple"
)

// errOvertaken means that the subject's last message was not the expected one. The caller should refresh and retry.
var errOvertaken = errors.New("another writer came first")

// An appender writes to one subject, and stores no message twice.
//
// JetStream's own de-duplication, by Nats-Msg-Id, forgets after two minutes, and an outage can last longer.
// So each write is conditional on the subject's last message. After a write whose outcome is unknown, the
// appender reads that message to learn how far it, or another writer, has got.
type appender struct {
	subject   string
	known     bool
	seq       uint64 // of the last message
	last      mark
	lastClock tuple.Time
}

// refresh makes the fields describe the subject's last message, asking the broker if they are not known.
func (a *appender) refresh(s *session) error {
	if a.known {
		return nil
	}
	stored, err := s.stream.GetLastMsgForSubject(s.ctx, a.subject)
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		a.seq, a.last, a.lastClock = 0, mark{}, 0
	case err != nil:
		return err
	default:
		m, _ := decodeMessage(stored.Data) // a message that we cannot decode has a zero mark, which covers nothing
		a.seq, a.last, a.lastClock = stored.Sequence, m.mark, m.clock
	}
	a.known = true
	return nil
}

// append stores a message after the one that refresh saw. A row that is too large for the broker is
// always packed alone, so its message is sent without it and counts it as lost.
func (a *appender) append(s *session, m *message) error {
	data := m.encode()
	if maxBytes, _ := s.messageLimits(); len(data) > maxBytes && m.rows() > 0 {
		s.link.lose(m.rows(), tooLarge("a row of "+slices.Concat(m.removed, m.parts)[0].name, len(data), maxBytes))
		m.missing.Lost, m.parts, m.removed = m.missing.Lost+m.rows(), nil, nil
		data = m.encode()
	}
	header := nats.Header{previousHeader: {strconv.FormatUint(a.seq, 10)}}
	ack, err := s.js.PublishMsg(s.ctx, &nats.Msg{Subject: a.subject, Header: header, Data: data}, jetstream.WithExpectLastSequencePerSubject(a.seq))
	a.known = err == nil
	if a.known {
		a.seq, a.last, a.lastClock = ack.Sequence, m.mark, m.clock
	}
	// A replicated stream gives the second code while another write to the subject is under way.
	conflicts := []jetstream.ErrorCode{jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant}
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && slices.Contains(conflicts, refusal.ErrorCode) {
		return errOvertaken
	}
	return err
}
