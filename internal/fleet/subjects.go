package fleet

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// This file has every name that members of different releases must agree on. None may change.

// fleetName names the stream, the key-value bucket and the object store.
const fleetName = "hwcache"

// previousHeader holds the sequence number of the subject's previous message, so that a reader can detect a gap.
const previousHeader = "Hwcache-Previous"

// rowsSubject returns the subject of a site's rows. Any argument may be *, to make a filter.
func rowsSubject(partition, topic, site string) string {
	return strings.Join([]string{fleetName, "rows", partition, strings.ToLower(topic), site}, ".")
}

// tickSubject returns the subject of a partition's ticks. It matches the filter for
// the partition's rows, under a name that no topic or site can have.
func tickSubject(partition int) string { return rowsSubject(strconv.Itoa(partition), "~", "~") }

func resultsSubject(partition int, job string) string {
	return fmt.Sprintf("%s.results.%d.%s", fleetName, partition, job)
}

// writerOf returns the site of a subject of rows, or the job of one of results.
func writerOf(subject string) string { return subject[strings.LastIndexByte(subject, '.')+1:] }

func layoutKey(topic string) string { return "layouts." + strings.ToLower(topic) }

// tablePrefix and rowKey together name the entry of the bucket that holds a pushed row.
func tablePrefix(name string) string { return "tables." + strings.ToLower(name) + "." }

// rowKey hashes a row's key, because that may be any text, and a broker disconnects on a subject of over 4 KiB.
func rowKey(key tuple.Value) string {
	hash := sha256.Sum256([]byte(key.String()))
	return hex.EncodeToString(hash[:16])
}

func backupName(job string, partition, slot int) string {
	return fmt.Sprintf("%s/%d/%d", job, partition, slot)
}
