// Package prompt lets a door ask the cache to spare an event the waking of a
// thread, which takes longer than all else between an insert and its callback.
//
// An insert made with a prompt context lends its goroutine to one idle automaton
// that was registered with a prompt context. This is no public option because the
// automaton's OnSend then runs within the insert.
package prompt

import "context"

type key struct{}

// With returns a prompt context.
func With(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, key{}) }

// Is reports whether ctx is prompt.
func Is(ctx context.Context) bool { return ctx.Value(key{}) != nil }
