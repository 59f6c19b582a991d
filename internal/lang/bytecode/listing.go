package bytecode

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// Listing returns the code for people to read: each instruction's number, its
// line and column in the source, its opcode and its operands.
func (p *Program) Listing() string {
	var out strings.Builder
	for pc, in := range p.Code {
		switch automaton, subroutine := len(p.Topics) > 0, p.Sites[pc].In; {
		case subroutine != nil && Entry(pc) == subroutine.Entry:
			out.WriteString("function " + subroutine.Name + ":\n")
		case automaton && Entry(pc) == p.Init:
			out.WriteString("initialization:\n")
		case automaton && Entry(pc) == p.Behavior:
			out.WriteString("behavior:\n")
		}
		pos := p.Sites[pc].Pos
		line := fmt.Sprintf("%4d  %-7s %-14s %s", pc, fmt.Sprintf("%d:%d", pos.Line, pos.Column), in.Op, p.operands(in))
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

func (p *Program) operands(in Instruction) string {
	var words []string
	var jump string
	fields := [...]Operand{in.A, in.B, in.C, in.D}
	format := in.Op.Format()
	for i, letter := range format {
		switch field := fields[i]; letter {
		case ResultOperand, SlotOperand:
			words = append(words, p.slotName(field))
		case ListOperand:
			for _, slot := range p.Lists[field:][:fields[i+1]] {
				words = append(words, p.slotName(slot))
			}
		case JumpOperand:
			jump = fmt.Sprintf("-> %d", field)
			if len(format) > 1 {
				jump = fmt.Sprintf(" %v %s", in.When, jump)
			}
		case TableOperand:
			words = append(words, p.Tables[field].Name)
		case FunctionOperand:
			words = append(words, p.Functions[field].Name)
		case SubroutineOperand:
			words = append(words, p.Subroutines[field].Name)
		case BuiltinOperand:
			words = append(words, p.Builtins[field])
		case LayoutOperand:
			words = append(words, p.Layouts[field].Name)
		case KindOperand:
			words = append(words, Kind(field).String())
		case OpOperand:
			words = append(words, Op(field).String())
		default:
			words = append(words, fmt.Sprintf("#%d", field))
		}
	}
	return strings.Join(words, ", ") + jump
}

func (p *Program) slotName(number Operand) string {
	switch slot := p.Slots[number]; {
	case slot.Name != "":
		return slot.Name
	case slot.Role != Constant:
		return fmt.Sprintf("$%d", number)
	case slot.Value.Type() == tuple.String:
		return strconv.Quote(slot.Value.Text())
	default:
		return slot.Value.String()
	}
}
