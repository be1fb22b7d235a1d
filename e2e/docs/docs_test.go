// Package docs runs every command that the README and the manual show.
// A page's sh blocks run in order, in one sh -e, in the demo's project.
// ~/session.jsonl is a transcript of an edit, a passing make test and
// "All tests pass." A page can use these marks:
//
//	# exits N                 ends a line that must exit with N
//	<!-- file: PATH -->       the block below is written to PATH
//	<!-- needs: jq -->        the block needs those programs
//	<!-- needs: registry -->  it downloads packages, so only make e2e runs it
//	<!-- needs: checkout -->  it runs in a clone of this repository, in e2e/dist
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/agent"
	"example.com/crate/e2e/internal/harness"
	"example.com/crate/e2e/internal/page"
)

func eachPage(t *testing.T, test func(t *testing.T, path, text string)) {
	root := harness.Root(t)
	paths, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	for _, path := range append(paths, filepath.Join(root, "README.md")) {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".md"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, path, string(text))
		})
	}
}

func TestCommands(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		var script strings.Builder
		for _, b := range page.Blocks(text) {
			if runs(t, b) {
				script.WriteString(b.Script())
			}
		}
		if script.Len() == 0 {
			return
		}
		a := reader(t)
		follow := func() {
			// The script is a file, so that stdin stays empty; one stream keeps the order.
			t.Log(a.Sh(`sh -e "$1" 2>&1`, a.Write("~/.page.sh", script.String())).OK().Stdout)
		}
		if filepath.Base(path) == "recipes.md" {
			checkRecipes(t, a, follow)
		} else {
			follow()
		}
	})
}

// reader is the account in which a page's commands run.
func reader(t *testing.T) *harness.Account {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	a := harness.NewOrdinary(t)
	a.Sample()
	session := agent.Session{Cwd: a.Project}
	session.Finish()
	a.Write("~/session.jsonl", session.Transcript())
	if harness.Registry() {
		a.UseRegistry()
	}
	return a
}

// runs reports whether a block belongs in the page's script.
func runs(t *testing.T, b page.Block) bool {
	if slices.Contains([]string{"bash", "shell", "console", "zsh"}, b.Language) {
		t.Errorf("line %d: write commands in an sh block, which is run, and output in a text block", b.First)
	}
	if b.Language != "sh" && b.File == "" {
		return false
	}
	for _, need := range b.Needs {
		switch need {
		case "checkout": // e2e/dist runs these
			return false
		case "registry":
			if !harness.Registry() {
				return false
			}
		default:
			harness.NeedProgram(t, need)
		}
	}
	return true
}

var (
	link       = regexp.MustCompile(`\]\(([^):\s#]*)(?:#([^)\s]+))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^\w -]`)
	codeInText = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
)

func TestLinks(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, m := range link.FindAllStringSubmatch(codeInText.ReplaceAllString(text, "code"), -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("link to %s: %v", m[1], err)
			} else if m[2] != "" && !slices.Contains(anchors(target), m[2]) {
				t.Errorf("link to %s#%s: no such heading", m[1], m[2])
			}
		}
	})
}

func anchors(path string) (slugs []string) {
	text, _ := os.ReadFile(path)
	for _, m := range heading.FindAllStringSubmatch(string(text), -1) {
		slugs = append(slugs, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return slugs
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme, err := os.ReadFile(filepath.Join(harness.Root(t), "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	eachPage(t, func(t *testing.T, path, _ string) {
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(string(readme), "(docs/"+name+")") {
			t.Errorf("the README's table lacks docs/%s", name)
		}
	})
}
