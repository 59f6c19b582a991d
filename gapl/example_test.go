package gapl_test

import (
	"fmt"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/gapl"
)

func ExampleCompile() {
	tables, err := cache.Open(cache.Options{})
	if err != nil {
		panic(err)
	}
	defer tables.Close()

	_, err = gapl.Compile("big.gapl", "subscribe f to Flows;\nbehavior { if (f.bytes > 1500) send(f); }", tables)
	fmt.Println(err)
	// Output:
	// big.gapl:2:18: Flows has no column bytes; did you mean nbytes?
	//   behavior { if (f.bytes > 1500) send(f); }
	//                    ^
}
