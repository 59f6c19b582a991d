package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Options says how to reach the broker, and what to do there. Its fields are the flags of hwcache serve.
type Options struct {
	URL         string // of one broker, or of several with commas between them
	Credentials string // a .creds file, or a file with an NKey seed
	CA          string // a PEM file of the authorities to trust, in place of the system's
	Certificate string // with Key, the PEM files by which this member proves itself over TLS
	Key         string

	Site   string   // the name that exported rows are tagged with; no two members may share one
	Export []string // topics
	Import []string // each TOPIC, or TOPIC=TABLE
	Push   []string // persistent tables that this member sets for the whole fleet
	Pull   []string // persistent tables that follow the member that pushes them

	Partitions    int      // how many each topic has; 1 if zero
	PartitionKeys []string // each TOPIC=COLUMN, or TOPIC=COLUMN+COLUMN...; other topics are split by site

	Job     []string  // files of CQL and GAPL; the first gives the job its name
	Work    []int     // the partitions to run the job on
	Collect bool      // take in the job's results
	Dir     string    // where a worker keeps its partitions
	Print   io.Writer // gets what the job's automata print
}

func (o *Options) complete() error {
	o.Partitions = cmp.Or(o.Partitions, 1)
	switch {
	case o.URL == "":
		return errors.New("a fleet needs the URL of a NATS server")
	case o.Partitions < 1 || o.Partitions > maxPartitions:
		return fmt.Errorf("there can be from 1 to %d partitions, not %d", maxPartitions, o.Partitions)
	case (o.Certificate == "") != (o.Key == ""):
		return errors.New("a certificate for NATS and its key go together")
	case len(o.Export) > 0 && o.Site == "":
		return errors.New("a site needs a name to export")
	case (len(o.Job) > 0) != (len(o.Work) > 0 || o.Collect):
		return errors.New("a job is needed to work or to collect, and for nothing else")
	case len(o.Work) > 0 && o.Dir == "":
		return errors.New("a worker needs a folder")
	}
	o.Work = slices.Compact(slices.Sorted(slices.Values(o.Work)))
	for _, n := range o.Work {
		if n < 0 || n >= o.Partitions {
			return fmt.Errorf("there is no partition %d: they go from 0 to %d", n, o.Partitions-1)
		}
	}
	return o.checkNames()
}

func (o *Options) checkNames() (err error) {
	var imported, keyed []string
	for _, spec := range o.Import {
		topic, _ := parseImport(spec)
		imported = append(imported, topic)
	}
	for _, spec := range o.PartitionKeys {
		topic, columns, _ := strings.Cut(spec, "=")
		keyed = append(keyed, topic)
		if slices.Contains(strings.Split(columns, "+"), "") {
			return fmt.Errorf("a partition key is TOPIC=COLUMN or TOPIC=COLUMN+COLUMN, not %q", spec)
		}
	}
	if o.Site != "" {
		err = checkName("site", o.Site)
	}
	return cmp.Or(err, checkList("exported", o.Export), checkList("imported", imported),
		checkList("pushed or pulled", slices.Concat(o.Push, o.Pull)), checkList("given a key", keyed))
}

func checkList(what string, names []string) error {
	for i, name := range names {
		if err := checkName("table", name); err != nil {
			return err
		}
		if hasName(names[:i], name) {
			return fmt.Errorf("%s is %s twice", name, what)
		}
	}
	return nil
}

// checkName rejects a name that could have a special meaning in a subject, a key or a path.
func checkName(kind, name string) error {
	const allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	if name == "" || len(name) > maxNameBytes || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("in a fleet, the name of a %s is 1 to %d letters, digits, - and _, which %.80q, of %d bytes, is not", kind, maxNameBytes, name, len(name))
	}
	return nil
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func parseImport(spec string) (topic, table string) {
	topic, table, _ = strings.Cut(spec, "=")
	return topic, cmp.Or(table, topic)
}
