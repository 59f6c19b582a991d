package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
)

// The SQLSTATE codes, by PostgreSQL's names for them.
const (
	warning                = "01000"
	protocolViolation      = "08P01"
	featureNotSupported    = "0A000"
	dataException          = "22000"
	invalidParameterValue  = "22023"
	notNullViolation       = "23502"
	invalidText            = "22P02"
	badCopyFormat          = "22P04"
	uniqueViolation        = "23505"
	readOnlyTransaction    = "25006"
	noActiveTransaction    = "25P01"
	invalidStatementName   = "26000"
	invalidAuthorization   = "28000"
	invalidPassword        = "28P01"
	invalidCursorName      = "34000"
	invalidSavepoint       = "3B001"
	ruleViolation          = "42000"
	insufficientPrivilege  = "42501"
	syntaxError            = "42601"
	undefinedColumn        = "42703"
	undefinedFunction      = "42883"
	undefinedTable         = "42P01"
	duplicateCursor        = "42P03"
	duplicateStatement     = "42P05"
	insufficientResources  = "53000"
	tooManyConnections     = "53300"
	programLimitExceeded   = "54000"
	notInPrerequisiteState = "55000"
	queryCanceled          = "57014"
	adminShutdown          = "57P01"
	ioError                = "58030"
)

// states gives the SQLSTATE for each of the codes that all protocols share.
var states = map[string]string{
	wire.CodeRequest: protocolViolation, wire.CodeDenied: insufficientPrivilege, wire.CodeNotFound: undefinedTable,
	wire.CodeDuplicateKey: uniqueViolation, wire.CodeStorage: ioError, wire.CodeLimit: programLimitExceeded,
	wire.CodeQuota: insufficientResources, wire.CodeContinuous: featureNotSupported, wire.CodeCanceled: queryCanceled,
	wire.CodeStalled: insufficientResources, wire.CodeShutdown: adminShutdown,
}

var (
	errCanceled = failf(queryCanceled, "the statement was canceled")
	errTimeout  = failf(queryCanceled, "the statement ran for longer than statement_timeout")

	// JDBC knows this routine's name, and prepares the statement again. Other drivers know the message's first words.
	errResultChanged = &failure{
		code: featureNotSupported, routine: "RevalidateCachedQuery",
		message: "cached plan must not change result type: its tables have changed, so prepare the statement again",
	}

	// errHungUp ends a connection that the client has left, so that nothing more is sent.
	errHungUp = errors.New("the client hung up")
)

// A failure is an error as a client gets it.
type failure struct {
	code, message, routine string
	position               int // in characters of the text that the client sent, from 1; 0 for none
}

func (f *failure) Error() string { return f.message }

func failf(code, format string, args ...any) *failure {
	return &failure{code: code, message: fmt.Sprintf(format, args...)}
}

// asFailure describes any error. One that has no code of its own gets the fallback.
func asFailure(err error, fallback string) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if errors.Is(err, context.DeadlineExceeded) {
		fallback = queryCanceled
	}
	message := backend.Message(err)
	if message.Position != nil {
		message.Message = message.Position.Message // Clients draw the excerpt themselves.
	}
	return &failure{code: cmp.Or(states[message.Code], fallback), message: message.Message}
}

// locate gives a position to an error of the lexer's. The text is all that the client sent.
func locate(err error, text string) error {
	if e, ok := errors.AsType[*lexer.Error](err); ok {
		return &failure{code: e.Code, message: e.Message, position: positionAt(text, e.Offset)}
	}
	return err
}

func positionAt(text string, offset int) int {
	return 1 + utf8.RuneCountInString(text[:min(offset, len(text))])
}

// planningState returns the SQLSTATE for a statement that parses but means nothing. The planner's errors have only their words.
func planningState(err error) string {
	switch message := asFailure(err, "").message; {
	case strings.Contains(message, "no column"):
		return undefinedColumn
	case strings.Contains(message, "no function"):
		return undefinedFunction
	default:
		return ruleViolation
	}
}

func (f *failure) response(severity string) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: f.code,
		Message: cleanText(f.message), Position: int32(f.position), Routine: f.routine,
	}
}

// warn sends a notice, which ends nothing.
func (c *conn) warn(code, message string) {
	c.send((*pgproto3.NoticeResponse)(failf(code, "%s", message).response("WARNING")))
}
