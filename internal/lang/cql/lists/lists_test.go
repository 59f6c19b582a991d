package lists

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

func TestForestAgreesWithSlices(t *testing.T) {
	var forest Forest
	var items Pool
	random, roots, models := rand.New(rand.NewPCG(1, 1)), []int32{None, None}, make([][]int32, 2)
	summaries := map[int32][]int32{} // each subtree's items, in order
	for step := range 5000 {
		tree := random.IntN(2)
		root, model := &roots[tree], models[tree]
		position := random.IntN(len(model) + 1)
		var got int
		if position == len(model) || random.IntN(100) < 52 {
			item := items.Take()
			got = forest.Insert(root, item, func(other int32) bool { return slices.Index(model, other) >= position })
			model = slices.Insert(model, position, item)
		} else {
			got = forest.Remove(root, model[position])
			items.Release(model[position])
			model = slices.Delete(model, position, position+1)
		}
		models[tree] = model
		forest.Summarize(*root, func(item, left, right int32) {
			summaries[item] = slices.Concat(summaries[left], []int32{item}, summaries[right])
		})
		var walked []int32
		for item := forest.At(*root, 0); item != None; item = forest.Next(item) {
			walked = append(walked, item)
		}
		if got != position || forest.Len(*root) != len(model) || !slices.Equal(walked, model) || !slices.Equal(summaries[*root], model) {
			t.Fatalf("step %d: at %d, want %d\nwalked %v\nsummed %v\nwant   %v", step, got, position, walked, summaries[*root], model)
		}
		if position < len(model) && forest.At(*root, position) != model[position] {
			t.Fatalf("step %d: the wrong item is at %d", step, position)
		}
	}
}

func TestAgendaIsAStableSort(t *testing.T) {
	var agenda Agenda
	var model []appointment
	random := rand.New(rand.NewPCG(1, 1))
	for item := range int32(5000) {
		deadline := tuple.Time(int(item)/10 + random.IntN(20))
		agenda.Push(deadline, item)
		model = append(model, appointment{deadline: deadline, item: item})
		slices.SortStableFunc(model, func(a, b appointment) int { return cmp.Compare(a.deadline, b.deadline) })
		if random.IntN(200) == 0 {
			agenda.Hasten(deadline)
			for i := range model {
				model[i].deadline = min(model[i].deadline, deadline)
			}
		}
		for ; len(model) > 0 && random.IntN(100) < 49; model = model[1:] {
			if due, got := agenda.Due(), agenda.Pop(); due != model[0].deadline || got != model[0].item {
				t.Fatalf("got %d at %d, want %+v", got, due, model[0])
			}
		}
		if (agenda.Due() == Never) != (len(model) == 0) {
			t.Fatalf("%d items are due at %d", len(model), agenda.Due())
		}
	}
}
