package sessionbridge

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"session-bridge/internal/config"
)

// constantValue evaluates a constant under internal, such as "editor/document.MaxSize", whether it is exported or not.
func constantValue(t *testing.T, name string) string {
	folder, identifier, _ := strings.Cut(name, ".")
	paths, _ := filepath.Glob("internal/" + folder + "/*.go")
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if file, err := parser.ParseFile(positions, path, nil, 0); err == nil && !strings.HasSuffix(path, "_test.go") {
			files = append(files, file)
		}
	}
	// Without an importer most of the package has errors, but its plain constants do not.
	checked, _ := (&types.Config{IgnoreFuncBodies: true, Error: func(error) {}}).Check(folder, positions, files, nil)
	found, ok := checked.Scope().Lookup(identifier).(*types.Const)
	if !ok {
		t.Fatalf("docs/limits.md names %s, which is no constant", name)
	}
	return found.Val().ExactString()
}

func TestTheTableOfLimitsMatchesTheCode(t *testing.T) {
	page, err := os.ReadFile("docs/limits.md")
	_, table, found := strings.Cut(string(page), "| Past it |\n|---|---|---|\n")
	if err != nil || !found {
		t.Fatal("docs/limits.md has no table of limits: ", err)
	}
	table, _, _ = strings.Cut(table, "\n\n")
	limit := regexp.MustCompile(`\| ([\d,]+) ?([KMG]iB)? <!-- (setting )?(\S+) --> \|`)
	for row := range strings.Lines(table) {
		match := limit.FindStringSubmatch(row)
		if match == nil {
			t.Errorf("this row needs a number, and a comment that names its constant or setting: %s", row)
			continue
		}
		stated, _ := strconv.ParseInt(strings.ReplaceAll(match[1], ",", ""), 10, 64)
		stated <<= map[string]int{"KiB": 10, "MiB": 20, "GiB": 30}[match[2]]
		var actual string
		if match[3] == "" {
			actual = constantValue(t, match[4])
		} else if setting, err := config.Default().Get(match[4]); err == nil {
			actual = fmt.Sprint(setting.Value)
		}
		if actual != fmt.Sprint(stated) {
			t.Errorf("docs/limits.md gives %s as %d, and the code as %q", match[4], stated, actual)
		}
	}
}
