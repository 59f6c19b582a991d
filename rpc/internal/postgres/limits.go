package postgres

import "time"

// Package backend has the limits that all protocols share.
const (
	// Limit in parameters: A statement. It is refused.
	maxParams = 1<<16 - 1 // the protocol counts them in 16 bits
	// Limit in settings: One connection. Another is refused.
	maxSettings = 256
	// Limit in bytes: A setting's name and value. It is refused.
	maxSettingBytes = 1 << 10
	// Limit in savepoints: A transaction. Another is refused.
	maxSavepoints = 1024
	// Limit in bytes: The name of a statement, a cursor or a savepoint. It is refused.
	maxNameBytes = 256
	// Limit in fields: A row of `COPY FROM`. The copy fails.
	maxCopyFields = 4096 // of one row; more than any table has columns

	// handleFactor multiplies a role's quota of handles, since drivers keep up to 512 statements prepared unasked.
	// Limit in times the quota of handles: The prepared statements and cursors of one connection. Another is refused.
	handleFactor = 16

	freeHandleBytes = 4 << 10 // of an unnamed statement or portal, up to which no quota is charged
	parsedGrowth    = 64      // about how many times its text's memory a parsed statement takes
	bytesPerColumn  = 64      // of a statement's description

	flushBytes    = 64 << 10              // output that is gathered for one write
	slowStatement = 50 * time.Millisecond // after this long, the client is watched for hanging up
	lingerTimeout = time.Second           // how long a client that is refused or cut off has to read why
)
