// Command plot draws the results of hwcache bench as SVG files: one for the workloads, and one for each other measurement.
//
//	hwcache bench --format jsonl | go run ./internal/cli/bench/plot docs/plots
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

type result struct {
	Measurement, Case, Axis, Unit string
	At, Value                     float64
}

var titles = map[string]string{
	"workloads": "Throughput of the main workloads",
	"builtins":  "Cost of common builtins",
	"automata":  "Delay from insert to send, with an event every 8 ms",
	"arrivals":  "Delay from insert to send, with 4 automata",
	"rows":      "Insert rate by the size of a row",
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: plot FOLDER < results.jsonl")
		os.Exit(2)
	}
	if err := plot(os.Stdin, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "plot:", err)
		os.Exit(1)
	}
}

func plot(in io.Reader, folder string) error {
	figures, err := read(in)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for name, results := range figures {
		draw := lines
		if results[0].Axis == "" {
			draw = dots
		}
		if err := os.WriteFile(filepath.Join(folder, name+".svg"), draw(titles[name], results), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// read returns the results for each figure.
func read(in io.Reader) (map[string][]result, error) {
	figures := map[string][]result{}
	for decoder, n := json.NewDecoder(in), 1; ; n++ {
		var r result
		err := decoder.Decode(&r)
		name := r.Measurement
		if name != "" && name == r.Case {
			name = "workloads"
		}
		switch {
		case errors.Is(err, io.EOF) && n == 1:
			return nil, errors.New("there are no results: give it the output of hwcache bench --format jsonl")
		case errors.Is(err, io.EOF):
			return figures, nil
		case err != nil:
			return nil, fmt.Errorf("result %d: %w", n, err)
		case titles[name] == "":
			return nil, fmt.Errorf("result %d: there is no figure for the measurement %q", n, name)
		case r.Value < 0 || r.Axis != "" && (r.Value == 0 || r.At <= 0):
			return nil, fmt.Errorf("result %d: %v at %v is off the scale", n, r.Value, r.At)
		}
		figures[name] = append(figures[name], r)
	}
}
