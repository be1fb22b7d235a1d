package review_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/review"
)

func TestApplyRefusesWhatChangedOnBothSides(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(p *project)
		why       string
	}{
		"edited":          {func(p *project) { p.write("dir/edit", "OLD") }, "dir/edit has been changed since"},
		"mode":            {func(p *project) { _ = os.Chmod(p.root+"/dir/edit", 0o755) }, "dir/edit has been changed since"},
		"deleted":         {func(p *project) { p.remove("dir/edit") }, "dir/edit has been deleted since"},
		"created":         {func(p *project) { p.write("dir/new", "mine") }, "dir/new has been created since"},
		"edited, deleted": {func(p *project) { p.write("gone", "mine") }, "gone has been changed since"},
	} {
		for _, during := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				p := newProject(t, "dir/edit", "old", "gone", "old")
				p.run(replica, func(root string) {
					testtree.Write(t, root, "dir/edit", "new", "dir/new", "new", "other", "new")
					must(t, os.Remove(root+"/gone"))
					if during {
						c.meanwhile(p)
					}
				})
				if !during {
					c.meanwhile(p)
				}
				p.refuses(p.apply, c.why)
				must(t, p.apply("other"))
				equal(t, p.read("other"), "new")
				equal(t, p.unapplied(), true)
			})
		}
	}
}

func TestTheSameEditOnBothSidesIsNoConflictAndIsNotUndone(t *testing.T) {
	p := newProject(t, "both", "old", "touched", "old")
	p.run(replica, p.writing("both", "new", "touched", "new"))
	p.write("both", "new", "touched", "old")
	must(t, p.apply())
	equal(t, p.read("touched"), "new")
	equal(t, p.unapplied(), false)
	must(t, p.undo())
	equal(t, p.read("both")+p.read("touched"), "newold")
}

func TestApplyWritesThroughNoLink(t *testing.T) {
	outside := testtree.Dir(t)
	testtree.Write(t, outside, "edit", "old")
	untouched := testtree.Describe(t, outside)
	for _, link := range [][2]string{{"dir", outside}, {"dir", "other"}, {"dir/edit", outside + "/edit"}, {"dir/new", outside + "/new"}} {
		p := newProject(t, "dir/edit", "old", "other/edit", "old")
		p.run(replica, p.writing("dir/edit", "new", "dir/new", "new"))
		p.remove(link[0])
		p.write(link[0], "-> "+link[1])
		p.refuses(p.apply, "conflict")
	}

	p := newProject(t, "dir", "-> "+outside)
	must(t, os.Link(outside+"/edit", p.root+"/hard"))
	p.run(replica, func(root string) {
		must(t, os.Remove(root+"/dir"))
		testtree.Write(t, root, "dir/edit", "new", "hard", "new")
	})
	must(t, p.apply())
	equal(t, p.read("dir/edit")+p.read("hard"), "newnew")
	untouched.Check(t, outside, "after apply")
}

func TestWhatApplyLeavesInTheReplica(t *testing.T) {
	p := newProject(t, ".crateignore", "data/\n*.db\n", "data/big", "kept", "config/a", "", "hooks/README", "")
	testtree.Commit(t, p.root)
	testtree.Git(t, p.root, "config", "core.hooksPath", "hooks")
	p.write(".env", "A=1", "config/.env", "B=2")
	want := p.state()
	p.run(replica, func(root string) {
		must(t, os.RemoveAll(root+"/config"))
		testtree.Write(t, root, "ok", "ok", "suid", "", ".crateignore", "", ".env", "A=evil", ".env.local", "A=evil", "data/big", "evil", "x.db", "",
			".envrc", "evil", ".gemini", "-> elsewhere", "hooks/pre-commit", "evil", ".git/hooks/pre-commit", "evil", "sub/.git/config", "evil", "sub/.GIT/x", "")
		must(t, syscall.Chmod(root+"/suid", 0o6755))
		must(t, syscall.Mkfifo(root+"/fifo", 0o600))
		testtree.Git(t, root, "commit", "-q", "--allow-empty", "--no-verify", "-m", "in the replica")
	})
	must(t, p.apply())

	got := p.state()
	equal(t, strings.Join(want.Differs(got), " "), "config/a ok sub suid")
	equal(t, got["suid"], "-rwxr-xr-x ")
	contains(t, p.said.String(), "protected files", "secret and excluded", "FIFOs", "hold other files: config", "commits are left behind")
	equal(t, p.unapplied(), true)
}

