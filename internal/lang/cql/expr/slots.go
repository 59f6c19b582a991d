package expr

import "slices"

// Slots is a set of slots, in ascending order. Its methods do not modify it.
type Slots []int

// SetOf returns the set of the given slots.
func SetOf(slots ...int) Slots {
	set := slices.Clone(slots)
	slices.Sort(set)
	return slices.Compact(set)
}

// Reads returns the columns that the expressions read, themselves or through subqueries.
func Reads(list ...*Expr) Slots {
	var slots []int
	for _, e := range list {
		e.Walk(func(e *Expr) {
			switch e.Op {
			case Column:
				slots = append(slots, e.Slot)
			case Subquery:
				slots = append(slots, e.Query.Free()...)
			}
		})
	}
	return SetOf(slots...)
}

// Has reports whether slot is in the set.
func (s Slots) Has(slot int) bool {
	_, found := slices.BinarySearch(s, slot)
	return found
}

// With returns the slots in either set.
func (s Slots) With(other Slots) Slots {
	merged := make(Slots, 0, len(s)+len(other))
	for len(s) > 0 && len(other) > 0 {
		if s[0] > other[0] {
			s, other = other, s
		}
		merged, s = append(merged, s[0]), s[1:]
	}
	return slices.Compact(append(append(merged, s...), other...))
}

// Without returns the slots that are not in other.
func (s Slots) Without(other Slots) Slots { return slices.DeleteFunc(slices.Clone(s), other.Has) }

// Among returns the slots in both sets.
func (s Slots) Among(other Slots) Slots {
	return slices.DeleteFunc(slices.Clone(s), func(slot int) bool { return !other.Has(slot) })
}

// Meets reports whether some slot is in both sets.
func (s Slots) Meets(other Slots) bool { return slices.ContainsFunc(s, other.Has) }

// Within reports whether every slot is in other.
func (s Slots) Within(other Slots) bool {
	return !slices.ContainsFunc(s, func(slot int) bool { return !other.Has(slot) })
}
