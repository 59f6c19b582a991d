package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedReplacementLeavesOnlyTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if err := errors.Join(os.WriteFile(path+".partial", []byte("left by a crash"), 0o644), Write(path, []byte("old"))); err != nil {
		t.Fatal(err)
	}
	full := errors.New("the disk is full")
	err := Replace(path, func(partial string) error {
		return errors.Join(os.WriteFile(partial, []byte("ne"), 0o600), os.WriteFile(partial+"-wal", nil, 0o600), full)
	}, "-wal")
	if !errors.Is(err, full) {
		t.Errorf("got the error %v", err)
	}
	if text, err := os.ReadFile(path); string(text) != "old" {
		t.Errorf("the file holds %q, %v", text, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	if left, _ := filepath.Glob(path + "?*"); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
