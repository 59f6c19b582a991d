package settings

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that TZ can name a zone where there are no zone files
)

// AdoptLocalZone sets [time.Local] on systems that state the time zone as a POSIX rule, such as
// "GMT0BST,M3.5.0/1,M10.5.0". OpenWrt does, and has no zone files, so Go would assume UTC and move every
// midnight. The rule comes from $TZ or, if there is neither that variable nor /etc/localtime, from /etc/TZ.
//
// Call it before any other goroutine uses the time. It returns an error if $TZ is neither a zone nor a rule.
func AdoptLocalZone() error {
	zone := findZone("/etc/localtime", "/etc/TZ")
	if zone != nil {
		time.Local = zone
	} else if setting := os.Getenv("TZ"); !namesZone(setting) {
		return fmt.Errorf("TZ is %.60q, which is not a time zone such as Europe/London, so times are in UTC", setting)
	}
	return nil
}

// namesZone reports whether Go itself understands a setting of $TZ.
func namesZone(setting string) bool {
	_, err := time.LoadLocation(setting)
	return err == nil || strings.HasPrefix(setting, ":") || strings.HasPrefix(setting, "/")
}

// findZone returns nil where Go's own choice is right, or there is no better.
func findZone(zoneFile, ruleFile string) *time.Location {
	if setting, ok := os.LookupEnv("TZ"); ok {
		if namesZone(setting) {
			return nil
		}
		return zoneFromRule(setting)
	}
	if _, err := os.Stat(zoneFile); err == nil {
		return nil
	}
	rule, err := os.ReadFile(ruleFile)
	if err != nil {
		return nil
	}
	return zoneFromRule(strings.TrimSpace(string(rule)))
}

// zoneFromRule returns nil if the text is not a rule. Go reads a rule only as the footer of
// a zone file (RFC 8536), so this wraps it in a file that has nothing else.
func zoneFromRule(rule string) *time.Location {
	const fallback = "?" // the name of the file's one local time, which shows only if the footer is bad
	block := append([]byte("TZif2"), make([]byte, 15+4*4)...)
	block = binary.BigEndian.AppendUint32(block, 1)
	block = binary.BigEndian.AppendUint32(block, uint32(len(fallback)+1))
	block = slices.Concat(block, make([]byte, 6), []byte(fallback+"\x00"))

	zone, err := time.LoadLocationFromTZData("Local", slices.Concat(block, block, []byte("\n"+rule+"\n")))
	if err != nil {
		return nil
	}
	if name, _ := time.Now().In(zone).Zone(); name == fallback {
		return nil
	}
	return zone
}
