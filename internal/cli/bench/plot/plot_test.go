package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/cli/bench"
	"github.com/hwcache/hwcache/internal/data/output"
)

func TestEveryMeasurementIsDrawn(t *testing.T) {
	var results strings.Builder
	report := bench.NewReport(&results, output.JSONL)
	for i, m := range bench.Measurements() {
		figures := []bench.Result{{Case: "a < b", At: 1, Value: 0.5, Unit: "µs"}, {Case: "a < b", At: 64, Value: 1200, Unit: "µs"}}
		if i < len(bench.Workloads()) {
			figures = []bench.Result{{Case: m.Name, Value: 2.5e6, Unit: "events/s"}}
		}
		if err := report.Add(m, figures); err != nil {
			t.Fatal(err)
		}
	}
	folder := t.TempDir()
	if err := plot(strings.NewReader(results.String()), folder); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"workloads": "2.5M events/s", "builtins": "1.2k µs", "automata": "a < b", "arrivals": "64", "rows": "10k"} {
		var drawing struct {
			Texts []string `xml:"text"`
		}
		svg, err := os.ReadFile(filepath.Join(folder, name+".svg"))
		if err == nil {
			err = xml.Unmarshal(svg, &drawing)
		}
		if err != nil || !slices.Contains(drawing.Texts, want) || strings.Contains(string(svg), "NaN") {
			t.Errorf("%s: %v; want %q in\n%s", name, err, want, svg)
		}
	}
}

func TestOtherInputIsRefused(t *testing.T) {
	for input, want := range map[string]string{
		"":                       "no results",
		"loop 5 turns/s":         "result 1: invalid",
		`{"measurement":"../x"}`: "no figure",
		`{"measurement":"rows","axis":"bytes","value":1}`: "off the scale",
	} {
		if err := plot(strings.NewReader(input), t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", input, err, want)
		}
	}
}
