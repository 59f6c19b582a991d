package hwdb

import "github.com/hwcache/hwcache/rpc/internal/srpc"

// The original's clients copy into buffers of fixed size without looking. All sizes are in bytes.
const (
	maxStatusMessage = 99   // cacheclient
	maxField         = 1023 // cacheclient: a cell or a heading
	maxFaultMessage  = 255  // registercallback
	maxLibcacheEvent = 1024

	// registercallback takes the reply to register or unregister in one buffer,
	// and the former's message, which it expects to be an id, in another.
	maxControlReply = 99
	maxID           = 24

	// fullEvent is the size of rows past which a window continues in another event.
	fullEvent = 32767

	// MinReply is the room in which any statement's reply can give its status and its usual message.
	MinReply = len("0<|>@0123456789abcdef@<|>0<|>0<|>\n")

	// MaxBulk is how many statements' replies are sure to fit one message.
	MaxBulk = srpc.MaxMessage / MinReply
)
