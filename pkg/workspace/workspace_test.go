package workspace_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/pkg/workspace"
)

// setUp runs a script in a new home folder that holds the repositories app and other.
func setUp(t *testing.T, script string) (home string) {
	t.Helper()
	home, _ = filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	cmd := exec.Command("sh", "-ec", `
		git config --global user.name Dana; git config --global user.email dana@example.com
		git config --global protocol.file.allow always
		for r in app other; do git init -q $r; git -C $r commit -q --allow-empty -m first; done
		`+script)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return home
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		name, script, from, root, common string
		warns                            bool
	}{
		{"subfolder", "mkdir -p app/a/b", "app/a/b", "app", "app/.git", false},
		{"through a link", "ln -s app link", "link", "app", "app/.git", false},
		{"no repository", "mkdir plain", "plain", "plain", "", false},
		{"dotfiles repository in the home folder", "git init -q; mkdir plain", "plain", "plain", "", false},
		{"repository planted in a shared folder", "mkdir -p tmp/x tmp/.git; chmod 1777 tmp", "tmp/x", "tmp/x", "", false},
		{"linked worktree", "git -C app worktree add -q ../tree", "tree", "tree", "app/.git", false},
		{"worktree of a bare repository", "git clone -q --bare app bare; git -C bare worktree add -q ../tree", "tree", "tree", "bare", false},
		{"submodule", "git -C app submodule -q add ../other sub", "app/sub", "app/sub", "app/.git/modules/sub", false},
		{"rewritten commondir", "git -C app worktree add -q ../tree; echo ~/other/.git >app/.git/worktrees/tree/commondir", "tree", "tree", "app/.git", false},
		{".git names another repository", "mkdir x; echo gitdir: ../other/.git >x/.git", "x", "x", "", true},
		{".git links to another repository", "mkdir x; ln -s ../other/.git x/.git", "x", "x", "", true},
		{".git names another worktree", "git -C app worktree add -q ../tree; mkdir x; cp tree/.git x", "x", "x", "", true},
		{"forged git folder", "mkdir -p x/f; echo gitdir: f >x/.git; echo ~/x/.git >x/f/gitdir; echo ~/other/.git >x/f/commondir", "x", "x", "x/f", false},
		{".git is a FIFO", "mkdir app/x; mkfifo app/x/.git", "app/x", "app/x", "", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := setUp(t, c.script) + "/"
			w, err := workspace.Find(home + c.from)
			common := ""
			if w.Git != nil {
				common = strings.TrimPrefix(w.Git.CommonDir, home)
			}
			if err != nil || w.Root != home+c.root || common != c.common || (w.Warning != "") != c.warns {
				t.Errorf("got %+v with the common folder %q, %v", w, common, err)
			}
		})
	}
}

func TestFindRefuses(t *testing.T) {
	home := setUp(t, "ln -s ~ app/up; touch file")
	for dir, want := range map[string]string{
		home: "the home folder", home + "/app/up": "the home folder", filepath.Dir(home): "holds the home folder",
		"/": "every file", home + "/gone": "does not exist", home + "/file": "not a folder",
	} {
		if _, err := workspace.Find(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dir, err, want)
		}
	}
}

func TestAtDoesNotClimb(t *testing.T) {
	home := setUp(t, "mkdir app/a")
	if w, err := workspace.At(home + "/app/a"); err != nil || w.Root != home+"/app/a" || w.Git != nil {
		t.Errorf("%+v, %v", w, err)
	}
}
