package web

import (
	"net/http"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

func (x *exchange) query() error {
	answer, err := x.newResult(x.options.Get("format"))
	if err != nil {
		return err
	}
	text, err := x.text()
	if err != nil {
		return err
	}
	if x.options.Has("cql") {
		if len(text) > 0 {
			return wire.Errorf(wire.CodeRequest, "there is a statement in the URL and another in the body")
		}
		text = []byte(x.options.Get("cql"))
	}
	call, err := x.parseCall(text)
	if err != nil {
		return err
	}
	release, err := x.core.AdmitOnce(x.role, call.statement, "follow it at /api/events")
	if err != nil {
		return err
	}
	defer release()
	if x.Method != http.MethodPost && !call.statement.ReadOnly() {
		x.out.Header().Set("Allow", http.MethodPost)
		return refusal(http.StatusMethodNotAllowed, wire.CodeRequest, "%s changes things, so it needs POST", call.statement.Kind())
	}
	summary, err := call.statement.Run(x.Context(), call.params, answer.rows)
	if err == nil {
		err = answer.finish(summary)
	}
	if err == nil || !answer.streaming {
		return err
	}
	// Status 200 has already been sent. Put the error on a last line and then break the
	// connection, so that no client can mistake a partial result for a whole one.
	if isStall(err) {
		x.core.Clients.NoteCutOff(x.clientName(), err, []string{backend.Abbreviate(string(text))})
	}
	_ = x.write(append(append([]byte("\n"), errorJSON(backend.WithCause(x.Context(), err))...), '\n'))
	panic(http.ErrAbortHandler)
}
