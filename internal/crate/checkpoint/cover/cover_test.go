package cover_test

import (
	"strings"
	"testing"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/git"
	"example.com/crate/internal/testtree"
)

func TestWhatIsHeld(t *testing.T) {
	root := testtree.NewRepo(t, "")
	testtree.Sh(t, root, `printf '%s\n' .env '*.db' '*.o' notes/ data/ build/ vendor/ >.gitignore
		mkdir -p src/dist notes data build vendor/lib web/node_modules env
		touch .env small.db src/a.c src/a.o src/dist/d notes/n build/b vendor/lib/tracked vendor/lib/other web/node_modules/m env/pyvenv.cfg
		(cd data; touch $(seq 1001)); git add -f vendor/lib/tracked; git worktree add -q side
		dd if=/dev/zero of=large.db bs=1 count=1 seek=2000000; dd if=/dev/zero of=huge bs=1 count=1 seek=200000000
		cp large.db large.txt; mkfifo pipe; ln -s /etc link`)
	j := cover.New(root, git.At(root))
	defer j.Close()
	const want = "build data env huge large.db pipe side src/a.o vendor/lib/other web/node_modules"
	if got := strings.Join(j.Missing("."), " "); got != want {
		t.Errorf("missing: %s\nwant:    %s", got, want)
	}
	for rel, want := range map[string]bool{
		".env": true, ".git": true, "notes": true, "src/dist": true, "link": true, "absent": true, "vendor/lib/tracked": true,
		"": false, "src": false, "data/1": false, "side/README": false, "link/passwd": false, "../x": false, "/etc": false,
	} {
		if j.Holds(rel) != want {
			t.Errorf("Holds(%q) is %v", rel, !want)
		}
	}
}

func TestGitFolder(t *testing.T) {
	for rel, want := range map[string]string{".git": ".git", ".git/a/.git": ".git", "a.git/.gitignore": "", ".github/.git/HEAD": ".github/.git"} {
		if got := cover.GitFolder(rel); got != want {
			t.Errorf("GitFolder(%q) is %q", rel, got)
		}
	}
}
