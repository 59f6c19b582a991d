package gapl_test

import (
	"os"
	"regexp"
	"testing"
)

func TestProgramsInTheManualCompile(t *testing.T) {
	manual, err := os.ReadFile("../docs/gapl.md")
	if err != nil {
		t.Fatal(err)
	}
	programs := regexp.MustCompile("(?s)```gapl\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(programs) == 0 {
		t.Fatal("the manual has no programs")
	}
	for _, program := range programs {
		mustCompile(t, string(program[1]))
	}
}
