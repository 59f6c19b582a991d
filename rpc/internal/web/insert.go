package web

import (
	"bytes"
	"errors"
	"net/http"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/rowfile"
	"github.com/hwcache/hwcache/internal/wire"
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
	file, err := rowfile.NewReader("body", bytes.NewReader(body), rowfile.Options{Location: time.Local})
	if err != nil {
		return err
	}
	if err := file.Bind(table.Schema); err != nil {
		return err
	}
	rows, err := file.ReadAll(x.quota().ResultBytes)
	if errors.Is(err, rowfile.ErrTooLarge) {
		return wire.Errorf(wire.CodeLimit, "%v", err)
	} else if err != nil {
		return err
	}
	if rows.Len() == 0 && !bytes.Equal(bytes.TrimSpace(body), []byte("[]")) {
		return wire.Errorf(wire.CodeRequest, "the body holds no rows; note that curl -d @FILE drops line breaks, and --data-binary keeps them")
	}
	write := x.core.Cache.Insert
	if upsert {
		write = x.core.Cache.Upsert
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
