package original

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnAutomatonWaitsOnlyForAFullBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBacklog()
		expect := func(want string) {
			t.Helper()
			began := time.Now()
			err := b.awaitRoom(t.Context())
			if got := fmt.Sprint(time.Since(began), ": ", err); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		b.push([]byte{0}, []byte{0}, make([]byte, 1<<20-2))
		expect("0s: <nil>")
		b.push([]byte{0})
		expect("6s: its client has left 1048577 bytes of events unread, and the limit is 1048576")
		b.push([]byte{0})
		time.AfterFunc(5*time.Second, func() { b.pop() })
		time.AfterFunc(10*time.Second, func() { b.pop() })
		expect("10s: <nil>")
	})
}
