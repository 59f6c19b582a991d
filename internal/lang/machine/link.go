package machine

import "github.com/hwcache/hwcache/internal/lang/bytecode"

// An instruction is a bytecode.Instruction that is linked to one machine. Its operands
// point straight at their slots, so executing it takes no indexing and no bounds checks.
type instruction struct {
	op            bytecode.Op
	worthEntering bool // Machine code does several instructions from here.
	want          bytecode.KindSet
	pc            int32
	next, jump    *instruction // a test goes to jump if it holds, and Dynamic if its operands are ints
	a, b, c, d    *slot        // the operands that are slots, by position
	number        int          // the one that is a number, a kind, an opcode or an index in a list
	table         *association
	list          []*slot
	address       uintptr // of its machine code, once there is some
}

// link needs the machine's slots and tables, which must not move afterwards.
func (m *Machine) link() {
	p := m.program
	m.code = make([]instruction, len(p.Code))
	lists := make([]*slot, len(p.Lists))
	for i, operand := range p.Lists {
		lists[i] = &m.slots[operand]
	}
	for pc, from := range p.Code {
		in := &m.code[pc]
		in.op, in.want, in.pc, in.next = from.Op, from.Want, int32(pc), m.destination(pc+1)
		operands, slots := [...]bytecode.Operand{from.A, from.B, from.C, from.D}, [...]**slot{&in.a, &in.b, &in.c, &in.d}
		format := from.Op.Format()
		for i, letter := range format {
			switch operand := operands[i]; letter {
			case bytecode.ResultOperand, bytecode.SlotOperand:
				*slots[i] = &m.slots[operand]
			case bytecode.ListOperand:
				in.list = lists[operand:][:operands[i+1]]
			case bytecode.TableOperand:
				in.table = &m.tables[operand]
			case bytecode.SubroutineOperand:
				subroutine := p.Subroutines[operand]
				in.a, in.jump = &m.slots[subroutine.Caller], m.destination(int(subroutine.Entry))
			case bytecode.JumpOperand:
				in.jump = m.destination(int(operand))
				if isTest := len(format) > 1; isTest && !from.When {
					in.next, in.jump = in.jump, in.next
				}
			default:
				in.number = int(operand)
			}
		}
		switch {
		case in.op == bytecode.CallBuiltin:
			m.linkBuiltin(in)
		case in.op == bytecode.Dynamic && !p.Plain:
			forInts := *in
			forInts.op = bytecode.Op(in.number)
			in.jump = &forInts
		}
	}
}

// maxJumpsSkipped bounds the search through a chain of jumps.
const maxJumpsSkipped = 8

// destination returns the instruction at pc or, if that only jumps, where it goes.
func (m *Machine) destination(pc int) *instruction {
	code := m.program.Code
	if pc == len(code) {
		return nil
	}
	for skipped := 0; skipped < maxJumpsSkipped && code[pc].Op == bytecode.Jump && !m.program.Plain; skipped++ {
		pc = int(code[pc].A)
	}
	return &m.code[pc]
}
