package rpc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/rowfile"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/tuple"
)

// warningHeader carries warnings for the formats that have no place for them.
const warningHeader = "Hwcache-Warning"

// parseCall reads a statement, or {"cql": statement, "params": [...]}, that the client may run.
func (x *exchange) parseCall(text []byte) (call, error) {
	request := struct {
		CQL    string `json:"cql"`
		Params []any  `json:"params"`
	}{CQL: string(text)}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		request.CQL = ""
		if err := decodeJSON(text, &request); err != nil {
			return call{}, err
		}
	}
	params := make([]tuple.Value, len(request.Params))
	for i, param := range request.Params {
		var ok bool
		if params[i], ok = valueOfJSON(param); !ok {
			return call{}, wire.Errorf(wire.CodeRequest, "parameter %d must be a string, a boolean, null or a number that fits 64 bits", i+1)
		}
	}
	statement, err := x.door.prepare(x.role, request.CQL)
	if err != nil {
		return call{}, err
	}
	if !statement.ReadOnly() {
		err = x.role.permit(admin, statement.Kind())
	}
	return call{statement, params}, err
}

func valueOfJSON(decoded any) (tuple.Value, bool) {
	switch v := decoded.(type) {
	case string:
		return tuple.StringValue(v), true
	case bool:
		return tuple.BoolValue(v), true
	case json.Number:
		if strings.ContainsAny(string(v), ".eE") {
			f, err := v.Float64()
			return tuple.RealValue(f), err == nil
		}
		n, err := v.Int64()
		return tuple.IntValue(n), err == nil
	default:
		return tuple.Value{}, v == nil
	}
}

func (x *exchange) query() error {
	options, err := x.options("cql", "format")
	if err != nil {
		return err
	}
	result, err := x.newResult(options.Get("format"))
	if err != nil {
		return err
	}
	text, err := x.body()
	if err != nil {
		return err
	}
	if options.Has("cql") {
		if len(text) > 0 {
			return wire.Errorf(wire.CodeRequest, "there is a statement in the URL and another in the body")
		}
		text = []byte(options.Get("cql"))
	}
	if err := x.door.access.acquire(x.role, runningQueries); err != nil {
		return err
	}
	defer x.door.access.release(x.role, runningQueries)
	call, err := x.parseCall(text)
	switch {
	case err != nil:
		return err
	case x.Method != http.MethodPost && !call.statement.ReadOnly():
		x.out.Header().Set("Allow", http.MethodPost)
		return refusal(http.StatusMethodNotAllowed, wire.CodeRequest, "%s changes things, so it needs POST", call.statement.Kind())
	case call.statement.Continuous():
		return wire.Errorf(wire.CodeContinuous, "this select is continuous, so it has no one result: follow it at /api/events")
	}
	summary, err := call.statement.Run(x.Context(), call.params, result.rows)
	if err == nil {
		err = result.finish(summary)
	}
	if err == nil || !result.streaming {
		return err
	}
	// The status has gone out as 200. Say why on a last line, and then break the
	// connection, so that no client can take what it has for the whole result.
	if isStall(err) {
		x.noteCutOff(err, abbreviate(string(text)))
	}
	_ = x.write(append(append([]byte("\n"), errorJSON(withCause(x.Context(), err))...), '\n'))
	panic(http.ErrAbortHandler)
}

// An httpResult holds back the start of a result, so that most errors still get a status of their own.
type httpResult struct {
	*exchange
	contentType string
	writer      *output.Writer  // for any format but JSON
	keys        output.JSONKeys // for JSON, once the columns are known
	count       int64
	buf         []byte
	streaming   bool
}

func (x *exchange) newResult(format string) (*httpResult, error) {
	r := &httpResult{exchange: x}
	switch output.Format(cmp.Or(format, "json")) {
	case "json":
		r.contentType = jsonType
		return r, nil
	case output.JSONL:
		r.contentType = "application/jsonl"
	case output.CSV:
		r.contentType = "text/csv; charset=utf-8"
	case output.Table:
		r.contentType = "text/plain; charset=utf-8"
	default:
		return nil, wire.Errorf(wire.CodeRequest, "the formats are json, jsonl, csv and table")
	}
	r.writer = output.NewWriter(r, output.Format(format))
	return r, nil
}