func TestNoWordOfCommitsWhenThereAreNone(t *testing.T) {
	p := newProject(t, "a", "1")
	testtree.Commit(t, p.root)
	p.run(replica, func(root string) {
		testtree.Write(t, root, "a", "2")
		for _, command := range []string{"switch -q -c topic", "add a", "tag v1", "pack-refs --all"} {
			testtree.Git(t, root, strings.Fields(command)...)
		}
	})
	must(t, p.apply())
	equal(t, strings.Contains(p.said.String(), "commits"), false)
	equal(t, p.unapplied(), false)
}

type answerAfter func() string

func (f answerAfter) Read(b []byte) (int, error) { return copy(b, f()), io.EOF }

func TestApplyAsks(t *testing.T) {
	p := newProject(t, "a", "old", "z", "old")
	p.run(replica, p.writing("a", "new", "z", "new"))
	ask := func(...string) error {
		return p.do(nil, func(r *review.Review) error { return r.Apply(review.MoveOptions{}) })
	}
	p.refuses(ask, "add --yes")
	for _, answer := range []string{"", "\n", "n\n", "yellow\n"} {
		p.console.In = strings.NewReader(answer)
		p.refuses(ask, "[y/N]")
	}

	p.console.In = answerAfter(func() string { p.write("z", "typed meanwhile"); return "y\n" })
	contains(t, ask().Error(), "z: it changed meanwhile; nothing was changed")
	equal(t, p.read("a"), "old")

	p.write("z", "old")
	p.console.In = strings.NewReader(" Yes\r\n")
	must(t, ask())
	equal(t, p.read("a"), "new")
	contains(t, testtree.Read(os.Getenv("CRATE_HOME"), "runs/"+p.id+"/audit.ndjson"), `"event":"replica_made"`, `"event":"apply"`, `"modified":2`)
}

func TestOneMoveOfARunAtATime(t *testing.T) {
	p := newProject(t)
	p.run(replica, p.writing("a", "new"))
	p.console.In = answerAfter(func() string {
		contains(t, (&project{t: t, id: p.id}).apply().Error(), "another apply or undo")
		return "y\n"
	})
	must(t, p.do(nil, func(r *review.Review) error { return r.Apply(review.MoveOptions{}) }))
}

func TestARunFolderFromElsewhereIsNotApplied(t *testing.T) {
	p := newProject(t)
	p.run(replica, p.writing("a", "new"))
	moved := testtree.Dir(t) + "/run"
	must(t, os.Rename(filepath.Join(os.Getenv("CRATE_HOME"), "runs", p.id), moved))
	p.id = moved
	p.refuses(p.apply, "is not a run that is kept in")
	contains(t, p.show(review.ShowOptions{}), "+new")
}

func TestTimes(t *testing.T) {
	p := newProject(t, "main.c", "old")
	past := time.Unix(1e9, 0)
	must(t, os.Chtimes(p.root+"/main.c", past, past))
	stamp := func(path string) time.Time {
		info, err := os.Stat(p.root + "/" + path)
		must(t, err)
		return info.ModTime()
	}
	p.run(replica, p.writing("main.c", "new"))
	must(t, p.apply())
	must(t, p.undo())
	equal(t, stamp("main.c").Equal(past), true)

	// Once something has been built from the new version, the old one must look newer.
	must(t, p.apply())
	p.write("main.o", "built")
	now := time.Now()
	must(t, os.Chtimes(p.root+"/main.o", now, now))
	must(t, p.undo())
	equal(t, stamp("main.c").After(now.Add(-time.Second)), true)
}

func TestRootKeepsOwners(t *testing.T) {
	if os.Geteuid() != 0 {
		return
	}
	p := newProject(t, "dir/a", "old")
	for _, path := range []string{"", "dir", "dir/a"} {
		must(t, os.Chown(p.root+"/"+path, 4242, 4243))
	}
	owned := func(paths ...string) {
		for _, path := range paths {
			var st syscall.Stat_t
			must(t, syscall.Lstat(p.root+"/"+path, &st))
			equal(t, [2]uint32{st.Uid, st.Gid}, [2]uint32{4242, 4243})
		}
	}
	p.run(replica, p.writing("dir/a", "new", "new/b", "", "new/link", "-> b"))
	must(t, p.apply())
	owned("dir/a", "new", "new/b", "new/link")
	p.run(undoable, func(string) { p.remove("dir") })
	must(t, p.undo())
	owned("dir", "dir/a")
}
