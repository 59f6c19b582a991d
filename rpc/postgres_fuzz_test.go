package rpc

import (
	"bytes"
	"errors"
	"io"
	"net"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/rpc/internal/backend"
)

func encodeMessages(messages ...pgproto3.FrontendMessage) (data []byte) {
	for _, message := range messages {
		data = must(message.Encode(data))
	}
	return data
}

// FuzzPostgres sends any statement and then any bytes, in any role. The server must answer in
// whole messages, change nothing for a role below admin, and leak nothing.
func FuzzPostgres(f *testing.F) {
	type (
		parse = pgproto3.Parse
		bind  = pgproto3.Bind
	)
	extended := encodeMessages(
		&parse{Name: "s", Query: "select n, $2 from T where n > $1", ParameterOIDs: []uint32{1700}}, &pgproto3.Describe{ObjectType: 'S', Name: "s"},
		&bind{PreparedStatement: "s", ParameterFormatCodes: []int16{1, 0}, Parameters: [][]byte{{0, 1, 0, 0, 0, 0, 0, 0, 0, 1}, nil}, ResultFormatCodes: []int16{1}},
		&pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Execute{}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{},
		&parse{Query: "fetch 2 c"}, &bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Execute{}, &pgproto3.Flush{}, &pgproto3.Sync{})
	copied := func(data string) []byte {
		return encodeMessages(&pgproto3.CopyData{Data: []byte(data)}, &pgproto3.CopyDone{})
	}
	for role := range backend.Roles {
		for sql, data := range map[string][]byte{
			"begin read write; savepoint a; declare c cursor for select * from T; set local time zone utc; rollback to a": extended,
			"copy T from stdin (format csv, header, escape '\\')":                                                         copied("s,n\n\"a\\\"\",1\r\n"),
			"copy T (s, n) from stdin":     copied("\\x41\\n\t1\n\\.\n"),
			"copy P (k) from stdin binary": copied("PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x01z\xff\xff"),
			"copy (select E'\\u00e9', $$a$$, extract(epoch from tstamp) from public.T) to stdout csv; drop table P": nil,
			"select c.*, (_pg_expandarray(i.indkey)).n, row_number() over (order by 1), array(select x || 'a' from unnest('{1}'::text[]) x) " +
				"from pg_class c left join pg_index i on i.indrelid = c.oid where relname ~ '^p' and 'p'::regclass between 1 and oid union all select 1": nil,
			"select count(*), case when max(relname) like 'a%' then 1 end from pg_class group by relkind order by 2 limit 1; show all": nil,
		} {
			f.Add(uint8(role), sql, data)
		}
	}
	f.Fuzz(func(t *testing.T, number uint8, sql string, data []byte) {
		role := backend.Role(number) % backend.Roles
		fixture := newFuzzFixture(t, role)
		if role != backend.Guest {
			data = append(encodeMessages(
				&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"statement_timeout": "500"}},
				&pgproto3.PasswordMessage{Password: []string{"", "count", "look", "touch"}[role]}, &pgproto3.Query{String: sql}), data...)
		}
		socket := must(net.Dial("tcp", fixture.servePostgres())).(*net.TCPConn)
		defer socket.Close()
		check(socket.SetDeadline(time.Now().Add(time.Minute)))
		go func() {
			_, _ = socket.Write(data)
			_ = socket.CloseWrite()
		}()
		answer, err := io.ReadAll(socket)
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			t.Fatal("the server did not close the connection")
		} else if err != nil || role == backend.Guest { // A reset can cut a message short, and a guest may get a bare N for TLS.
			return
		}
		for rest := bytes.NewBuffer(answer); rest.Len() > 0; {
			head := rest.Bytes()
			size := 1 + (int(head[1])<<24 | int(head[2])<<16 | int(head[3])<<8 | int(head[4]))
			if _, err := pgproto3.NewFrontend(bytes.NewReader(rest.Next(size)), nil).Receive(); err != nil {
				t.Fatalf("the server sent %.100q: %v", head, err)
			}
		}
	})
}
