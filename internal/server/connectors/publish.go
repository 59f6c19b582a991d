package connectors

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/mqtt"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

const publishKind = "mqtt-publish"

// A publisher sends each row of a table to a topic, as a JSON object. While the broker is away, rows wait in the table.
type publisher struct {
	broker mqtt.Broker
	topic  string

	// These outlast a connection.
	events  *cache.Subscription
	changes bool         // events has a persistent table's changes
	inRing  bool         // the last rows came from events, and not from the archive
	unsent  *tuple.Batch // the rows that have been read and not acknowledged; nil if there are none
	passed  atomic.Int64 // how many of the table's events need no more attention
	taken   tuple.Time   // the snapshot's rows up to this time were published before, or have been read from the archive
}

func newPublisher(broker *mqtt.Broker, topic string) (Spec, error) {
	if broker == nil {
		return Spec{}, errNoBroker
	}
	return Spec{where: topic, identity: topic, lagUnit: "rows", driver: &publisher{broker: *broker, topic: topic}}, mqtt.CheckTopic(topic)
}

func (p *publisher) run(ctx context.Context, c *connector) (err error) {
	if p.events == nil {
		if err := p.subscribe(ctx, c); err != nil {
			return err
		}
	}
	conn, err := p.broker.Connect(ctx, mqtt.Session{})
	if err != nil {
		return err
	}
	defer conn.Close()
	// At a stop, it has a little longer for the rows that are ready.
	sending, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		pause(sending, stopWait)
		cancel()
		conn.Close()
	})()
	for err == nil {
		if p.unsent == nil {
			c.setProblem(nil)
			err = p.read(ctx, sending, c, conn)
		} else {
			err = p.send(sending, c, conn)
		}
	}
	return err
}

// subscribe starts after the last row that was published. Later ones may be in the table's archive, in its ring, or both.
func (p *publisher) subscribe(ctx context.Context, c *connector) error {
	if _, exists := c.cache.Table(c.table); !exists {
		if err := startAtFirstRow(ctx, c); err != nil {
			return err
		}
	}
	table, err := c.awaitTable(ctx)
	if err != nil {
		return err
	}
	if c.at.Published == 0 {
		err = skipThePast(ctx, c, table)
	} else {
		err = p.readArchive(ctx, c, table)
	}
	if err != nil {
		return err
	}
	p.taken = c.at.Published
	if p.unsent != nil {
		p.taken = p.unsent.Time(p.unsent.Len() - 1)
	}
	events, err := c.cache.Subscribe(ctx, table.Name, cache.SubscribeOptions{Snapshot: true, Changes: table.Persistent, AddedColumns: true})
	if err != nil {
		return err
	}
	p.events, p.changes = events, table.Persistent
	c.update(func() { c.lag = func() int64 { return int64(events.Position()+events.Lag()) - 1 - p.passed.Load() } })
	c.markBegun()
	return nil
}

func (p *publisher) unsubscribe() {
	p.events.Close()
	p.events, p.inRing = nil, false
}

// selectEvents selects from the rows after the position. It leaves out those that wait for a watermark, which are not yet events.
func selectEvents(ctx context.Context, c *connector, table tuple.Table, items string) (*tuple.Batch, error) {
	query, params := "select "+items+" from "+output.QuoteName(table.Name)+" where tstamp > ?", []tuple.Value{tuple.TstampValue(c.at.Published)}
	if table.Time != "" {
		query, params = query+" and tstamp <= ?", append(params, tuple.TstampValue(tuple.TimeOf(c.cache.TableStatus(table.Name).Watermark)))
	}
	result, err := c.cache.Exec(ctx, query, params...)
	return result.Rows, err
}

// startAtFirstRow is for a table that is yet to be made, all of whose rows will be new.
func startAtFirstRow(ctx context.Context, c *connector) error {
	c.update(func() { c.at.Published = 1 })
	return c.save(ctx)
}

// skipThePast gives a new publisher its first position.
func skipThePast(ctx context.Context, c *connector, table tuple.Table) error {
	newest, err := selectEvents(ctx, c, table, "max(tstamp)")
	if err != nil {
		return err
	}
	c.update(func() {
		if c.at.Published = 1; !newest.IsNull(0, 0) {
			c.at.Published = newest.Tstamp(0, 0)
		}
	})
	return c.save(ctx)
}

// readArchive makes unsent all the rows after the position, if the table has an archive.
func (p *publisher) readArchive(ctx context.Context, c *connector, table tuple.Table) error {
	if c.cache.TableStatus(table.Name).Archived == 0 {
		return nil
	}
	items := "tstamp"
	for _, column := range table.Schema.Columns() {
		items += ", " + output.QuoteName(column.Name)
	}
	found, err := selectEvents(ctx, c, table, items)
	l := c.newLoad(table)
	for row := 0; err == nil && row < found.Len(); row++ {
		err = l.rows.Append(found.Tstamp(row, 0), found.Values(row, nil)[1:]...)
	}
	if err != nil && ctx.Err() == nil { // There may be more than a query can hold, which must not hold up the new rows for ever.
		l.rows.Reset()
		l.setAside(p.topic, nil, fmt.Errorf("the unpublished rows in the archive cannot be read: %w", err))
		return c.commit(ctx, l, func(*position) {})
	}
	if l.rows.Len() > 0 {
		p.unsent = l.rows
		p.passed.Store(-int64(l.rows.Len()))
	}
	return err
}

