package rpc

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/wire"
)

func TestPipelinedInsertsGetTheirOwnAnswers(t *testing.T) {
	f := newFixture(t, cache.Options{Dir: t.TempDir()})
	f.exec("create persistenttable P (k integer primary key)")
	c := f.connect(f.local)
	prepared := c.call("prepare", "insert into P values (?)")["statement"]
	requests := []struct {
		params []any
		want   string // the start of the error, or else the rows that changed
	}{
		{[]any{"insert into P values (1)"}, "1"},
		{[]any{"insert into P values (2), (3)"}, "2"},
		{[]any{"insert into P values (2)"}, "duplicate_key"},
		{[]any{"insert into P values (4)"}, "1"},
		{[]any{"insert into P values (5), ('five')"}, "failed"},
		{[]any{prepared, []any{5}}, "1"},
		{[]any{prepared, []any{6}}, "1"},
		{[]any{prepared, 7}, "request"},
		{[]any{"insert into P values (?)", []any{7}}, "1"},
		{[]any{"delete from P"}, "7"},
		{[]any{"insert into P values (1)"}, "1"},
	}
	var frames []byte
	for id, r := range requests {
		frames = append(frames, requestFrame(id, "exec", r.params...)...)
	}
	c.write(append(frames, 0xc1)) // The inserts before a broken frame still run.
	for id, r := range requests {
		response := c.response()
		prints(t, response[1], fmt.Sprint(id))
		if failure, failed := response[2].(object); failed {
			prints(t, failure["code"], r.want)
		} else {
			prints(t, response[3].(object)["changed"], r.want)
		}
	}
	c.expectClosing("not MessagePack")
}

func TestNothingRunsAfterANotificationThatFails(t *testing.T) {
	f := newFixture(t, cache.Options{})
	f.exec("create persistenttable P (k integer primary key)")
	var frames [][]byte
	for _, k := range []int{1, 2, 1, 3} {
		frames = append(frames, wire.AppendText(wire.AppendNotification(nil, "exec", 1), fmt.Sprintf("insert into P values (%d)", k)))
	}
	c := f.connect(f.local)
	c.write(bytes.Join(append(frames, requestFrame(1, "exec", "delete from P")), nil))
	c.expectClosing("a notification failed")
	prints(t, f.exec("select count(*), max(k) from P").Rows.Values(0, nil), "[2 2]")
}
