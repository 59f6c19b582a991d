// Generate writes the table of makers, from a folder that has IEEE's listings as CSV.
package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/csv"
	"encoding/hex"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/makers"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: generate FOLDER OUTPUT")
	}
	names := map[string]string{}
	for _, file := range []string{"oui.csv", "mam.csv"} {
		if err := read(filepath.Join(os.Args[1], file), names); err != nil {
			log.Fatal(err)
		}
	}
	if err := write(os.Args[2], names); err != nil {
		log.Fatal(err)
	}
}

// read adds a listing's makers to names, by prefix.
func read(path string, names map[string]string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, record := range records[1:] {
		// IEEE itself is listed for the blocks that it shares out in smaller ones.
		if name := shorten(record[2]); name != "Private" && name != "IEEE Registration Authority" {
			names[strings.ToLower(record[1])] = name
		}
	}
	return nil
}

// legalForm matches what ends a company's registered name, and is no part of what people call it.
var legalForm = regexp.MustCompile(`(?i)[\s,.，&]+(inc|incorporated|corp|corporation|corporate|co|company|ltd|limited|llc|plc|` +
	`gmbh|ag|kg|ab|oy|as|a/s|aps|bv|b\.v|nv|n\.v|sa|s\.a|sas|srl|s\.r\.l|spa|s\.p\.a|pty|pte|pvt|sdn|bhd)[\s.,]*$`)

func shorten(name string) string {
	name = strings.Join(strings.Fields(name), " ")
	for legalForm.MatchString(name) {
		name = legalForm.ReplaceAllString(name, "")
	}
	return name
}

func write(path string, names map[string]string) error {
	members := map[string][]byte{}
	for _, prefix := range slices.Sorted(maps.Keys(names)) {
		oui, err := hex.DecodeString(prefix[:min(len(prefix), 6)])
		if err != nil || len(oui) != 3 {
			return fmt.Errorf("%q is not the start of a MAC", prefix)
		}
		member := makers.MemberOf(oui)
		members[member] = fmt.Appendf(members[member], "%s\t%s\n", prefix, names[prefix])
	}
	var table bytes.Buffer
	archive := zip.NewWriter(&table)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestCompression) })
	for _, member := range slices.Sorted(maps.Keys(members)) {
		file, err := archive.Create(member)
		if err == nil {
			_, err = file.Write(members[member])
		}
		if err != nil {
			return err
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	return os.WriteFile(path, table.Bytes(), 0o644)
}
