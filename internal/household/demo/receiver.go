package demo

import (
	"fmt"
	"net"
	"net/http"
	"time"
)

// openReceiver stands in for ntfy on a loopback port, so that alerts, and the test of them, have somewhere to go.
func openReceiver() (url string, closeReceiver func() error, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, fmt.Errorf("cannot listen for the demo's alerts: %w", err)
	}
	takeAnything := func(http.ResponseWriter, *http.Request) {}
	receiver := &http.Server{Handler: http.HandlerFunc(takeAnything), ReadHeaderTimeout: time.Minute}
	go func() { _ = receiver.Serve(listener) }() // If it fails, the server reports that it cannot send alerts.
	return "http://" + listener.Addr().String() + "/simulated", receiver.Close, nil
}
