package rpc

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testing/compat"
)

// A transcript records a session over one protocol as a list of facts, which later releases may only add to. A
// request is one fact, byte for byte. A reply is one fact for each value, so that it can gain keys.
type transcript struct {
	t     *testing.T
	facts []string
}

// morning is the time in every transcript.
var morning = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

func morningOptions() cache.Options { return cache.Options{Clock: cache.NewManualClock(morning)} }

// varying matches the fields of a reply where only the type is promised: messages,
// measurements and values that the server chooses.
var varying = regexp.MustCompile(`\.(message|excerpt|warnings\[\d+\]|epoch|time|timestamp|now|started|engine)$|\.(tables|automata|queries|connections|cut_offs)\[\]|\.memory\.|^GET /api/automata/|^rows of a select.*times\[0`)

func (r *transcript) note(format string, args ...any) {
	r.facts = append(r.facts, fmt.Sprintf(format, args...))
}

// value records a decoded value, recursively.
func (r *transcript) value(path string, decoded any) {
	switch v := decoded.(type) {
	case object:
		r.note("%s is a map", path)
		for key, element := range v {
			r.value(path+"."+key, element)
		}
	case []any:
		if varying.MatchString(path + "[]") {
			r.note("%s is an array", path)
			for _, element := range v {
				r.value(path+"[]", element)
			}
			return
		}
		r.note("%s is an array of %d", path, len(v))
		for i, element := range v {
			r.value(fmt.Sprintf("%s[%d]", path, i), element)
		}
	default:
		if kind, text := describe(v); varying.MatchString(path) || v == nil {
			r.note("%s is %s", path, kind)
		} else {
			r.note("%s is %s %s", path, kind, text)
		}
	}
}

func describe(scalar any) (kind, text string) {
	switch v := scalar.(type) {
	case nil:
		return "nil", ""
	case string:
		return "str", fmt.Sprintf("%q", v)
	case []byte:
		return "bin", fmt.Sprintf("%x", v)
	case time.Time:
		return "timestamp", v.UTC().Format(time.RFC3339Nano)
	case json.Number:
		return "number", string(v)
	case bool, float32, float64:
		return fmt.Sprintf("%T", v), fmt.Sprint(v)
	default: // of any width
		return "int", fmt.Sprint(v)
	}
}

// covers requires a fact for each of names, so that nothing can be added to a protocol without being recorded.
func (r *transcript) covers(format string, names []string) {
	r.t.Helper()
	if len(names) == 0 {
		r.t.Errorf("there is nothing for %q to cover", format)
	}
	all := "\n" + strings.Join(r.facts, "\n")
	for _, name := range names {
		if want := fmt.Sprintf(format, name); !strings.Contains(all, want) {
			r.t.Errorf("the transcript has no %s", want)
		}
	}
}

func (r *transcript) hold(record string) { r.t.Helper(); compat.Hold(r.t, "testdata/"+record, r.facts) }

// listed returns the first column of the table in a manual page whose first heading is the given one.
func listed(t *testing.T, page, heading string) (names []string) {
	table := regexp.MustCompile(`\n\| ` + heading + ` \|.*\n\|-.*\n((?:\|.*\n)+)`).FindStringSubmatch(manual(t, page))
	if table == nil {
		t.Fatalf("%s has no table of %ss", page, heading)
	}
	for row := range strings.Lines(table[1]) {
		for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(strings.Split(row, "|")[1], -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return names
}
