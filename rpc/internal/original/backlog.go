package original

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A backlog holds the messages that one client has yet to take. It is safe for concurrent use.
type backlog struct {
	arrived, left chan struct{} // signaled when a message is pushed, and when one is popped

	mu       sync.Mutex
	messages [][]byte
	bytes    int
}

func newBacklog() *backlog {
	return &backlog{arrived: make(chan struct{}, 1), left: make(chan struct{}, 1)}
}

// push adds messages, even past the limit.
func (b *backlog) push(messages ...[]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, message := range messages {
		b.messages, b.bytes = append(b.messages, message), b.bytes+len(message)
	}
	wake(b.arrived)
}

// pop removes the oldest message, or returns nil if there is none.
func (b *backlog) pop() (message []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.messages) > 0 {
		message, b.messages[0], b.messages = b.messages[0], nil, b.messages[1:]
		b.bytes -= len(message)
		wake(b.left)
	}
	return message
}

func (b *backlog) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes
}

// awaitRoom waits until the backlog is within its limit, for as long as the client keeps taking messages.
func (b *backlog) awaitRoom(ctx context.Context) error {
	for size := b.size(); size > maxBacklog; size = b.size() {
		select {
		case <-b.left:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(callbackTimeout):
			return fmt.Errorf("its client has left %d bytes of events unread, and the limit is %d", size, maxBacklog)
		}
	}
	return nil
}

// wake signals a channel of capacity one without blocking.
func wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
