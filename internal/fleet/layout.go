package fleet

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// A layout says how a topic is partitioned. Exporters and workers must agree on it.
type layout struct {
	topic      string
	partitions int
	key        []string
}

func (o *Options) layoutOf(topic string) layout {
	l := layout{topic, o.Partitions, []string{siteColumn}}
	for _, spec := range o.PartitionKeys {
		if name, columns, _ := strings.Cut(spec, "="); strings.EqualFold(name, topic) {
			l.key = strings.Split(strings.ToLower(columns), "+")
		}
	}
	return l
}

func (l layout) String() string {
	return fmt.Sprintf("%d by %s", l.partitions, strings.Join(l.key, "+"))
}

// partitionOf must give the same answer in every release, or rows with the same key would go to different partitions.
func (l layout) partitionOf(key []tuple.Value) int {
	return int(function.Fingerprint(key) % uint64(l.partitions))
}

// columns returns the index of each key column in a schema. The site is -1 if the schema has no column for it.
func (l layout) columns(schema *tuple.Schema) (columns []int, err error) {
	for _, name := range l.key {
		column, ok := schema.Index(name)
		if !ok && name != siteColumn {
			return nil, fmt.Errorf("%s has no column %s to partition by; it has %s", l.topic, name, schema)
		} else if !ok {
			column = -1
		}
		columns = append(columns, column)
	}
	return columns, nil
}

// checkLayouts records each layout, or checks it against the one that another member recorded first.
func (s *session) checkLayouts(layouts ...layout) error {
	bucket, err := s.bucket()
	for _, l := range layouts {
		if err == nil {
			err = l.check(s.ctx, bucket)
		}
	}
	return err
}

func (l layout) check(ctx context.Context, bucket jetstream.KeyValue) error {
	key := layoutKey(l.topic)
	entry, err := bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		if _, err = bucket.Create(ctx, key, []byte(l.String())); !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
		entry, err = bucket.Get(ctx, key)
	}
	if err == nil && string(entry.Value()) != l.String() {
		return fmt.Errorf("the fleet splits %s into %.200s, and this member into %s", l.topic, entry.Value(), l)
	}
	return err
}
