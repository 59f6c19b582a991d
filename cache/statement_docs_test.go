package cache

import (
	"os"
	"regexp"
	"testing"
)

func TestStatementsInTheManualRun(t *testing.T) {
	for _, path := range []string{"../docs/cql.md", "../docs/cql-summaries.md"} {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		c, _ := statementCache(t, Options{})
		blocks := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllSubmatch(page, -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no examples", path)
		}
		for _, block := range blocks {
			for s, err := range c.Script(path, string(block[1])) {
				if err == nil {
					_, err = s.Run(t.Context(), nil, nil)
				}
				if err != nil {
					t.Error(err)
				}
			}
		}
	}
}
