package web

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/tuple"
)

// warningHeader carries warnings for the formats that have no place for them.
const warningHeader = "Hwcache-Warning"

// A result writes the rows of a query. It buffers the first chunk, so that an
// early error can still set the HTTP status.
type result struct {
	*exchange
	contentType string
	writer      *output.Writer  // for any format but JSON
	keys        output.JSONKeys // for JSON, once the columns are known
	count       int64
	buf         []byte
	streaming   bool
}

func (x *exchange) newResult(format string) (*result, error) {
	r := &result{exchange: x}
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

func (r *result) Write(data []byte) (int, error) {
	r.buf = append(r.buf, data...)
	return len(data), r.sendIfFull()
}

func (r *result) sendIfFull() error {
	if len(r.buf) < backend.ChunkBytes {
		return nil
	}
	if !r.streaming {
		r.out.Header().Set("Content-Type", r.contentType)
		r.streaming = true
	}
	defer func() { r.buf = r.buf[:0] }()
	return r.write(r.buf)
}

func (r *result) rows(rows *tuple.Batch) error {
	if r.writer != nil {
		return r.writer.Rows(rows)
	}
	if r.keys == nil {
		r.keys = output.NewJSONKeys(rows.Schema())
		r.buf = append(appendColumns(append(r.buf, '{'), rows.Schema()), `,"rows":[`...)
	}
	for row := range rows.Len() {
		r.count++
		if r.count > 1 {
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

func (r *result) finish(summary cache.Result) error {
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
