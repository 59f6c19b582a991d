package web

import (
	"bytes"
	"errors"
	"mime"
	"net/http"
	"time"

	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/data/wire"
)

// insert adds all the rows in the body, or none.
func (x *exchange) insert() error {
	upsert, err := x.flag("upsert")
	if err != nil {
		return err
	}
	table, err := x.core.Table(x.PathValue("name"))
	if err != nil {
		return err
	}
	body, err := x.body()
	if err != nil {
		return err
	}
	options := rowfile.Options{Location: time.Local}
	if _, params, _ := mime.ParseMediaType(x.Header.Get("Content-Type")); params["charset"] != "" {
		if err := options.Encoding.Set(params["charset"]); err != nil {
			return wire.Errorf(wire.CodeRequest, "the charset %.60q: %v", params["charset"], err)
		}
	}
	rows, file, err := rowfile.ReadWhole("body", body, table, options, x.quota().ResultBytes)
	if errors.Is(err, rowfile.ErrTooLarge) {
		return wire.Errorf(wire.CodeLimit, "%v", err)
	} else if err != nil {
		return err
	}
	if rows.Len() == 0 && !bytes.Equal(bytes.TrimSpace(body), []byte("[]")) {
		return wire.Errorf(wire.CodeRequest, "the body holds no rows; note that curl -d @FILE drops line breaks, and --data-binary keeps them")
	}
	summary, err := x.core.Cache.Write(x.Context(), table.Name, rows, upsert)
	if err != nil {
		return err
	}
	summary.Warnings = append(summary.Warnings, file.Warnings()...)
	if file.IgnoresTimes() {
		summary.Warnings = append(summary.Warnings, "the rows' own times were ignored: they have the time of their arrival, as the table has no TIME option")
	}
	x.send(http.StatusOK, jsonType, appendSummary([]byte("{"), summary))
	return nil
}
