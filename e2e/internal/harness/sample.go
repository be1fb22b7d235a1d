package harness

import (
	"os"
	"path/filepath"
)

// Sample fills Project with the demo's C program, committed to git. It has
// the targets `make` and `make test`, and ignores build/.
func (a *Account) Sample() {
	a.t.Helper()
	NeedProgram(a.t, "git", "make", "cc")
	must(a.t, os.CopyFS(a.Project, os.DirFS(filepath.Join(Root(a.t), "e2e/demo/project"))))
	a.Own(a.Project)
	a.Sh(`git init -q -b main && git add . && git commit -qm 'Add greet'`).OK()
}
