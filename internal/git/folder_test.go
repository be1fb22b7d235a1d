package git

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/crate/internal/paths"
)

func TestGitsOwnFolderIsOutOfTheCommandsReach(t *testing.T) {
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(workspace, link); err != nil {
		t.Fatal(err)
	}
	for _, temp := range []string{workspace, link} {
		t.Setenv("TMPDIR", temp)
		objects, err := Plain(workspace + "/.git").Objects(workspace)
		if err != nil {
			t.Fatal(err)
		}
		if dir, _ := filepath.EvalSymlinks(objects.dir); paths.Within(dir, workspace) {
			t.Errorf("with TMPDIR=%s, git takes its config from %s", temp, dir)
		}
		objects.Close()
	}
}