func (r *httpResult) Write(data []byte) (int, error) {
	r.buf = append(r.buf, data...)
	return len(data), r.sendIfFull()
}

func (r *httpResult) sendIfFull() error {
	if len(r.buf) < chunkBytes {
		return nil
	}
	if !r.streaming {
		r.out.Header().Set("Content-Type", r.contentType)
		r.streaming = true
	}
	defer func() { r.buf = r.buf[:0] }()
	return r.write(r.buf)
}

func (r *httpResult) rows(rows *tuple.Batch) error {
	if r.writer != nil {
		return r.writer.Rows(rows)
	}
	if r.keys == nil {
		r.keys = output.NewJSONKeys(rows.Schema())
		r.buf = append(appendColumns(append(r.buf, '{'), rows.Schema()), `,"rows":[`...)
	}
	for row := range rows.Len() {
		if r.count++; r.count > 1 {
			r.buf = append(r.buf, ',')
		}
		r.buf = r.keys.AppendRow(append(r.buf, '\n'), rows, row)
		if err := r.sendIfFull(); err != nil {
			return err
		}
	}
	return nil
}

// appendColumns appends the members "columns", which are the keys of the rows, and "types".
func appendColumns(buf []byte, schema *tuple.Schema) []byte {
	buf = append(buf, `"columns":[`...)
	for _, key := range output.NewJSONKeys(schema) {
		buf = append(buf, bytes.TrimSuffix(key, []byte(":"))...)
	}
	_, types := wire.Describe(schema)
	return appendJSON(append(buf, `],"types":`...), types)
}

func (r *httpResult) finish(summary cache.Result) error {
	if r.writer != nil {
		if err := r.writer.End(); err != nil {
			return err
		}
		header := warningHeader
		if r.streaming {
			header = http.TrailerPrefix + header
		}
		for _, warning := range summary.Warnings {
			r.out.Header().Add(header, string(output.AppendPrintable(nil, warning)))
		}
	} else {
		if r.keys == nil {
			r.buf = append(r.buf, '{')
		} else {
			r.buf = append(r.buf, "],\n"...)
		}
		r.buf = appendSummary(r.buf, summary)
	}
	if r.streaming {
		return r.write(r.buf)
	}
	r.send(http.StatusOK, r.contentType, r.buf)
	return nil
}

// appendSummary appends the last members of a result, and closes it.
func appendSummary(buf []byte, summary cache.Result) []byte {
	buf = strconv.AppendInt(append(buf, `"changed":`...), summary.Changed, 10)
	if summary.Time != 0 {
		buf = output.AppendJSON(append(buf, `,"time":`...), tuple.TstampValue(summary.Time))
	}
	if len(summary.Warnings) > 0 {
		buf = appendJSON(append(buf, `,"warnings":`...), summary.Warnings)
	}
	return append(buf, "}\n"...)
}

// insert adds all the rows in the body, or none.
func (x *exchange) insert() error {
	upsert, err := x.flag("upsert")
	if err != nil {
		return err
	}
	table, err := x.findTable()
	if err != nil {
		return err
	}
	body, err := x.body()
	if err != nil {
		return err
	}
	file, err := rowfile.NewReader("body", bytes.NewReader(body), rowfile.Options{Location: time.Local})
	if err != nil {
		return err
	}
	if err := file.Bind(table.Schema); err != nil {
		return err
	}
	rows, err := file.ReadAll(x.quota().result)
	if err != nil {
		return err
	}
	if rows.Len() == 0 && !bytes.Equal(bytes.TrimSpace(body), []byte("[]")) {
		return wire.Errorf(wire.CodeRequest, "the body holds no rows; note that curl -d @FILE drops line breaks, and --data-binary keeps them")
	}
	write := x.door.cache.Insert
	if upsert {
		write = x.door.cache.Upsert
	}
	summary := cache.Result{Changed: int64(rows.Len()), Warnings: file.Warnings()}
	if summary.Time, err = write(x.Context(), table.Name, rows); err != nil {
		return err
	}
	if file.Timed() {
		summary.Warnings = append(summary.Warnings, "the rows' own times were ignored: they have the time of their arrival")
	}
	x.send(http.StatusOK, jsonType, appendSummary([]byte("{"), summary))
	return nil
}
