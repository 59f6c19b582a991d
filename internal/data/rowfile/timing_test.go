package rowfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

func TestWhichFieldIsTheTime(t *testing.T) {
	const ten = "2026-01-05T10:00:00Z"
	for _, c := range []struct{ file, flag, want string }{
		{file: "a,timestamp\n2020-01-01,1767607200", want: "timestamp " + ten},
		{file: "when,v\n2026-01-05 10:00,1", want: "when " + ten},
		{file: `{"@timestamp":1767607200000,"id":1767607201}`, want: "@timestamp " + ten},
		{file: `{"createdAt":"1767607200"}`, want: "createdAt " + ten},
		{file: "id,v\n1767607200,1"},
		{file: "when,time\n2026-01-05 10:00,35", want: "when " + ten},
		{file: "time,v\n1,1\n2,1", want: "time 1970-01-01T00:00:01Z"},
		{file: "time,v\n35,1\n12,1", want: "has numbers under time"},
		{file: "Date,Time,v\n2026-01-05,10:00:00 AM,1", want: "Date " + ten},
		{file: "Datum;Uhrzeit;Wert\n05.01.2026;10:00;1,5", want: "Datum " + ten},
		{file: "<DATE>\t<TIME>\t<OPEN>\n2026-01-05\t10:00:00\t1", want: "<DATE> " + ten},
		{file: "Date,Start Time,End Time\n2026-01-05 00:00:00,10:00,10:30", want: "Date " + ten},
		{file: "Date,Time\n2026-01-05,10:00 - 10:30", want: "has dates under Date, and perhaps their times of day under Time"},
		{file: "Date,Slot\n2026-01-05,10:00", want: "has dates under Date, and perhaps their times of day under Slot"},
		{file: "Date,Hour,Time\n2026-01-05,9-10,10:00", want: "Date " + ten},
		{file: "Date,v,lap\n2026-01-05,1,10:00", want: "Date 2026-01-05T00:00:00Z"},
		{file: "Tag;v\n15.01.26;1", want: "may have times under Tag"},
		{file: "Tag;v\n5 Mai 2026;1", want: "may have times under Tag"},
		{file: "Date,v\n01.02.2026,1\n01.13.2026,2\n01.14.2026,3", want: "has times under Date, but"},
		{file: "Date,v\n1/5/2026 10:00,1\n1/13/2026 9:00,2", want: "Date " + ten},
		{file: "Date,v\n05/01/2026 10:00,1\n13/01/2026,2", want: "Date " + ten},
		{file: "Date;v\n05.01.2026 10:00;1", want: "Date " + ten},
		{file: "Date,v\n\"Jan 5, 2026 10:00\",1\n6-Feb-2026,2", want: "Date " + ten},
		{file: "Date,v\n05/01/2026,1", want: `has times under Date, but on line 2, "05/01/2026" is ambiguous`},
		{file: "v,when\n1,\"Mon, 05 Jan 2026 10:00:00 GMT\"", want: "when " + ten},
		{file: "v,when\n1,\"Monday, January 5, 2026 10:00 AM\"", want: "when " + ten},
		{file: "v,when\n1,Mon Jan  5 10:00:00 2026", want: "when " + ten},
		{file: "v,when\n1,Mon Jan  5 10:00:00 UTC 2026", want: "when " + ten},
		{file: "v,when\n1,Mon Jan 05 2026 11:00:00 GMT+0100", want: "when " + ten},
		{file: "v,when\n1,2026-01-05 11:00:00 +0100 CET", want: "when " + ten},
		{file: "v,when\n1,20260105T110000+0100", want: "when " + ten},
		{file: "v,when\n1,2026-01-05 11:00:00 CST", want: "has times under when, but"},
		{file: "v,day\n1,1/13/26", want: `may have times under day, but "1/13/26" on line 2 is not a time`},
		{file: "v,time\n1,Jan  5 10:00:00", want: "may have times under time"},
		{file: "v,lap,time\n1,1:23,lunch"},
		{file: "when,v\n2026-01-05,1\n,2", want: "has times under when, but not in every row"},
		{file: "from,to\n2026-01-04,2026-01-05 10:00", want: "has several columns of times (from, to)"},
		{file: "from,to\n2026-01-04,2026-01-05 10:00", flag: "TO", want: "to " + ten},
		{file: "tstamp,v\n2026-01-04,1", flag: NoTime},
	} {
		r, err := NewReader("f", strings.NewReader(c.file), Options{Time: strings.Fields(c.flag)})
		if err == nil {
			_, err = r.Infer()
		}
		if err != nil {
			t.Fatalf("%q: %v", c.file, err)
		}
		timing := r.Timing()
		got := timing.Doubt
		if timing.Field != "" {
			got = fmt.Sprint(timing.Field, " ", timing.Earliest)
		}
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", c.file, got, c.want)
		}
	}
}

