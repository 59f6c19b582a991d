package recent

import "testing"

func TestEntriesLeaveInOrderOfLastUse(t *testing.T) {
	var dropped string
	table := New(3, func(key string, _ *int) { dropped += key })
	for _, key := range []string{"a", "b", "c"} {
		value, _ := table.Add(key, 1)
		*value = 7
	}
	table.Find("a", 2)
	table.Peek("b")
	if value, added := table.Add("d", 3); !added || *value != 0 || dropped != "b" {
		t.Errorf("a full table gave %d and %v, and dropped %q", *value, added, dropped)
	}
	if table.Expire(2); dropped != "bc" || *table.Peek("a") != 7 {
		t.Errorf("expiry dropped %q", dropped)
	}
	table.Drop("d")
	if table.Clear(); dropped != "bcda" || table.Len() != 0 {
		t.Errorf("dropped %q, and kept %d", dropped, table.Len())
	}
}
