package strindex

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestIndexAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var index Index
	model, owners := map[string]int{}, map[int]string{}
	for step := range 300_000 {
		// The keys cover every length that the hash handles specially, and differ in one byte.
		key := []byte(strings.Repeat("k", random.IntN(22)))
		if len(key) > 0 {
			key[random.IntN(len(key))] = byte(random.IntN(8))
		}
		want, present := model[string(key)]
		if !present {
			want = -1
		}
		if got := index.Find(string(key)); got != want {
			t.Fatalf("step %d: Find(%q) = %d, want %d", step, key, got, want)
		}
		if random.IntN(2) == 0 {
			if got := index.Remove(string(key)); got != want {
				t.Fatalf("step %d: Remove(%q) = %d, want %d", step, key, got, want)
			}
			delete(model, string(key))
			delete(owners, want)
			continue
		}
		number, added := index.Add(string(key))
		if owner, taken := owners[number]; added == present || taken && owner != string(key) || index.Key(number) != string(key) {
			t.Fatalf("step %d: Add(%q) = %d, %t", step, key, number, added)
		}
		if model[string(key)], owners[number] = number, string(key); index.Len() != len(model) {
			t.Fatalf("step %d: %d keys, want %d", step, index.Len(), len(model))
		}
	}
}
