package continuous

// KeepsRows reports whether the query may read a batch after the call of [Running.Push] that gave it.
// Only those that wait for a slide or for another input do.
func (r *Running) KeepsRows() bool {
	_, asTheyCome := r.driver.(*arrivals)
	return !asTheyCome || len(r.inner) > 0
}
