package grant

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/paths"
)

func makeTree(t *testing.T, names ...string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	for _, name := range names {
		path := filepath.Join(root, name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if err == nil {
			err = os.WriteFile(path, nil, 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func relative(root string, list []string) string {
	return strings.ReplaceAll(strings.Join(paths.Outermost(list, nil), " "), root+"/", "")
}

func TestMatches(t *testing.T) {
	root := makeTree(t, "ws/a.pem", "ws/sub/b.pem", "ws/vault/c", "ws/vault-2/d", "other/e.pem")
	for glob, want := range map[string]string{
		"/ws/*.pem":     "ws/a.pem",
		"/ws/**/*.pem":  "ws/a.pem ws/sub/b.pem",
		"/**/*.pem":     "ws/a.pem ws/sub/b.pem",
		"/ws/vault":     "ws/vault",
		"/ws/vault/**":  "ws/vault",
		"/ws/vault*/*":  "ws/vault-2/d ws/vault/c",
		"/ws/*/b.{pem}": "ws/sub/b.pem",
		"/other/*":      "",
		"/ws/none/**":   "",
	} {
		if got := relative(root, matches(root+glob, []string{root + "/ws"})); got != want {
			t.Errorf("%s matches %q, want %q", glob, got, want)
		}
	}
}

func TestAroundKeepsInnerGrantsVisible(t *testing.T) {
	root := makeTree(t, "state/runs/1", "state/spaces/ours/cache/x", "state/spaces/ours/list", "state/spaces/theirs/y")
	got := relative(root, around(root+"/state", []string{root, root + "/state/spaces/ours/cache"}))
	if want := "state/runs state/spaces/ours/list state/spaces/theirs"; got != want {
		t.Errorf("hidden: %q, want %q", got, want)
	}
}
