package cells

import (
	"encoding/hex"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

var sample = []tuple.Value{{}, tuple.IntValue(-65), tuple.RealValue(1), tuple.BoolValue(true), tuple.TstampValue(258), tuple.StringValue("a\xff")}

func TestTheEncodingIsFixed(t *testing.T) {
	const want = "00" + "018101" + "02000000000000f03f" + "0302" + "040201000000000000" + "050261ff"
	encoded := Append(nil, sample...)
	if got := hex.EncodeToString(encoded); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if back, err := Decode(nil, string(encoded)); !slices.Equal(back, sample) {
		t.Errorf("read back %v, %v", back, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(string(Append(nil, sample...)))
	f.Add("\x05\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")
	f.Fuzz(func(t *testing.T, data string) {
		values, err := Decode(nil, data)
		if err != nil {
			return
		}
		if again, err := Decode(nil, string(Append(nil, values...))); !slices.Equal(again, values) {
			t.Errorf("%v came back as %v, %v", values, again, err)
		}
	})
}