func TestADateAndATimeOfDayFillTheTimeColumn(t *testing.T) {
	for _, name := range []string{"Date", "at"} {
		table := tuple.Table{Time: name, Schema: tuple.NewSchema(tuple.Column{Name: name, Type: tuple.Tstamp}, tuple.Column{Name: "n", Type: tuple.Int})}
		rows, _, err := ReadWhole("f", []byte("Date,Time,n\n2026-01-05,10:00,1"), table, Options{Time: []string{"Date"}}, 1000)
		if err != nil || rows.Tstamp(0, 0).String() != "2026-01-05T10:00:00Z" || rows.Time(0) != rows.Tstamp(0, 0) {
			t.Errorf("into %s: %v, %v", name, rows, err)
		}
	}
}

func TestAnExtraCellIsNoTimeIfTheTableStartsWithOne(t *testing.T) {
	table := tuple.Table{Schema: tuple.NewSchema(tuple.Column{Name: "day", Type: tuple.Tstamp}, tuple.Column{Name: "amount", Type: tuple.Real})}
	if _, _, err := ReadWhole("f", []byte("2026-01-05,12.50,100.00"), table, Options{}, 1000); err == nil || !strings.Contains(err.Error(), "3 values") {
		t.Errorf("got %v", err)
	}
}

func TestATimestampFillsTheTimeColumn(t *testing.T) {
	table := tuple.Table{Time: "at", Schema: tuple.NewSchema(tuple.Column{Name: "at", Type: tuple.Tstamp}, tuple.Column{Name: "n", Type: tuple.Int})}
	for _, file := range []string{"timestamp,n\n5,1", "tstamp,at,n\n9,5,1", `{"n":1,"at":5}`, "5,1"} {
		rows, _, err := ReadWhole("f", []byte(file), table, Options{}, 1000)
		if err != nil || rows.Tstamp(0, 0) != 5e9 || rows.Time(0) != 5e9 {
			t.Errorf("%q: %v", file, err)
		}
	}
}

func TestOrderOfAWholeFile(t *testing.T) {
	rows := "tstamp,item,count,unit_price\n" + strings.Repeat("5,a,1,2\n", 2*batchRows)
	for last, want := range map[string]Order{"6": {5e9, 6e9, false, true}, "4": {4e9, 5e9, true, true}} {
		file := rows + last + ",a,1,2"
		r := bound(t, strings.NewReader(file), Options{KeepTimes: true})
		if got := r.Timing().Order; got != (Order{Earliest: 5e9, Latest: 5e9}) {
			t.Errorf("the first rows gave %v", got)
		}
		if got, err := r.OrderCheck()(t.Context()); err != nil || got != want {
			t.Errorf("the check gave %v, %v; want %v", got, err, want)
		}
		r, _ = NewReader("f", strings.NewReader(file), Options{})
		if _, err := r.Infer(); err != nil || r.Timing().Order != want {
			t.Errorf("inference gave %v, %v; want %v", r.Timing().Order, err, want)
		}
	}
}

// TestSortEqualsAStableSort covers a sort in memory, one merge, and two rounds of merging.
func TestSortEqualsAStableSort(t *testing.T) {
	spills := t.TempDir()
	t.Setenv("TMPDIR", spills)
	schema := tuple.NewSchema(tuple.Column{Name: "s", Type: tuple.String, Nullable: true}, tuple.Column{Name: "n", Type: tuple.Int})
	type described struct {
		time tuple.Time
		text string
	}
	describe := func(all []described, rows Rows) []described {
		for row := range rows.Len() {
			all = append(all, described{rows.Time(row), fmt.Sprint(rows.lines[row], rows.Values(row, nil))})
		}
		return all
	}
	for _, maxBytes := range []int{SortBytes, 20_000, 500} {
		random, failure := rand.New(rand.NewPCG(1, uint64(maxBytes))), errors.New("a bad row")
		var want, got []described
		err := Sort(func() (Rows, error) {
			rows := Rows{Batch: tuple.NewBatch(schema)}
			if len(want) > batchRows {
				return rows, failure
			}
			for row := range 1 + random.IntN(100) {
				text := []tuple.Value{{}, tuple.StringValue(""), tuple.StringValue(strings.Repeat("é", row))}[random.IntN(3)]
				if err := rows.Append(tuple.Time(1+random.IntN(300)), text, tuple.IntValue(int64(random.Uint64()))); err != nil {
					t.Fatal(err)
				}
				rows.lines = append(rows.lines, len(want)+row)
			}
			want = describe(want, rows)
			return rows, nil
		}, maxBytes, func(rows Rows) error {
			got = describe(got, rows)
			return nil
		})
		slices.SortStableFunc(want, func(a, b described) int { return cmp.Compare(a.time, b.time) })
		if left, _ := os.ReadDir(spills); !errors.Is(err, failure) || !slices.Equal(got, want) || len(left) > 0 {
			t.Errorf("in %d bytes: %v, with %d rows of %d, and %d files left", maxBytes, err, len(got), len(want), len(left))
		}
	}
}

func TestSortSaysWhereItNeedsRoom(t *testing.T) {
	t.Setenv("TMPDIR", "/no/such/folder")
	r := bound(t, strings.NewReader("a,1,2"), Options{})
	if err := Sort(r.Next, 1, func(Rows) error { return io.ErrClosedPipe }); !strings.Contains(fmt.Sprint(err), "needs room for them in /no/such/folder") {
		t.Error(err)
	}
}
