package review_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/review"
)

func TestShowFoldsInstalledFiles(t *testing.T) {
	p := newProject(t, "package.json", "{}\n", "run.sh", "")
	p.run(replica, func(root string) {
		for i := range 30 {
			testtree.Write(t, root, fmt.Sprintf("node_modules/p%d/index.js", i), "js\n")
		}
		testtree.Write(t, root, "package.json", "{ }\n", "logo.png", "\x00", "run.sh", "")
		must(t, os.Chmod(root+"/run.sh", 0o755))
	})
	_, got, _ := strings.Cut(p.show(review.ShowOptions{}), "\n")
	equal(t, got, `62 created, 2 modified; not in the workspace: crate apply brings them in
  created   logo.png
  created   node_modules/ (30 files in 31 folders)
  modified  package.json
  modified  run.sh (mode 644 to 755)
diff --git a/package.json b/package.json
--- a/package.json
+++ b/package.json
@@ -1 +1 @@
-{}
+{ }
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
`)
	contains(t, p.said.String(), "--patch: node_modules/", "binary or over 8 MiB: logo.png")
	equal(t, strings.Count(p.show(review.ShowOptions{Patch: true}), "+js"), 30)
	equal(t, strings.Count(p.show(review.ShowOptions{}, "node_modules/p1"), "+js"), 1)
	contains(t, p.apply("nod_modules").Error(), "nod_modules is neither a run nor a path")
}

func TestShowOfAPlainRunTakesOldTextFromCheckpointsOrGit(t *testing.T) {
	p := newProject(t, "clean", "committed\n", "dirty", "committed\n", "gone", "bye\n")
	testtree.Commit(t, p.root)
	p.write("dirty", "uncommitted\n")
	p.run(direct, func(string) {
		p.write("clean", "new\n", "dirty", "new\n", "fresh", "hello\n", "moved-on", "first\n")
		p.remove("gone")
	})
	p.write("moved-on", "not the run's\n")
	contains(t, p.show(review.ShowOptions{Patch: true}), "-uncommitted\n+new\n", "+first\n")
	p.forgetCheckpoints()
	got := p.show(review.ShowOptions{Patch: true})
	contains(t, got, "-committed\n+new\n", "+hello\n", "-bye\n")
	equal(t, strings.Count(got, "diff --git"), 3)
	contains(t, p.said.String(), "unknown (--undoable and --replica keep both): dirty, moved-on")
}

func TestShowPrintsNoSecretFile(t *testing.T) {
	p := newProject(t, ".env", "A=canary")
	p.run(undoable, func(string) { p.remove(".env") })
	got := p.show(review.ShowOptions{})
	contains(t, got, "deleted   .env")
	equal(t, strings.Contains(got, "canary"), false)
}

func TestShowLetsNothingActOnATerminal(t *testing.T) {
	p := newProject(t)
	p.run(replica, p.writing("a\x1b[2J\nb", "\tx\x1b]0;title\a\r\u202e\n"))
	p.console.Terminal = true
	got := p.show(review.ShowOptions{})
	contains(t, got, `a\x1b[2J\nb`, "+\tx"+`\x1b]0;title\a\r\u202e`)
	equal(t, strings.ContainsAny(got, "\x1b\a\r"), false)
	p.console.Colour = true
	contains(t, p.show(review.ShowOptions{}), "\x1b[32mcreated", "\x1b[32m+\tx")
}
