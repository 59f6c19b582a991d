package pcapng

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/hwcache/hwcache/internal/household/demo/simulation"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func TestCommittedSampleIsCurrent(t *testing.T) {
	file, err := os.Open(filepath.Join(testenv.Checkout(t), "examples", "household.pcapng.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	z, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	committed, err := io.ReadAll(z)
	if err != nil {
		t.Fatal(err)
	}
	var fresh bytes.Buffer
	if err := Write(&fresh, simulation.Sample()); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(committed, fresh.Bytes()) {
		t.Error("the simulator has changed: run go generate ./internal/household/demo/simulation")
	}
}
