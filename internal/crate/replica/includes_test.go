package replica

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"example.com/crate/internal/testtree"
)

func TestTheCopyGetsTheSettingsOfItsOriginalsPlace(t *testing.T) {
	home := testtree.Dir(t)
	root := filepath.Join(home, "work/app")
	write(t, home, "work/app/file", "", "work.inc", "[include]\npath = inner.inc\n[http]\nextraHeader = canary",
		"inner.inc", "[user]\nemail = work@example.com\nname = Work")
	testtree.Commit(t, root)
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", home+"/.gitconfig")
	identity := func(dir string) string {
		out, err := exec.Command("sh", "-c", `cd "$0" && git config user.email && git config user.name`, dir).Output()
		must(t, err)
		return string(out)
	}
	for condition, holds := range map[string]bool{
		"gitdir:~/work/": true, "gitdir:" + root + "/.git": true, "gitdir:work/app/": true, "gitdir:./work/": true,
		"gitdir/i:~/WORK/": true, "gitdir:~/w*/a?p/": true,
		"gitdir:~/WORK/": false, "gitdir:~/work": false, "gitdir:~/{work,play}/": false, "onbranch:none": false,
	} {
		write(t, home, ".gitconfig", fmt.Sprintf("[user]\nemail = me@example.com\n[includeIf %q]\npath = work.inc\n[user]\nname = Last\n", condition))
		equal(t, identity(root), map[bool]string{true: "work", false: "me"}[holds]+"@example.com\nLast\n")
		r := copyOf(t, planFor(t, root))
		if got, want := identity(r.Root), identity(root); got != want {
			t.Errorf("%s: git says %q in the copy, and %q in the original", condition, got, want)
		}
		noCanary(t, r.Root)
	}

	// A command could have written this include, to have any file copied in.
	write(t, home, ".gitconfig", "[includeIf \"gitdir:~/\"]\npath = work/app/planted\n",
		"work/app/planted", "[include]\npath = ~/private", "private", "[a]\nb = canary")
	noCanary(t, copyOf(t, planFor(t, root)).Root)
}
