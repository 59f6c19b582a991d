package bytecode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// An Assembler builds a Program. Misusing it is a bug in a compiler, and panics.
type Assembler struct {
	program   *Program
	constants map[Slot]Operand
	labels    []int // where each was placed, or -1
	stack     *StackEntry
	spare     [Any + 1][]Operand // temporaries that are free, by kind
	inside    *Subroutine        // the one being written, or nil
}

// NewAssembler starts a program whose faults point into source.
func NewAssembler(source diag.Source) *Assembler {
	return &Assembler{program: &Program{Source: source}, constants: map[Slot]Operand{}}
}

// Variable returns a new slot that keeps its value.
func (a *Assembler) Variable(name string, kind Kind) Operand {
	return a.add(Slot{Name: name, Kind: kind, Role: Variable})
}

// Local returns a new slot that need not keep its value between events.
func (a *Assembler) Local(name string, kind Kind) Operand {
	return a.add(Slot{Name: name, Kind: kind, Role: Local})
}

// Scoped returns a new slot for a parameter or a block's variable. Its value matters
// only while it is on the stack, so [Assembler.Push] it once it is written.
func (a *Assembler) Scoped(name string, kind Kind) Operand {
	return a.add(Slot{Name: name, Kind: kind, Role: Temporary})
}

// Constant returns a slot that holds v.
func (a *Assembler) Constant(v tuple.Value) Operand {
	return a.constant(Slot{Kind: Kind(v.Type()), Value: v})
}

// Zero returns a slot that holds a kind's starting value.
func (a *Assembler) Zero(kind Kind) Operand { return a.constant(Slot{Kind: kind}) }

func (a *Assembler) constant(slot Slot) Operand {
	if _, ok := a.constants[slot]; !ok {
		a.constants[slot] = a.add(slot)
	}
	return a.constants[slot]
}

func (a *Assembler) add(slot Slot) Operand {
	a.program.Slots = append(a.program.Slots, slot)
	return Operand(len(a.program.Slots) - 1)
}

// Temporary returns a free slot for a result. Once that is written, [Assembler.Push] it.
func (a *Assembler) Temporary(kind Kind) Operand {
	if spare := a.spare[kind]; len(spare) > 0 {
		a.spare[kind] = spare[:len(spare)-1]
		return spare[len(spare)-1]
	}
	return a.add(Slot{Kind: kind, Role: Temporary})
}

// Push puts a temporary on the stack.
func (a *Assembler) Push(temporary Operand) { a.stack = &StackEntry{temporary, a.stack} }

// Top returns the top of the stack, for [Assembler.PopTo].
func (a *Assembler) Top() *StackEntry { return a.stack }

// PopTo frees the temporaries that were pushed above top.
func (a *Assembler) PopTo(top *StackEntry) {
	for ; a.stack != top; a.stack = a.stack.Below {
		if slot := a.program.Slots[a.stack.Slot]; slot.Name == "" {
			a.spare[slot.Kind] = append(a.spare[slot.Kind], a.stack.Slot)
		}
	}
}

// Function returns the operand by which [Call] runs f.
func (a *Assembler) Function(f Function) Operand {
	a.program.Functions = append(a.program.Functions, f)
	return Operand(len(a.program.Functions) - 1)
}

// Builtin returns the operand by which [CallBuiltin] runs the builtin of a name.
func (a *Assembler) Builtin(name string) Operand {
	i := slices.Index(a.program.Builtins, name)
	if i < 0 {
		i = len(a.program.Builtins)
		a.program.Builtins = append(a.program.Builtins, name)
	}
	return Operand(i)
}

// Subroutine writes a subroutine by calling body, which gets the operand for [Enter] and [Leave].
// It must come before all other code that uses temporaries.
func (a *Assembler) Subroutine(name string, body func(self Operand)) {
	self := Operand(len(a.program.Subroutines))
	a.inside = &Subroutine{Name: name, Entry: a.Entry(), Caller: a.Local(name+".caller", Int)}
	a.program.Subroutines = append(a.program.Subroutines, a.inside)
	body(self)
	a.inside = nil
	clear(a.spare[:]) // A caller's temporaries must outlast the call, so it cannot share these.
}

// Entry returns the entry of a routine that starts with the next instruction.
func (a *Assembler) Entry() Entry { return Entry(len(a.program.Code)) }

// Label returns a new target for jumps.
func (a *Assembler) Label() Operand {
	a.labels = append(a.labels, -1)
	return Operand(len(a.labels) - 1)
}

// Place puts a label at the next instruction.
func (a *Assembler) Place(label Operand) { a.labels[label] = len(a.program.Code) }

// Emit adds an instruction. The slots of a list come last, one by one. The instruction's
// Want set is the kind of its result slot.
func (a *Assembler) Emit(pos diag.Pos, op Op, operands ...Operand) {
	want := Anything
	if strings.HasPrefix(op.Format(), string(ResultOperand)) {
		if kind := a.program.Slots[operands[0]].Kind; kind != Any {
			want = kind.Set()
		}
	}
	a.emit(pos, Instruction{Op: op, Want: want}, operands)
}

// EmitWanting is Emit for a result that must be one of some kinds.
func (a *Assembler) EmitWanting(pos diag.Pos, op Op, want KindSet, operands ...Operand) {
	a.emit(pos, Instruction{Op: op, Want: want}, operands)
}

// EmitJump adds a jump that is taken if its test comes out as when. The label is the first operand.
func (a *Assembler) EmitJump(pos diag.Pos, op Op, when bool, operands ...Operand) {
	a.emit(pos, Instruction{Op: op, When: when}, operands)
}

func (a *Assembler) emit(pos diag.Pos, in Instruction, operands []Operand) {
	p := a.program
	fixed, listed := strings.CutSuffix(in.Op.Format(), string(ListOperand))
	if len(operands) < len(fixed) || len(operands) > len(fixed) && !listed {
		panic(fmt.Sprintf("bytecode: %v got %d operands", in.Op, len(operands)))
	}
	var fields [4]Operand
	copy(fields[:], operands[:len(fixed)])
	if list := operands[len(fixed):]; listed {
		fields[len(fixed)], fields[len(fixed)+1] = Operand(len(p.Lists)), Operand(len(list))
		p.Lists = append(p.Lists, list...)
	}
	in.A, in.B, in.C, in.D = fields[0], fields[1], fields[2], fields[3]
	p.Code, p.Sites = append(p.Code, in), append(p.Sites, Site{pos, a.stack, a.inside})
}

// Finish resolves the jumps and returns the program. The assembler must not be used again.
func (a *Assembler) Finish() *Program {
	for i := range a.program.Code {
		if in := &a.program.Code[i]; strings.HasPrefix(in.Op.Format(), string(JumpOperand)) {
			if a.labels[in.A] < 0 {
				panic(fmt.Sprintf("bytecode: instruction %d jumps to a label that was never placed", i))
			}
			in.A = Operand(a.labels[in.A])
		}
	}
	return a.program
}
