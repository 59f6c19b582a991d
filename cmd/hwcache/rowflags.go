package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// rowFlags are the flags of the commands that read files of rows.
type rowFlags struct {
	options rowfile.Options
	badRows string
}

func (f *rowFlags) add(command *cobra.Command) {
	flagSection(command, "Files of rows", func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&f.options.Time, "time", nil, "take the rows' times from this `COLUMN`, or from none; may be repeated for several files")
		flags.StringVar(&f.badRows, "bad-rows", "", "set bad rows aside in this `FILE`, and go on")
		flags.Var(&f.options.Encoding, "encoding", "the `NAME` of the encoding, such as windows-1252, if it is not UTF-8 and has no byte-order mark")
		flags.IntVar(&f.options.HeaderLine, "header", 0, "the `LINE` with the names of the columns, where that is in doubt")
	})
}

// openBadRows creates the file for bad rows, if there is to be one. It must be none of the command's inputs.
func (f *rowFlags) openBadRows(inputs []*os.File) (closeFile func() error, err error) {
	if f.badRows == "" {
		return func() error { return nil }, nil
	}
	if existing, err := os.Stat(f.badRows); err == nil && existing.Mode().IsRegular() {
		for _, input := range inputs {
			if info, err := input.Stat(); err == nil && os.SameFile(info, existing) {
				return nil, diag.Usagef("--bad-rows would overwrite %s, which is being read", f.badRows)
			}
		}
	}
	file, err := os.OpenFile(f.badRows, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	f.options.BadRows = file
	return file.Close, nil
}
