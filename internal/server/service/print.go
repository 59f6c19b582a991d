package service

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"time"
)

// PrintTo returns a writer for what automata print, which makes each line the text of a record in a log, whatever
// the log's level. Written bare, a line could pass for any record. Each write must be of whole lines.
func PrintTo(log *slog.Logger) io.Writer { return printWriter{log.Handler()} }

type printWriter struct{ log slog.Handler }

func (w printWriter) Write(lines []byte) (int, error) {
	now := time.Now()
	for line := range strings.Lines(string(lines)) {
		record := slog.NewRecord(now, slog.LevelInfo, "print", 0)
		record.AddAttrs(slog.String("text", strings.TrimSuffix(line, "\n")))
		if err := w.log.Handle(context.Background(), record); err != nil {
			return 0, err
		}
	}
	return len(lines), nil
}
