package machine

import (
	"errors"
	"math"
	"os"
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/native"
)

// An engine executes a machine's program. All the state is the machine's, so one engine can go on where another has stopped.
type engine interface {
	// run goes on from m.pc. It returns on a fault, when it has cleared m.running, or when the machine has a new engine.
	run(m *Machine) error
}

// EngineVariable names the environment variable that overrides the choice of an engine, with one of the two values below.
const (
	EngineVariable = "HWCACHE_ENGINE"

	Interpreter = "interpreter" // never compile
	Compiler    = "compiler"    // compile every program before it first runs, and not only those that prove busy
)

// Engine says what runs a busy program in this process: "machine code", or "interpreter" and the reason.
func Engine() string {
	if err := whyNotCompile(); err != nil {
		return "interpreter (" + err.Error() + ")"
	}
	return "machine code"
}

var errInterpreterChosen = errors.New("chosen by " + EngineVariable)

func whyNotCompile() error {
	if os.Getenv(EngineVariable) == Interpreter {
		return errInterpreterChosen
	}
	return native.Available()
}

// interpreted is the engine that every machine starts with. It hands over once the program has done enough work to repay compiling.
type interpreted struct{}

func (interpreted) run(m *Machine) error {
	if m.warm(int64(max(m.stopRow-m.row, 1))) {
		return nil
	}
	err := m.execute(&m.code[m.pc])
	m.coldWork -= m.turns
	return err
}

// never is the work before a program that is to stay interpreted would be compiled.
const never = math.MaxInt64

func workBeforeCompiling(program *bytecode.Program) int64 {
	switch {
	case program.Plain || !native.Supported:
		return never
	case os.Getenv(EngineVariable) == Compiler:
		return 0
	default:
		return hotWork
	}
}

// warm counts events or turns that the interpreter does. It reports whether they have brought on a new engine.
func (m *Machine) warm(work int64) bool {
	m.coldWork -= work
	return m.coldWork < 0 && m.compile()
}

func (m *Machine) compile() bool {
	m.coldWork = never
	if whyNotCompile() != nil {
		return false
	}
	lowered := lower(m)
	code, err := native.Load(lowered.Assembler)
	if err != nil {
		if !errors.Is(err, native.ErrTooLarge) { // There may be memory later.
			m.coldWork = retryWork
		}
		return false
	}
	m.linkToCode(code, lowered)
	m.engine = compiled{code}
	return true
}

// compiled is the engine that runs machine code. That does the usual case of most instructions. For any other it
// returns, having changed nothing, and the interpreter goes on until it reaches a [bytecode.Resume].
type compiled struct{ code *native.Code }

func (compiled) run(m *Machine) error {
	for {
		if in := &m.code[m.pc]; in.worthEntering {
			native.Enter(in.address, unsafe.Pointer(m), unsafe.Pointer(unsafe.SliceData(m.slots)))
			if !m.running {
				return nil
			}
		}
		if err := m.execute(&m.code[m.pc]); err != nil || !m.running {
			return err
		}
	}
}

// linkToCode gives each instruction its address, and puts a Resume on every way to one at which machine code is worth entering.
func (m *Machine) linkToCode(code *native.Code, lowered *lowering) {
	resumes := make([]instruction, len(m.code))
	for pc := range m.code {
		in := &m.code[pc]
		in.address, in.worthEntering = code.Address()+lowered.Offset(lowered.entries[pc]), lowered.goesFar(in)
		resumes[pc] = instruction{op: bytecode.Resume, pc: in.pc, address: in.address}
	}
	divert := func(to **instruction) {
		if *to != nil && (*to).worthEntering {
			*to = &resumes[(*to).pc]
		}
	}
	for pc := range m.code {
		in := &m.code[pc]
		divert(&in.next)
		if in.op == bytecode.Dynamic {
			in.jump.next = in.next
		} else {
			divert(&in.jump)
		}
	}
}

// goesFar reports whether machine code, entered at an instruction, would do enough to make up for entering and leaving.
func (l *lowering) goesFar(in *instruction) bool {
	for range minNativeRun {
		switch {
		case l.interpreted[in.pc]:
			return false
		case in.op == bytecode.End: // A query's one routine starts at 0, as Behavior then does.
			in = &l.machine.code[l.program.Behavior]
		case in.jump != nil && in.jump.pc <= in.pc && in.op != bytecode.Dynamic: // A loop or a call goes on elsewhere.
			in = in.jump
		case in.next == nil:
			return true
		default:
			in = in.next
		}
	}
	return true
}
