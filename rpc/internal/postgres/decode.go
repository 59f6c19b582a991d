package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// An oid is PostgreSQL's number for a type.
type oid uint32

const (
	oidBool        oid = 16
	oidBytea       oid = 17
	oidName        oid = 19
	oidInt8        oid = 20
	oidInt2        oid = 21
	oidInt4        oid = 23
	oidText        oid = 25
	oidOID         oid = 26
	oidJSON        oid = 114
	oidCIDR        oid = 650
	oidFloat4      oid = 700
	oidFloat8      oid = 701
	oidUnknown     oid = 705
	oidInet        oid = 869
	oidChar        oid = 1042
	oidVarchar     oid = 1043
	oidDate        oid = 1082
	oidTimestamp   oid = 1114
	oidTimestamptz oid = 1184
	oidInterval    oid = 1186
	oidNumeric     oid = 1700
	oidUUID        oid = 2950
	oidJSONB       oid = 3802
)

// epochSeconds is the start of 2000, from which binary times count.
const epochSeconds = 946684800

// oidOf returns the type that a client is told for one of CQL's.
func oidOf(t tuple.Type) oid {
	return [...]oid{tuple.Null: oidText, tuple.Int: oidInt8, tuple.Real: oidFloat8, tuple.Bool: oidBool, tuple.Tstamp: oidTimestamptz, tuple.String: oidText}[t]
}

// valueType returns the type that CQL has for a parameter, or Null if the client has left that open.
func (o oid) valueType() tuple.Type {
	switch o {
	case 0, oidUnknown:
		return tuple.Null
	case oidInt2, oidInt4, oidInt8, oidOID, oidInterval:
		return tuple.Int
	case oidFloat4, oidFloat8, oidNumeric:
		return tuple.Real
	case oidBool:
		return tuple.Bool
	case oidDate, oidTimestamp, oidTimestamptz:
		return tuple.Tstamp
	default:
		return tuple.String
	}
}

// decode reads a value of this type. No data is NULL.
func (o oid) decode(data []byte, isBinary bool) (tuple.Value, error) {
	switch {
	case data == nil:
		return tuple.Value{}, nil
	case isBinary:
		return o.decodeBinary(data)
	default:
		return o.decodeText(string(data))
	}
}

func (o oid) decodeText(text string) (tuple.Value, error) {
	if digits, isHex := strings.CutPrefix(text, `\x`); o == oidBytea && isHex {
		data, err := hex.DecodeString(digits)
		return tuple.StringValue(string(data)), err
	}
	if o.valueType() == tuple.String {
		return tuple.StringValue(text), nil
	}
	switch text = strings.TrimSpace(text); o {
	case oidBool:
		return parseBool(text)
	case oidInterval:
		length, err := parseInterval(text)
		return tuple.IntValue(int64(length)), err
	case oidNumeric: // A real would round a large whole number.
		whole, fraction, _ := strings.Cut(text, ".")
		if n, err := tuple.StringValue(whole).Convert(tuple.Int); err == nil && strings.Trim(fraction, "0") == "" {
			if _, err := n.Convert(tuple.Real); err != nil {
				return n, nil
			}
		}
	case oidDate, oidTimestamp, oidTimestamptz:
		if day, zone, _ := strings.Cut(text, " "); strings.HasPrefix(zone, "+") || strings.HasPrefix(zone, "-") { // as JDBC writes a date
			text = day + " 00:00:00" + zone
		}
	}
	return function.Convert(tuple.StringValue(text), o.valueType(), time.Local)
}

func parseBool(text string) (tuple.Value, error) {
	switch strings.ToLower(text) {
	case "t", "true", "y", "yes", "on", "1":
		return tuple.BoolValue(true), nil
	case "f", "false", "n", "no", "off", "0":
		return tuple.BoolValue(false), nil
	default:
		return tuple.Value{}, fmt.Errorf("%.60q is not a valid boolean", text)
	}
}

// binarySizes has the types whose binary form has one length.
var binarySizes = map[oid]int{
	oidBool: 1, oidInt2: 2, oidInt4: 4, oidOID: 4, oidInt8: 8, oidFloat4: 4, oidFloat8: 8,
	oidDate: 4, oidTimestamp: 8, oidTimestamptz: 8, oidInterval: 16, oidUUID: 16,
}

