package machine

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/hwcache/hwcache/internal/data/paged"
	"github.com/hwcache/hwcache/internal/data/strindex"
	"github.com/hwcache/hwcache/internal/lang/native"
	"github.com/hwcache/hwcache/tuple"
)

// These are all the fields that machine code touches. Whoever changes what one means must change the files lower*.go too.
var (
	machinePC        = memberOf[Machine]("pc")
	machineRunning   = memberOf[Machine]("running")
	machineEntry     = memberOf[Machine]("entry")
	machineCode      = memberOf[Machine]("code")
	machineInput     = memberOf[Machine]("input")
	machineRow       = memberOf[Machine]("row")
	machineStopRow   = memberOf[Machine]("stopRow")
	machineTurns     = memberOf[Machine]("turns")
	machineTurnLimit = memberOf[Machine]("turnLimit")
	machineTables    = memberOf[Machine]("tables")
	machineSpare     = memberOf[Machine]("spare")
	machineFrame     = memberOf[Machine]("frame")
	machineSelected  = memberOf[Machine]("selected")
	machineCharged   = memberOf[Machine]("memory.charged")
	machineCheckAt   = memberOf[Machine]("memory.checkAt")
	machineRefusals  = memberOf[Machine]("memory.refusalsWithoutAudit")

	instructionNext    = memberOf[instruction]("next")
	instructionAddress = memberOf[instruction]("address")

	slotBits = memberOf[slot]("bits")
	slotText = memberOf[slot]("text")
	slotRef  = memberOf[slot]("ref")
	slotKind = memberOf[slot]("kind")

	valueBits = memberOf[tuple.Value]("bits")
	valueText = memberOf[tuple.Value]("text")
	valueType = memberOf[tuple.Value]("typ")

	batchCells    = memberOf[tuple.Batch]("cells")
	batchText     = memberOf[tuple.Batch]("text")
	batchStride   = memberOf[tuple.Batch]("stride")
	batchWidth    = memberOf[tuple.Batch]("width")
	batchCodeBase = memberOf[tuple.Batch]("codeBase")
	batchSchema   = memberOf[tuple.Batch]("schema")

	schemaColumns  = memberOf[tuple.Schema]("columns")
	columnType     = memberOf[tuple.Column]("Type")
	columnNullable = memberOf[tuple.Column]("Nullable")

	sequenceValues      = memberOf[sequence]("values")
	sequenceRefs        = memberOf[sequence]("refs")
	sequenceOwned       = memberOf[sequence]("owned")
	sequenceInContainer = memberOf[sequence]("inContainer")
	sequenceHasNulls    = memberOf[sequence]("hasNulls")

	dictMemo  = memberOf[dict]("index.Memo")
	dictKind  = memberOf[dict]("values.kind")
	dictWords = memberOf[dict]("values.words")
	dictTexts = memberOf[dict]("values.texts")
	dictRefs  = memberOf[dict]("values.refs")

	memoAnswers  = memberOf[strindex.Memo]("Answers")
	memoStamps   = memberOf[strindex.Memo]("Stamps")
	answerCode   = memberOf[strindex.Answer]("Code")
	answerNumber = memberOf[strindex.Answer]("Number")
	answerStamp  = memberOf[strindex.Answer]("Stamp")

	associationPaged = memberOf[association]("paged")
	tableMemo        = memberOf[paged.Table]("Index.Memo")
	tablePages       = memberOf[paged.Table]("Pages")
	tableWidth       = memberOf[paged.Table]("Width")
	tableGeneration  = memberOf[paged.Table]("Generation")
	tableWrites      = memberOf[paged.Table]("Writes")
	tableLast        = memberOf[paged.Table]("Last")
	tableWriteTime   = memberOf[paged.Table]("WriteTime")
	pageGeneration   = memberOf[paged.Page]("Generation")
	pageCells        = memberOf[paged.Page]("Cells")
	pageStamps       = memberOf[paged.Page]("Stamps")
	pageGiven        = memberOf[paged.Page]("Given")
	stampOrder       = memberOf[paged.Stamp]("Order")
	stampTime        = memberOf[paged.Stamp]("Time")
)

// The first word of an interface that holds a pointer of each type.
var (
	batchType    = typeWord((*tuple.Batch)(nil))
	sequenceType = typeWord((*sequence)(nil))
	dictType     = typeWord((*dict)(nil))
)

func typeWord(v any) native.Imm { return native.Imm(*(*uintptr)(unsafe.Pointer(&v))) }

// A member says where a field lies in its struct.
type member struct {
	offset uintptr
	size   uintptr // of its first word, or less
	stride uintptr // of its elements, if it is a slice or an array
}

// memberOf finds a field by a path of names. Unlike unsafe.Offsetof, it can name another package's own fields.
func memberOf[Struct any](path string) (m member) {
	t := reflect.TypeFor[Struct]()
	for name := range strings.SplitSeq(path, ".") {
		f, ok := t.FieldByName(name)
		if !ok {
			panic("machine: " + t.String() + " has no field " + name)
		}
		m.offset, t = m.offset+f.Offset, f.Type
	}
	m.size = min(t.Size(), wordBytes)
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
		m.stride = t.Elem().Size()
	}
	return m
}

// A location is a register that points to a struct, or the struct's place in memory.
type location interface {
	At(offset uintptr) native.Mem
}

// of returns the field of a struct.
func (m member) of(s location) native.Mem { return s.At(m.offset).Sized(m.size) }

// The words that follow the first in a string, a slice and an interface.
func lengthOf(header native.Mem) native.Mem   { return header.At(wordBytes) }
func capacityOf(header native.Mem) native.Mem { return header.At(2 * wordBytes) }
func pointerIn(iface native.Mem) native.Mem   { return iface.At(wordBytes) }
