package ast

import "strings"

// ForeignWindow returns how CQL says a window that Flink, ksqlDB or eKuiper calls by a name, or "" if the name is none of theirs.
func ForeignWindow(name string) string {
	switch strings.ToLower(name) {
	case "tumble", "tumbling", "tumblingwindow", "tumble_start", "tumble_end":
		return "CQL has no " + name + "; write GROUP BY time_bucket(INTERVAL 1 MINUTE, tstamp), and select that for the window's start"
	case "hop", "hopping", "hoppingwindow", "slidingwindow", "hop_start", "hop_end":
		return "CQL has no " + name + "; after the stream's name write [RANGE 5 MINUTES SLIDE 1 MINUTE], and select wtime(*) for the window's end"
	case "session", "sessionwindow", "session_start", "session_end":
		return "CQL has no " + name + "(); after the stream's name write [SESSION 10 SECONDS], with a GROUP BY"
	default:
		return ""
	}
}
