// Package docs is a module of its own, so that what only the manual's examples import stays out of go.mod.
package docs

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func eachPage(t *testing.T, visit func(name, text string)) {
	here, _ := filepath.Glob("*.md")
	above, _ := filepath.Glob("../*.md")
	for _, name := range append(append(here, above...), "../client/README.md") {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		visit(name, string(text))
	}
}

var goBlock = regexp.MustCompile("(?s)```go\n(.*?)```")

// A checker type-checks an example together with the names that given_test.go declares.
type checker struct {
	files    *token.FileSet
	importer types.Importer
	given    *ast.File
	imports  string
}

func newChecker(t *testing.T) *checker {
	list, err := exec.Command("go", "list", "-export", "-deps", "-test", "-f", "{{.ImportPath}}\t{{.Export}}", ".").Output()
	require.NoError(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(list)) {
		path, file, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		exports[path] = file
	}
	c := &checker{files: token.NewFileSet()}
	c.importer = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	source, err := os.ReadFile("given_test.go")
	require.NoError(t, err)
	c.imports = regexp.MustCompile(`(?s)import \(.*?\)`).FindString(string(source))
	c.given, err = parser.ParseFile(c.files, "given_test.go", source, 0)
	require.NoError(t, err)
	return c
}

// check takes a program, declarations, statements, options in a list, or an interface's method.
func (c *checker) check(name, code string) (faults []string) {
	head := "package docs\n" + c.imports + "\n"
	var err error
	for _, source := range []string{
		strings.Replace(code, "package main", "package docs", 1), head + code, head + "func _() {\n" + code + "}",
		head + "var _ = []opaqueid.Option{\n" + code + "}", head + "type _ interface {\n" + code + "}",
	} {
		var file *ast.File
		if file, err = parser.ParseFile(c.files, name, source, 0); err != nil {
			continue
		}
		config := types.Config{Importer: c.importer, Error: func(err error) {
			// An excerpt need not use all that it declares.
			if text := err.Error(); !strings.Contains(text, "and not used") {
				faults = append(faults, text)
			}
		}}
		_, _ = config.Check("docs", c.files, []*ast.File{c.given, file}, nil)
		return faults
	}
	return []string{err.Error()}
}

func TestGoExamplesCompile(t *testing.T) {
	c, count := newChecker(t), 0
	eachPage(t, func(name, text string) {
		for i, block := range goBlock.FindAllStringSubmatch(text, -1) {
			assert.Empty(t, c.check(fmt.Sprintf("%s#%d", name, i+1), block[1]), block[1])
			count++
		}
	})
	assert.Greater(t, count, 30)
	assert.NotEmpty(t, c.check("wrong", "opaqueid.Middleware(key, opaqueid.IDs(7))\n"))
}

var (
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(name, text string) {
		for _, match := range link.FindAllStringSubmatch(goBlock.ReplaceAllString(text, ""), -1) {
			target := name
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(name), match[1])
			}
			if _, err := os.Stat(target); !assert.NoError(t, err, name) || match[2] == "" {
				continue
			}
			page, err := os.ReadFile(target)
			require.NoError(t, err)
			var anchors []string
			for _, title := range heading.FindAllStringSubmatch(string(page), -1) {
				anchors = append(anchors, strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, match[2], "%s links to %s", name, target)
		}
	})
}
