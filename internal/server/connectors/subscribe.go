package connectors

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/mqtt"
	"github.com/hwcache/hwcache/internal/data/rowfile"
)

// A subscriber inserts the messages of an MQTT filter, in a session of its own.
//
// It acknowledges a message only once the row is on disk, so a crash loses none. The broker sends again whatever
// was not acknowledged, which may have been saved all the same. So the position has a receipt for each such message.
type subscriber struct {
	broker    mqtt.Broker
	filter    string
	ownTopics []string // that this server publishes to, whose rows must not come back
}

type sessionPosition struct {
	ClientID   string `json:"client"`
	Subscribed bool   `json:"subscribed,omitempty"`
	// Receipts are for the messages that have been inserted, and that the broker may send again, oldest first.
	Receipts []byte `json:"receipts,omitempty"`
	// ReusesIDs says that the broker gives a packet's number to another at once. A receipt could then fit a new message, so none is used.
	ReusesIDs bool `json:"reuses_ids,omitempty"`
}

// A receipt is a message's packet number, and a checksum of its topic and payload.
type receipt [receiptBytes]byte

const receiptBytes = 6

func receiptOf(p *mqtt.Packet) (r receipt) {
	binary.BigEndian.PutUint16(r[:], p.ID)
	binary.BigEndian.PutUint32(r[2:], crc32.Update(crc32.Checksum(p.Topic, checksums), checksums, p.Payload))
	return r
}

var checksums = crc32.MakeTable(crc32.Castagnoli)

func newSubscriber(broker *mqtt.Broker, filter string, ownTopics []string) (Spec, error) {
	if broker == nil {
		return Spec{}, errNoBroker
	}
	return Spec{where: filter, identity: filter, lagUnit: "messages", driver: &subscriber{*broker, filter, ownTopics}}, mqtt.CheckFilter(filter)
}

func (s *subscriber) run(ctx context.Context, c *connector) error {
	if !c.at.Session.Subscribed {
		if c.at.Session.ClientID == "" {
			c.update(func() { c.at.Session.ClientID = "hwcache" + rand.Text()[:16] }) // MQTT obliges a broker to take 23 characters
		}
		if err := c.save(ctx); err != nil { // or a crash would leave a session that nobody can resume
			return err
		}
	}
	conn, err := s.broker.Connect(ctx, mqtt.Session{ClientID: c.at.Session.ClientID, Expiry: sessionExpiry, Window: receiveWindow})
	if err != nil {
		return err
	}
	defer conn.Close()
	if !conn.Resumed {
		if c.at.Session.Subscribed {
			c.log.Warn("the broker has forgotten the session, so any messages that it held or got meanwhile are lost")
		}
		c.update(func() { c.at.Session.Receipts = nil })
	}
	r := &reception{subscriber: s, c: c, conn: conn, earlier: map[receipt]bool{}, earlierBytes: len(c.at.Session.Receipts), asked: time.Now()}
	for chunk := range slices.Chunk(c.at.Session.Receipts, receiptBytes) {
		if len(chunk) == receiptBytes && !c.at.Session.ReusesIDs {
			r.earlier[receipt(chunk)] = true
		}
	}
	conn.Subscribe(s.filter)
	err = r.receive(ctx)
	if ctx.Err() != nil {
		last, cancel := context.WithTimeout(context.Background(), stopWait)
		defer cancel()
		_ = r.acknowledge(last) // if this fails, the receipts still keep out the repeats
	}
	return err
}

// A reception is the state of one connection.
type reception struct {
	*subscriber
	c       *connector
	conn    *mqtt.Conn
	load    *load
	decoder *rowfile.Decoder

	// The position's receipts are those from earlier connections, those that are acknowledged, and those that wait, in that order.
	earlier      map[receipt]bool
	earlierBytes int
	acknowledged []int // for each ping that is unanswered, the bytes of the receipts that were acknowledged just before it
	waiting      []uint16
	fresh        []byte // the receipts of the load
	inBurst      bool   // the last acknowledgements were of many messages
	lastID       uint16 // of the latest new message

	waitingSince, wrote time.Time
	asked               time.Time // when the broker was asked something, if it has said nothing since
}

func (r *reception) receive(ctx context.Context) error {
	if err := r.flush(); err != nil {
		return err
	}
	// A stop interrupts the wait, and leaves the socket open for the last acknowledgements. An interrupt can come just before a wait.
	done, finish := context.WithCancel(context.Background())
	defer finish()
	defer context.AfterFunc(ctx, func() {
		for r.conn.Interrupt(); pause(done, stallDelay); {
			r.conn.Interrupt()
		}
	})()
	for {
		if err := r.takeAll(ctx); err != nil {
			return err
		}
		if len(r.waiting) >= receiveWindow/2 || time.Since(r.wrote) >= mqtt.PingInterval || len(r.waiting) > 0 && time.Since(r.waitingSince) >= saveDelay {
			if err := r.acknowledge(ctx); err != nil {
				return err
			}
		}
		came, err := r.conn.Fill(r.deadline())
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case came:
			r.asked = time.Time{}
		case !r.asked.IsZero() && time.Since(r.asked) >= mqtt.AnswerTimeout:
			return mqtt.ErrSilent
		case r.actsOnSilence():
			if err := r.acknowledge(ctx); err != nil {
				return err
			}
		}
	}
}

// actsOnSilence reports whether the messages that wait may be all that the broker's window allows, or the end of a burst.
func (r *reception) actsOnSilence() bool {
	return len(r.waiting) >= smallWindow || len(r.waiting) > 0 && r.inBurst
}

