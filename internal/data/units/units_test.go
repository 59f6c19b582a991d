package units

import "testing"

func TestSizesAndRates(t *testing.T) {
	const refused = -1
	check := func(parse func(string) (int64, error), cases map[string]int64) {
		for text, want := range cases {
			if got, err := parse(text); err != nil && want != refused || err == nil && got != want {
				t.Errorf("%q is %d (%v), want %d", text, got, err, want)
			}
		}
	}
	check(ParseSize, map[string]int64{
		"2GB": 2e9, "2GiB": 2 << 30, "1.1 gb": 1.1e9, ".5kB": 500, "0": 0, "1000000TB": 1e18,
		"2": refused, "2G": refused, "-1MB": refused, "1.2.3MB": refused, "GB": refused, "1000001TB": refused, "1,5GB": refused,
	})
	check(ParseRate, map[string]int64{
		"2Mbit": 250e3, "2mbps": 250e3, "8kbit/s": 1000, "250kB/s": 250e3, "2Mb/s": refused, "2MBps": refused, "80Gbit": 10e9, "0Mbit": refused, "81Gbit": refused, "5": refused,
	})
	for bytes, want := range map[int64]string{0: "0 B", 2e9: "2 GB", 2 << 30: "2 GiB", 1234567: "1.23 MB", 999_999: "1 MB"} {
		if got := FormatSize(bytes); got != want {
			t.Errorf("%d is %q, want %q", bytes, got, want)
		}
	}
}

func FuzzSize(f *testing.F) {
	f.Add("1.5GiB")
	f.Add("999999.999 TB")
	f.Fuzz(func(t *testing.T, text string) {
		bytes, err := ParseSize(text)
		if err != nil {
			return
		}
		if again, err := ParseSize(FormatSize(bytes)); err != nil || bytes < 0 || max(again-bytes, bytes-again) > bytes/100 {
			t.Errorf("%q is %d, which is shown as %s and read as %d: %v", text, bytes, FormatSize(bytes), again, err)
		}
	})
}
