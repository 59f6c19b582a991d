package machine

import (
	"errors"
	"fmt"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// A builtinCall joins one CallBuiltin instruction to its function. It is that function's [builtin.Machine].
type builtinCall struct {
	builtin.Call
	run     builtin.Func
	machine *Machine
	args    []*slot
	result  any // the sequence that the function is making, a nullText, or nil
}

// linkBuiltin changes an instruction's number from the builtin's in the program to the call's in the machine.
func (m *Machine) linkBuiltin(in *instruction) {
	call := &builtinCall{run: builtin.Table[m.program.Builtins[in.number]].Run, machine: m, args: in.list}
	call.Machine, call.Location = call, m.location
	for _, s := range in.list {
		call.Args = append(call.Args, builtin.Arg{Bits: &s.bits, Text: &s.text})
	}
	in.number = len(m.builtins)
	m.builtins = append(m.builtins, call)
}

// finish ends a call that failed, made a sequence, or did so much work that the budget must be checked.
func (c *builtinCall) finish(dst *slot, value tuple.Value, err error) error {
	m := c.machine
	defer m.assign(&c.result, nil)
	switch {
	case err != nil:
		return err
	case c.result == nullText{}:
		dst.kind, dst.text, dst.bits = bytecode.String, "", 0
	case c.result != nil:
		m.assign(&dst.ref, c.result)
	default:
		dst.set(value)
	}
	if m.turns > m.turnLimit {
		return m.checkBudget()
	}
	return nil
}

func (c *builtinCall) Spend(bytes int64)                     { c.machine.spend(bytes) }
func (c *builtinCall) Reserve(bytes int64) error             { return c.machine.reserve(bytes) }
func (c *builtinCall) TextBuffer(size int64) ([]byte, error) { return c.machine.textBuffer(size) }
func (c *builtinCall) FinishText(buffer []byte) string       { return c.machine.finishText(buffer) }

// nullText is the result of a call that gives the NULL string, which no tuple.Value stands for.
type nullText struct{}

func (c *builtinCall) NullText() (tuple.Value, error) {
	c.result = nullText{}
	return tuple.Value{}, nil
}

func (c *builtinCall) CopySequence(arg int) error {
	_, err := c.CopyElements(arg)
	if source, ok := c.args[arg].ref.(*sequence); ok && err == nil {
		c.result.(*sequence).copyNulls(source)
	}
	return err
}

func (c *builtinCall) NewSequence(size int) ([]tuple.Value, error) {
	if size > maxSpareCapacity {
		bytes := int64(size) * valueBytes
		if err := c.machine.reserve(bytes); err != nil {
			return nil, err
		}
		c.machine.charged -= bytes // newSequence charges for it again.
	}
	return c.machine.newSequence(&c.result, size).values, nil
}

func (c *builtinCall) CopyElements(arg int) (values []tuple.Value, err error) {
	switch source := c.args[arg].ref.(type) {
	case *sequence:
		values, err = c.NewSequence(len(source.values))
		copy(values, source.values)
	case *window:
		if source.values.kind == bytecode.Sequence {
			return nil, errors.New("expected a window of basic values, found one of sequences")
		}
		values, err = c.NewSequence(source.len())
		for i := range values {
			values[i] = source.values.value(source.at(source.oldest + int64(i)))
		}
	case *dict:
		numbers := source.entries()
		values, err = c.NewSequence(len(numbers))
		for i := range values {
			values[i] = tuple.StringValue(source.index.Key(numbers[i]))
		}
	case *iterator: // The compiler passes a table as an iterator over its keys.
		values, err = c.NewSequence(source.items.len())
		for i := range values {
			values[i] = source.items.value(i)
		}
	default:
		return nil, nullError(c.args[arg].kind)
	}
	return values, err
}

func (c *builtinCall) MapValue(arg int, key string, field int) (tuple.Value, error) {
	d := c.args[arg].ref.(*dict)
	number := d.index.Find(key)
	if field < 0 && bytecode.Basic.Has(d.values.kind) {
		return d.values.value(number), nil
	}
	if field < 0 || d.values.kind != bytecode.Sequence {
		return tuple.Value{}, fmt.Errorf("the values of a map of %v cannot be compared in this way", d.values.kind)
	}
	record := d.values.refs[number].(*sequence)
	if field >= len(record.values) {
		return tuple.Value{}, rangeError(int64(field), bytecode.Sequence, len(record.values))
	}
	return record.values[field], nil
}