// deadline returns when to act if nothing more comes.
func (r *reception) deadline() time.Time {
	switch {
	case r.actsOnSilence():
		return time.Now().Add(stallDelay)
	case len(r.waiting) > 0:
		return r.waitingSince.Add(saveDelay)
	case !r.asked.IsZero():
		return r.asked.Add(mqtt.AnswerTimeout)
	default:
		return r.wrote.Add(mqtt.PingInterval)
	}
}

// takeAll handles the packets that have come, and commits their rows.
func (r *reception) takeAll(ctx context.Context) error {
	var p mqtt.Packet
	messages, confirmed := 0, 0
	for {
		more, err := r.conn.Next(&p)
		switch {
		case err != nil, !more: // A broker does not send the messages of QoS 0 again after it has disconnected.
			return cmp.Or(r.commit(ctx, messages, confirmed), err)
		case p.Kind == mqtt.Publish:
			if messages++; messages == 1 {
				if err := r.prepare(ctx); err != nil {
					return err
				}
			}
			r.take(&p)
		case p.Kind == mqtt.PingResp && len(r.acknowledged) > 0:
			confirmed, r.acknowledged = confirmed+r.acknowledged[0], r.acknowledged[1:]
		case p.Kind == mqtt.SubAck:
			if err := r.takeAnswer(ctx, &p); err != nil {
				return err
			}
		}
	}
}

func (r *reception) takeAnswer(ctx context.Context, p *mqtt.Packet) error {
	c := r.c
	if p.Refused() {
		return errors.New("the broker does not let this user subscribe to " + r.filter)
	}
	if p.Code == 0 {
		c.log.Warn("the broker grants only QoS 0, so it keeps no messages while the server is away")
	}
	if !c.at.Session.Subscribed {
		c.update(func() { c.at.Session.Subscribed = true })
		if err := c.save(ctx); err != nil {
			return err
		}
	}
	if _, exists := c.cache.Table(c.table); exists {
		c.setProblem(nil)
	} else {
		c.setProblem(c.errNoTable())
	}
	return nil
}

// prepare makes the decoder fit the table as it is now.
func (r *reception) prepare(ctx context.Context) error {
	table, err := r.c.awaitTable(ctx)
	if err == nil && (r.load == nil || r.load.rows.Schema() != table.Schema) {
		r.load, r.decoder = r.c.newLoad(table), rowfile.NewDecoder(table, time.Local)
	}
	return err
}

func (r *reception) take(p *mqtt.Packet) {
	if p.ID != 0 && r.isRepeat(p) {
		return
	}
	var err error
	switch {
	case len(p.Payload) == 0: // It only clears a retained message.
	case slices.ContainsFunc(r.ownTopics, func(own string) bool { return own == string(p.Topic) }):
	case p.Size > mqtt.MaxPacketBytes:
		err = fmt.Errorf("the message takes %d bytes, and the limit is %d", p.Size, mqtt.MaxPacketBytes)
	default:
		err = r.decoder.Append(r.load.rows, p.Topic, p.Payload)
	}
	if err != nil {
		r.load.setAside(string(p.Topic), p.Payload, err)
	}
}

// isRepeat makes a receipt for a message of QoS 1, and reports whether an earlier connection had the same.
func (r *reception) isRepeat(p *mqtt.Packet) bool {
	got := receiptOf(p)
	r.fresh = append(r.fresh, got[:]...)
	if p.Again {
		return r.earlier[got]
	}
	if r.lastID != 0 && int16(p.ID-r.lastID) <= 0 {
		r.c.update(func() { r.c.at.Session.ReusesIDs = true })
	}
	r.lastID = p.ID
	return false
}

// commit inserts the load, and drops the receipts of some bytes whose acknowledgements the broker has read.
func (r *reception) commit(ctx context.Context, messages, confirmed int) error {
	c := r.c
	if confirmed > 0 {
		c.update(func() {
			c.at.Session.Receipts = slices.Delete(c.at.Session.Receipts, r.earlierBytes, r.earlierBytes+confirmed)
		})
	}
	if messages == 0 {
		return nil
	}
	err := c.commit(ctx, r.load, func(at *position) {
		if r.lastID != 0 { // A broker sends its repeats before any new message, so no more will come.
			at.Session.Receipts, r.earlier, r.earlierBytes = at.Session.Receipts[r.earlierBytes:], nil, 0
		}
		at.Session.Receipts = append(at.Session.Receipts, r.fresh...)
	})
	if err != nil {
		return err
	}
	if len(r.waiting) == 0 {
		r.waitingSince = time.Now()
	}
	for got := range slices.Chunk(r.fresh, receiptBytes) {
		r.waiting = append(r.waiting, binary.BigEndian.Uint16(got))
	}
	r.fresh = r.fresh[:0]
	c.setLag(int64(len(r.waiting)))
	c.setProblem(nil)
	return nil
}

// acknowledge saves the messages that wait, and then tells the broker. It pings even if there are none.
func (r *reception) acknowledge(ctx context.Context) error {
	if len(r.waiting) > 0 {
		if err := r.c.save(ctx); err != nil {
			return err
		}
	}
	for _, id := range r.waiting {
		r.conn.Acknowledge(id)
	}
	r.conn.Ping()
	r.inBurst = len(r.waiting) >= burstMessages
	r.acknowledged, r.waiting = append(r.acknowledged, len(r.waiting)*receiptBytes), r.waiting[:0]
	r.c.setLag(0)
	if r.asked.IsZero() {
		r.asked = time.Now()
	}
	return r.flush()
}

func (r *reception) flush() error {
	r.wrote = time.Now()
	return r.conn.Flush()
}