func (o oid) decodeBinary(data []byte) (tuple.Value, error) {
	if size, fixed := binarySizes[o]; fixed && len(data) != size {
		return tuple.Value{}, fmt.Errorf("a binary value of type %d has %d bytes, not %d", o, size, len(data))
	}
	switch o {
	case oidText, oidVarchar, oidChar, oidName, oidBytea, oidJSON:
		return tuple.StringValue(string(data)), nil
	case oidJSONB:
		return tuple.StringValue(strings.TrimPrefix(string(data), "\x01")), nil
	case oidBool:
		return tuple.BoolValue(data[0] != 0), nil
	case oidInt2, oidInt4, oidInt8:
		return tuple.IntValue(signed(data)), nil
	case oidOID:
		return tuple.IntValue(int64(binary.BigEndian.Uint32(data))), nil
	case oidFloat4:
		return tuple.RealValue(float64(math.Float32frombits(binary.BigEndian.Uint32(data)))), nil
	case oidFloat8:
		return tuple.BitsValue(tuple.Real, binary.BigEndian.Uint64(data)), nil
	case oidDate:
		return o.decodeText(time.Date(2000, 1, 1+int(signed(data)), 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	case oidTimestamp, oidTimestamptz:
		micros := signed(data)
		t := time.Unix(epochSeconds+micros/1e6, micros%1e6*1e3).UTC()
		if exact := tuple.TimeOf(t); o == oidTimestamptz && exact.UTC().Equal(t) {
			return tuple.TstampValue(exact), nil
		}
		return o.decodeText(t.Format("2006-01-02 15:04:05.999999"))
	case oidInterval:
		micros, days := signed(data[:8]), signed(data[8:12])
		if signed(data[12:]) != 0 || math.Abs(float64(micros)*1e3)+math.Abs(float64(days)*864e11) >= math.MaxInt64 {
			return tuple.Value{}, fmt.Errorf("an interval can have no months, and at most 292 years")
		}
		return tuple.IntValue(micros*1e3 + days*864e11), nil
	case oidUUID:
		return tuple.StringValue(fmt.Sprintf("%x-%x-%x-%x-%x", data[:4], data[4:6], data[6:8], data[8:10], data[10:])), nil
	case oidInet, oidCIDR:
		if address, ok := netip.AddrFromSlice(data[min(4, len(data)):]); ok && o == oidInet && int(data[1]) == address.BitLen() {
			return tuple.StringValue(address.String()), nil
		} else if ok {
			return tuple.StringValue(netip.PrefixFrom(address, int(data[1])).String()), nil
		}
	case oidNumeric:
		if len(data) >= 8 && int64(len(data)) == 8+2*signed(data[:2]) {
			return o.decodeText(numericText(data))
		}
	}
	return tuple.Value{}, fmt.Errorf("cannot read this binary value of type %d; send it as text", o)
}

// signed reads an integer of up to 8 bytes, high byte first.
func signed(data []byte) int64 {
	n := int64(int8(data[0]))
	for _, b := range data[1:] {
		n = n<<8 | int64(b)
	}
	return n
}

// numericText spells a binary numeric: a count of digits, the weight of the first, a sign, a scale, and the digits in base 10,000.
func numericText(data []byte) string {
	sign := binary.BigEndian.Uint16(data[4:])
	if special, ok := map[uint16]string{0xc000: "NaN", 0xd000: "Infinity", 0xf000: "-Infinity"}[sign]; ok {
		return special
	}
	text := []byte("+0")
	if sign != 0 {
		text[0] = '-'
	}
	for i := 8; i < len(data); i += 2 {
		text = fmt.Appendf(text, "%04d", binary.BigEndian.Uint16(data[i:]))
	}
	exponent := 4 * (signed(data[2:4]) + 1 - signed(data[:2]))
	if 0 <= exponent && exponent < 20 {
		return string(text) + strings.Repeat("0", int(exponent))
	}
	return fmt.Sprintf("%se%d", text, exponent)
}
