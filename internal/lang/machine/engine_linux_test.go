package machine_test

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/internal/lang/native"
	"github.com/hwcache/hwcache/vm"
)

// refusals are the two ways in which systemd carries out MemoryDenyWriteExecute. Neither can be undone.
var refusals = map[string]func() error{
	"prctl": func() error { return unix.Prctl(unix.PR_SET_MDWE, unix.PR_MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) },
	"seccomp": func() error {
		const number, thirdArgument = 0, 32 // offsets in struct seccomp_data
		filter := []unix.SockFilter{
			{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: number},
			{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_MPROTECT, Jf: 3},
			{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: thirdArgument},
			{Code: unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K, K: unix.PROT_EXEC, Jf: 1},
			{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
			{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
		}
		runtime.LockOSThread() // The filter is for this thread alone.
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
			return errno
		}
		return nil
	},
}

func TestInterpreterRunsWhereTheSystemRefuses(t *testing.T) {
	withNoCode(t, machine.Compiler)
	const childVariable = "HWCACHE_TEST_REFUSAL"
	for name, refuse := range refusals {
		t.Run(name, func(t *testing.T) {
			if os.Getenv(childVariable) == "" {
				child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", t.Name())
				child.Env = append(os.Environ(), childVariable+"=1")
				output, err := child.CombinedOutput()
				if err != nil || machine.Engine() != "machine code" {
					t.Fatalf("this process has the engine %q, and its child says %v\n%s", machine.Engine(), err, output)
				} else if strings.Contains(string(output), "--- SKIP") {
					t.Skipf("%s", output)
				}
				return
			}
			if err := refuse(); err != nil {
				t.Skipf("this kernel cannot: %v", err)
			}
			m, host := start(t, sumLoop, vm.Options{})
			if err := runAll(m, nums(70_000)); err != nil || !slices.Equal(host.Lines, []string{"210000"}) || native.MappedBytes() > 0 {
				t.Errorf("got %q, the error %v, and %d bytes of code", host.Lines, err, native.MappedBytes())
			}
			if got := machine.Engine(); !strings.HasPrefix(got, "interpreter (the system refuses executable memory: ") {
				t.Errorf("the engine is %q", got)
			}
		})
	}
}
