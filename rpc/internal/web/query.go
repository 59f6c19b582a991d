package web

import (
	"net/http"

	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc/internal/door"
)

func (x *exchange) query() error {
	answer, err := x.newResult(x.options.Get("format"))
	if err != nil {
		return err
	}
	text, err := x.body()
	if err != nil {
		return err
	}
	if x.options.Has("cql") {
		if len(text) > 0 {
			return wire.Errorf(wire.CodeRequest, "there is a statement in the URL and another in the body")
		}
		text = []byte(x.options.Get("cql"))
	}
	release, err := x.core.Access.Acquire(x.role, door.RunningQueries)
	if err != nil {
		return err
	}
	defer release()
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
	summary, err := call.statement.Run(x.Context(), call.params, answer.rows)
	if err == nil {
		err = answer.finish(summary)
	}
	if err == nil || !answer.streaming {
		return err
	}
	// The status has gone out as 200. Say why on a last line, and then break the
	// connection, so that no client can take what it has for the whole result.
	if isStall(err) {
		x.core.Clients.NoteCutOff(x.clientName(), err, []string{door.Abbreviate(string(text))})
	}
	_ = x.write(append(append([]byte("\n"), errorJSON(door.WithCause(x.Context(), err))...), '\n'))
	panic(http.ErrAbortHandler)
}
