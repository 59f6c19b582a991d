package main

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A limit is one row of the page.
type limit struct {
	file               string
	line               int
	unit, what, beyond string
	expressions        []string // There are several if the line declares several constants.
}

// A tree is what the page needs from a checkout.
type tree struct {
	limits    []limit
	constants map[string]string // the expression of each, by "package.name"
}

var (
	commentLine  = regexp.MustCompile(`^\s*(?://|#) ?(.*)`)
	limitComment = regexp.MustCompile(`^Limit in ([^:]+): (.+?)\. (.+\.)$`)
	declaration  = regexp.MustCompile(`^\s*(?:export const |const |int )?([\w, ]+?) += (.+?);?(?: +(?://|#).*)?$`)
	identifier   = regexp.MustCompile(`\b[A-Za-z][\w.]*`)
)

func scan(checkout fs.FS) (*tree, error) {
	t := &tree{constants: map[string]string{
		"time.Millisecond": fmt.Sprint(int64(time.Millisecond)),
		"time.Second":      fmt.Sprint(int64(time.Second)),
		"time.Minute":      fmt.Sprint(int64(time.Minute)),
		"time.Hour":        fmt.Sprint(int64(time.Hour)),
	}}
	return t, fs.WalkDir(checkout, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "testdata", "testing"}, entry.Name()):
			return fs.SkipDir
		case !slices.Contains([]string{".go", ".gapl", ".js"}, path.Ext(file)):
			return nil
		}
		source, err := fs.ReadFile(checkout, file)
		if err != nil {
			return err
		}
		return t.scanFile(file, string(source))
	})
}

func (t *tree) scanFile(file, source string) error {
	sharesConstants := path.Base(file) == "limits.go"
	if !sharesConstants && !strings.Contains(source, "Limit in ") {
		return nil
	}
	var passage string
	for i, line := range strings.Split(source, "\n") {
		if comment := commentLine.FindStringSubmatch(line); comment != nil {
			if passage != "" || strings.HasPrefix(comment[1], "Limit in ") {
				passage = strings.TrimSpace(passage + " " + comment[1])
			}
			continue
		}
		declared := declaration.FindStringSubmatch(line)
		if declared != nil && sharesConstants {
			t.constants[packageOf(file)+"."+declared[1]] = declared[2]
		}
		if passage == "" {
			continue
		}
		parts := limitComment.FindStringSubmatch(passage)
		if parts == nil || declared == nil {
			return fmt.Errorf(`%s:%d: expected a constant under "Limit in UNIT: What is limited. What happens beyond it."`, file, i+1)
		}
		t.limits = append(t.limits, limit{file, i + 1, parts[1], parts[2], parts[3], strings.Split(declared[2], ", ")})
		passage = ""
	}
	return nil
}

func packageOf(file string) string { return path.Base(path.Dir(file)) }

// evaluate returns the value of an expression that is written in the package pkg.
func (t *tree) evaluate(pkg, expression string) (int64, error) {
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, t.expand(pkg, expression))
	if err != nil {
		return 0, err
	}
	if result.Value != nil {
		if value, exact := constant.Int64Val(constant.ToInt(result.Value)); exact {
			return value, nil
		}
	}
	return 0, fmt.Errorf("%s is not a whole number", expression)
}

// expand replaces the names of known constants by their expressions.
func (t *tree) expand(pkg, expression string) string {
	return identifier.ReplaceAllStringFunc(expression, func(name string) string {
		owner := pkg
		if qualifier, _, qualified := strings.Cut(name, "."); qualified {
			owner = qualifier
		}
		if known := cmp.Or(t.constants[name], t.constants[pkg+"."+name]); known != "" {
			return "(" + t.expand(owner, known) + ")"
		}
		return name
	})
}
