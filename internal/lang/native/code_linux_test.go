package native

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/data/accountant"
)

// protection returns what the kernel says of the page at an address, such as "r-xp", or "" if there is none.
func protection(t *testing.T, address uintptr) string {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		var flags string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &flags); err == nil && from <= address && address < to {
			return flags
		}
	}
	return ""
}

func TestCodeIsReadOnlyChargedAndFreed(t *testing.T) {
	needMachineCode(t)
	awaitAllFreed()
	budget := accountant.New(1<<30, func() {})
	defer budget.Govern()()
	charged := func() int64 { return budget.Usage().Accounts[accountant.Automata] }

	code, err := load(0, 100_000)
	if err != nil {
		t.Fatal(err)
	}
	address := code.Address()
	if got := protection(t, address); got != "r-xp" || charged() < 100_000 {
		t.Errorf("the code is mapped %q, and %d bytes are charged", got, charged())
	}
	runtime.KeepAlive(code)
	awaitAllFreed()
	if got := protection(t, address); got == "r-xp" || charged() != 0 {
		t.Errorf("code that has gone is mapped %q, and %d bytes are charged", got, charged())
	}
}

func TestLimitsOfCode(t *testing.T) {
	needMachineCode(t)
	awaitAllFreed()
	if _, err := load(0, MaxCodeBytes+1); !errors.Is(err, ErrTooLarge) {
		t.Errorf("code that is too large: %v", err)
	}
	var held []*Code
	for number := range MaxMappedBytes / MaxCodeBytes {
		code, err := load(number, MaxCodeBytes)
		if err != nil {
			t.Fatal(err)
		}
		held = append(held, code)
	}
	if _, err := load(-1, 0); !errors.Is(err, ErrFull) {
		t.Errorf("code past the bound: %v", err)
	}
	runtime.KeepAlive(held)
	awaitAllFreed()
	if _, err := load(-1, 0); err != nil {
		t.Errorf("once the rest has gone: %v", err)
	}
}
