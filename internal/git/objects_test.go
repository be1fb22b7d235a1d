package git

import (
	"errors"
	"os"
	"strings"
	"testing"

	"example.com/crate/internal/testtree"
)

func open(t *testing.T, root string) *Objects {
	r, err := At(root).Objects(root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func TestRead(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		root := testtree.NewRepo(t, "--object-format="+format)
		r, id := open(t, root), testtree.Sh(t, root, "git gc -q; git rev-parse :README")
		if _, _, err := r.Read(id, 5); err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("past the limit: %v", err)
		}
		for _, name := range []string{r.Format.ID("blob", nil), "HEAD", id + "\n" + id} {
			if _, _, err := r.Read(name, 99); !errors.Is(err, ErrMissing) {
				t.Errorf("%q: %v", name, err)
			}
		}
		if kind, data, err := r.Read(id, 6); kind != "blob" || string(data) != "hello\n" {
			t.Errorf("%s %q %v", kind, data, err)
		}
	}
}

func TestForgedObjectIsMissing(t *testing.T) {
	root := testtree.NewRepo(t, "")
	id := testtree.Sh(t, root, `file() { git rev-parse "$1" | sed 's|..|.git/objects/&/|'; }
		put other forged; git add other; cp -f "$(file :other)" "$(file :README)"
		test "$(git cat-file blob :README)" = forged; git rev-parse :README`)
	if _, data, err := open(t, root).Read(id, 99); !errors.Is(err, ErrMissing) {
		t.Errorf("%q, %v", data, err)
	}
}

func TestTheRepositoryRunsNothing(t *testing.T) {
	root := testtree.NewRepo(t, "")
	id := testtree.Sh(t, root, `put .git/info/attributes '* diff=x'; git config diff.x.textconv "touch $HOME/ran; cat"
		git show >/dev/null; rm ~/ran
		put bin/git "#!/bin/sh
		touch $HOME/ran"; chmod +x bin/git; git rev-parse HEAD`)
	t.Setenv("PATH", root+"/bin:"+os.Getenv("PATH"))
	if out, err := open(t, root).Command(t.Context(), "show", id).Output(); !strings.Contains(string(out), "+hello") {
		t.Errorf("%s, %v", out, err)
	}
	if _, err := os.Stat(root + "/../ran"); err == nil {
		t.Error("a program of the repository's ran")
	}
}
