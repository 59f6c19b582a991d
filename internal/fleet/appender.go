package fleet

import (
	"errors"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// errOvertaken means that the subject's last message was not the one expected. Look again, and try again.
var errOvertaken = errors.New("another writer came first")

// An appender writes to one subject, and stores no message twice.
//
// JetStream's own de-duplication, by Nats-Msg-Id, forgets after two minutes, and an outage can be
// longer. So each write is conditional on the subject's last message, and after any doubt the
// appender reads that message to see how far it, or a rival, has come.
type appender struct {
	subject string
	known   bool
	seq     uint64 // of the last message
	last    mark
}

// look makes sure that a.last is that of the broker's last message.
func (a *appender) look(s *session) error {
	if a.known {
		return nil
	}
	stored, err := s.stream.GetLastMsgForSubject(s.ctx, a.subject)
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		a.seq, a.last = 0, mark{}
	case err != nil:
		return err
	default:
		m, _ := decodeMessage(stored.Data) // a stranger's message covers nothing
		a.seq, a.last = stored.Sequence, m.mark
	}
	a.known = true
	return nil
}

// append stores a message after the one that look saw. A row that is too large for the broker
// comes in a message of its own, which then goes without it, and counts it as lost.
func (a *appender) append(s *session, m *message) error {
	data := m.encode()
	if most, _ := s.room(); len(data) > most && len(m.parts) > 0 {
		s.link.lose(m.rows(), tooLarge("a row of "+m.parts[0].name, len(data), most))
		m.missing.Lost, m.parts = m.missing.Lost+m.rows(), nil
		data = m.encode()
	}
	header := nats.Header{previousHeader: {strconv.FormatUint(a.seq, 10)}}
	ack, err := s.js.PublishMsg(s.ctx, &nats.Msg{Subject: a.subject, Header: header, Data: data}, jetstream.WithExpectLastSequencePerSubject(a.seq))
	if a.known = err == nil; a.known {
		a.seq, a.last = ack.Sequence, m.mark
	}
	// A replicated stream gives the second code while another write to the subject is under way.
	conflicts := []jetstream.ErrorCode{jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant}
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && slices.Contains(conflicts, refusal.ErrorCode) {
		return errOvertaken
	}
	return err
}
