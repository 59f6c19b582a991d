// Package remote does the work of the commands that talk to a running server: [Load] inserts
// a file, [Follower] prints a subscription, [Register] starts an automaton, [PrintStatus]
// prints the status, and [Backup] fetches a backup.
package remote
