package hwdb

import "github.com/hwcache/hwcache/rpc/internal/srpc"

// The original's clients copy into fixed-size buffers without checking the length. All sizes are in bytes.
const (
	maxStatusMessage = 99 // cacheclient
	// Limit in bytes: A cell or a heading of a result. It is cut, and ends in `...`.
	maxField        = 1023 // cacheclient: a cell or a heading
	maxFaultMessage = 255  // registercallback
	// Limit in bytes: An event for `libcache`. Long text is cut, and a window comes as several events.
	maxLibcacheEvent = 1024

	// registercallback copies the reply to a register or unregister into one buffer. It copies the
	// message of a register's reply, which it expects to be an id, into a smaller one.
	maxControlReply = 99
	maxID           = 24

	// fullEvent is the size of rows past which a window continues in another event.
	fullEvent = 32767

	// MinReply is the smallest size that holds any statement's status and its usual message.
	MinReply = len("0<|>@0123456789abcdef@<|>0<|>0<|>\n")

	// MaxBulk is how many statements' replies are sure to fit one message.
	// Limit in statements: One `BULK`. It is refused.
	MaxBulk = srpc.MaxMessage / MinReply
)
