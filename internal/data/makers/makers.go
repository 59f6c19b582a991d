// Package makers tells who made a device, from its MAC.
//
// The table comes from the public listings of the IEEE Registration Authority (MA-L and MA-M), as Debian's
// ieee-data 20220827.1 has them. IEEE asserts no copyright in them. The blocks of 4,096 addresses are left out,
// since they would add a quarter to the table and are too small for anything that is sold to homes.
//
// Routers seldom have that package, so the table is in the binary. It is a zip file whose members are lines
// of "PREFIX\tMaker", with the prefix in hex. A look-up inflates one member, and keeps nothing of it.
package makers

//go:generate go run ./generate /usr/share/ieee-data makers.zip

import (
	"archive/zip"
	"bufio"
	"bytes"
	_ "embed"
	"encoding/hex"
	"net"
	"strconv"
	"strings"
	"sync"
)

//go:embed makers.zip
var table string

const (
	members       = 16
	maxRemembered = 2048 // answers; four times the devices that a household lists
)

var archive = sync.OnceValues(func() (*zip.Reader, error) { return zip.NewReader(strings.NewReader(table), int64(len(table))) })

// remembered spares the inflating, since the same few devices are asked about again and again.
var remembered struct {
	sync.Mutex
	makers map[string]string
}

// MemberOf names the member of the table that has all the prefixes which begin with these three bytes.
func MemberOf(oui []byte) string { return strconv.Itoa(int(oui[0]^oui[1]^oui[2]) % members) }

// IsRandom reports whether a MAC is locally administered, as those are that phones make up for each network.
func IsRandom(mac string) bool {
	address, ok := parse(mac)
	return ok && address[0]&2 != 0
}

// Of returns a short name for the maker. It is empty if the text is no MAC, or is random, or its maker is not listed.
func Of(mac string) string {
	address, ok := parse(mac)
	if !ok || IsRandom(mac) {
		return ""
	}
	const longestPrefix = 7 // hex digits
	digits := hex.EncodeToString(address)[:longestPrefix]
	remembered.Lock()
	defer remembered.Unlock()
	maker, ok := remembered.makers[digits]
	if !ok {
		if remembered.makers == nil || len(remembered.makers) >= maxRemembered {
			remembered.makers = map[string]string{}
		}
		maker = search(MemberOf(address), []byte(digits))
		remembered.makers[digits] = maker
	}
	return maker
}

func parse(mac string) (net.HardwareAddr, bool) {
	address, err := net.ParseMAC(mac)
	return address, err == nil && len(address) == 6
}

// search returns the maker of the longest prefix, which comes last because the lines are sorted.
func search(member string, digits []byte) (maker string) {
	files, err := archive()
	if err != nil {
		return ""
	}
	file, err := files.Open(member)
	if err != nil {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if prefix, name, _ := bytes.Cut(lines.Bytes(), []byte("\t")); bytes.HasPrefix(digits, prefix) {
			maker = string(name)
		}
	}
	return maker
}
