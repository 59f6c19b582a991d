package continuous

import (
	"github.com/hwcache/hwcache/internal/lang/cql/exec"
	"github.com/hwcache/hwcache/internal/lang/cql/lists"
)

// chains lists some items by a key, oldest first. The zero chains is empty.
type chains struct {
	numbers exec.Numbers
	lists   []lists.List // by the key's number
	links   lists.Links  // by item
	number  []int32      // by item; none if it is in no list
}

func (x *chains) add(key string, item int32) {
	number, _ := x.numbers.Add(key)
	*lists.Reach(&x.number, item, none) = int32(number)
	x.links.Push(lists.Reach(&x.lists, int32(number), lists.Empty()), item)
}

// remove does nothing if the item is in no list.
func (x *chains) remove(item int32) {
	if int(item) >= len(x.number) || x.number[item] == none {
		return
	}
	number := x.number[item]
	x.number[item] = none
	x.links.Remove(&x.lists[number], item)
	if x.lists[number].First == none {
		x.numbers.Remove(int(number))
	}
}

// moveToBack makes an item the newest with its key.
func (x *chains) moveToBack(item int32) {
	list := &x.lists[x.number[item]]
	x.links.Remove(list, item)
	x.links.Push(list, item)
}

// first returns the oldest item with a key, or none.
func (x *chains) first(key string) int32 {
	if number := x.numbers.Find(key); number >= 0 {
		return x.lists[number].First
	}
	return none
}

// Next returns the following item with the same key, or none.
func (x *chains) Next(item int32) int32 { return x.links[item].Next }

func (x *chains) bytes() int64 {
	return x.numbers.Bytes() + x.links.Bytes() + 8*int64(cap(x.lists)) + 4*int64(cap(x.number))
}

// A valueIndex finds a stored row by all of its values, in order to remove it.
type valueIndex struct {
	chains
	keys *exec.Keys
}

// addRow lists the row in the frame.
func (x *valueIndex) addRow(row int32) error {
	key, err := x.keys.Encode()
	if err == nil {
		x.add(key, row)
	}
	return err
}

// find returns the oldest row that equals the one in the frame, or none.
func (x *valueIndex) find() (int32, error) {
	key, err := x.keys.Encode()
	if err != nil {
		return none, err
	}
	return x.first(key), nil
}