// read waits for rows, and pings the broker if none come. Once ctx has ended, it takes only those that are ready.
func (p *publisher) read(ctx, sending context.Context, c *connector, conn *mqtt.Conn) error {
	wait, cancel := context.WithTimeout(ctx, mqtt.PingInterval)
	defer cancel()
	events, err := p.events.Next(wait)
	switch {
	case err == nil && events.Rows != nil:
	case ctx.Err() != nil:
		return ctx.Err()
	case wait.Err() != nil:
		conn.Ping()
		return awaitAnswers(conn, mqtt.PingResp, 1, func(*mqtt.Packet) {})
	default:
		p.unsubscribe()
		if errors.Is(err, cache.ErrNotFound) {
			err = errors.Join(err, startAtFirstRow(sending, c))
		}
		return errors.Join(err, fmt.Errorf("%s can no longer be followed", c.table))
	}
	if events.Lost > 0 && c.cache.TableStatus(c.table).Archived > 0 {
		if p.inRing { // The ring may have lost other rows with the time of the last.
			c.update(func() { c.at.Published-- })
		}
		p.unsubscribe()
		return p.subscribe(sending, c)
	}
	p.inRing = true
	rows, published := events.Rows, 0
	if p.changes {
		rows = writtenRows(rows)
	}
	for events.Snapshot && published < rows.Len() && rows.Time(published) <= p.taken {
		published++
	}
	p.passed.Store(int64(events.Seq) - 1 + int64(published+events.Rows.Len()-rows.Len()))
	if published < rows.Len() {
		p.unsent = rows.Slice(published, rows.Len())
	}
	if events.Lost == 0 {
		return nil
	}
	l := c.newLoad(tuple.Table{Schema: rows.Schema()})
	l.setAside(p.topic, nil, fmt.Errorf("%d rows left the stream before they could be published", events.Lost))
	return c.commit(sending, l, func(*position) { c.count(0, int(events.Lost)-1) })
}

// writtenRows returns the rows that some changes have inserted or updated.
func writtenRows(changes *tuple.Batch) *tuple.Batch {
	rows := tuple.NewBatch(tuple.NewSchema(changes.Schema().Columns()[1:]...))
	for row := range changes.Len() {
		if changes.Text(row, 0) != cache.ChangeDelete {
			_ = rows.Append(changes.Time(row), changes.Values(row, nil)[1:]...) // They have these columns.
		}
	}
	return rows
}

// send publishes as many unsent rows as the broker takes at once, and waits for its answers.
func (p *publisher) send(ctx context.Context, c *connector, conn *mqtt.Conn) error {
	rows := p.unsent.Slice(0, min(p.unsent.Len(), conn.Window, sendWindow))
	keys, l := output.NewJSONKeys(rows.Schema()), c.newLoad(tuple.Table{Schema: rows.Schema()})
	var payload []byte
	for row := range rows.Len() {
		payload = keys.AppendRow(payload[:0], rows, row)
		if err := conn.Publish(uint16(row+1), p.topic, payload); err != nil {
			l.setAside(p.topic, payload, err)
		}
	}
	err := awaitAnswers(conn, mqtt.PubAck, rows.Len()-l.bad.Len(), func(answer *mqtt.Packet) {
		if row := int(answer.ID) - 1; answer.Refused() && row >= 0 && row < rows.Len() {
			l.setAside(p.topic, keys.AppendRow(nil, rows, row), fmt.Errorf("the broker refused the message, with the code %#x; may this user publish there?", answer.Code))
		}
	})
	if err != nil {
		return err
	}
	good := rows.Len() - l.bad.Len()
	return c.commit(ctx, l, func(at *position) {
		at.Published = rows.Time(rows.Len() - 1)
		c.count(good, 0)
		p.passed.Add(int64(rows.Len()))
		if p.unsent = p.unsent.Slice(rows.Len(), p.unsent.Len()); p.unsent.Len() == 0 {
			p.unsent = nil
		} else if p.unsent.Time(0) == at.Published {
			at.Published-- // After a restart, it is better to repeat some rows of that time than to miss the rest.
		}
	})
}

// awaitAnswers sends what waits, and reads until some packets of a kind have come.
func awaitAnswers(conn *mqtt.Conn, kind mqtt.Kind, count int, take func(*mqtt.Packet)) error {
	err := conn.Flush()
	for answer := new(mqtt.Packet); err == nil && count > 0; {
		var came bool
		switch came, err = conn.Next(answer); {
		case came && answer.Kind == kind:
			take(answer)
			count--
		case !came && err == nil:
			err = conn.Await()
		}
	}
	return err
}
