package review_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/crate/internal/crate/track"
	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/review"
)

func (p *project) stat(path string) fs.FileInfo {
	info, err := os.Lstat(filepath.Join(p.root, path))
	must(p.t, err)
	return info
}

func TestUndoAfterAChmodOfTheWorkspaceItself(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	for _, mode := range []fs.FileMode{0o777, 0o555, 0o644, 0o300, 0} {
		p := newProject(t, "src/a", "only copy", "-r", "")
		must(t, os.Chmod(p.root, 0o750))
		before := p.state()
		p.run(undoable, func(root string) {
			p.remove("src")
			p.remove("-r")
			must(t, os.Chmod(root, mode))
		})
		p.show(review.ShowOptions{})
		must(t, p.undo())
		equal(t, p.stat(".").Mode().Perm(), 0o750)
		before.Check(t, p.root, "after undo of "+mode.String())
	}
}

func TestApplyBringsWhatIsInAShutFolder(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	for _, mode := range []fs.FileMode{0o300, 0o644, 0} {
		p := newProject(t, "old/a", "one", "old/b", "two")
		before := p.state()
		var want testtree.State
		p.run(replica, func(root string) {
			testtree.Write(t, root, "old/a", "edited", "new/deep/c", "three")
			must(t, os.Remove(root+"/old/b"))
			for _, dir := range []string{"old", "new/deep", "new"} {
				must(t, os.Chmod(filepath.Join(root, dir), mode))
			}
			want = testtree.Describe(t, root)
			must(t, os.Chmod(root, mode))
		})
		must(t, p.apply())
		want.Check(t, p.root, "after apply of "+mode.String())
		must(t, p.undo())
		before.Check(t, p.root, "after undo")
	}
}

func TestApplyRefusesAWorkspaceThatBecameALink(t *testing.T) {
	p := newProject(t)
	p.run(replica, p.writing("new", "text"))
	elsewhere := testtree.Dir(t)
	p.remove("")
	must(t, os.Symlink(elsewhere, p.root))
	err := p.apply()
	equal(t, testtree.Read(elsewhere, "new"), "")
	contains(t, err.Error(), "symbolic link")
}

// foreignProject gives an ordinary user a project that root has filled. Under
// root it runs the test as that user, and returns nil.
func foreignProject(t *testing.T, fill func(root string)) *project {
	const variable = "FOREIGN_PROJECT"
	if root := os.Getenv(variable); root != "" {
		p := newProject(t)
		p.root = root
		return p
	}
	if os.Geteuid() != 0 {
		t.Skip("only root can make another user's files")
	}
	root, err := os.MkdirTemp("/tmp", "project")
	must(t, err)
	t.Cleanup(func() { testtree.Remove(root) })
	root, err = filepath.EvalSymlinks(root)
	must(t, err)
	must(t, os.Chmod(root, 0o777))
	fill(root)
	t.Setenv(variable, root)
	testtree.Ordinary(t)
	return nil
}

func TestApplyChangesNothingIfAFolderIsSomeoneElses(t *testing.T) {
	p := foreignProject(t, func(root string) { testtree.Write(t, root, "theirs/b", "") })
	if p == nil {
		return
	}
	before := p.state()
	p.run(replica, p.writing("a", "new", "theirs/b", "edited"))
	contains(t, p.apply().Error(), "theirs/b", "permission denied", "nothing was changed")
	before.Check(t, p.root, "after the failure")
	must(t, p.apply("a"))
}

func TestAFileUndoneAloneIsNewerThanWhatTheRunBuiltFromIt(t *testing.T) {
	p := newProject(t, "main.c", "old")
	must(t, os.Chtimes(p.root+"/main.c", time.Unix(1e9, 0), time.Unix(1e9, 0)))
	p.run(undoable, p.writing("main.c", "new", "main.o", "built"))
	later()
	must(t, p.undo("main.c"))
	equal(t, p.stat("main.c").ModTime().After(p.stat("main.o").ModTime()), true)
}

func TestShowKeepsBackASecretThatIsNoLongerInTheWorkspace(t *testing.T) {
	const label = "PRIVATE" + " KEY-----\n"
	body := strings.Repeat("Y2FuYXJ5", 8)
	key := "-----BEGIN " + label + body + "\n-----END " + label
	for name, command := range map[string]func(*project){
		"deleted": func(p *project) { p.remove("server.key") },
		"emptied": func(p *project) { p.write("server.key", "") },
		"undone":  func(p *project) { p.write("other.key", key) },
	} {
		p := newProject(t, "server.key", key)
		p.run(undoable, func(string) { command(p) })
		if name == "undone" {
			must(t, p.undo())
		}
		if strings.Contains(p.show(review.ShowOptions{}), body) {
			t.Errorf("%s: the patch holds the key", name)
		}
		contains(t, p.said.String(), "they hold secrets")
	}
}

func TestThePrintedFetchGetsEveryCommitLeftBehind(t *testing.T) {
	p := repository(t)
	p.run(replica, func(root string) {
		for _, command := range []string{"stash -q", "switch -qc side", "commit --allow-empty -qm on-side", "switch -q --detach main", "commit --allow-empty -qm detached"} {
			testtree.Git(t, root, strings.Fields(command)...)
		}
	})
	must(t, p.apply())
	_, command, _ := strings.Cut(p.said.String(), "to get them: ")
	command, _, _ = strings.Cut(command, "\n")
	fetch := exec.Command("sh", "-c", command)
	fetch.Env = []string{"PATH=" + os.Getenv("PATH")}
	must(t, fetch.Run())
	contains(t, p.git("log --all --format=%s"), "on-side", "detached", "WIP on main")
}

func TestAnOlderCommitIsNotLeftBehind(t *testing.T) {
	p := repository(t)
	p.run(replica, func(root string) { testtree.Git(t, root, "reset", "-q", "--hard", "HEAD~") })
	must(t, p.apply())
	equal(t, strings.Contains(p.said.String(), "commits"), false)
	equal(t, p.unapplied(), false)
}

func TestUndoKeepsSetuidOnlyWithTheOwner(t *testing.T) {
	const setuid = fs.ModeSetuid | 0o755
	p := foreignProject(t, func(root string) {
		testtree.Write(t, root, "theirs", "program")
		must(t, os.Chmod(root+"/theirs", setuid))
	})
	if p == nil {
		return
	}
	p.write("ours", "program")
	must(t, os.Chmod(p.root+"/ours", setuid))
	p.run(undoable, func(string) { p.remove("theirs"); p.remove("ours") })
	must(t, p.undo())
	equal(t, p.stat("ours").Mode(), setuid)
	equal(t, p.stat("theirs").Mode(), 0o755)
}

func TestOfTwoRunsAppliedAtOnceOneWinsWhole(t *testing.T) {
	p := newProject(t)
	var runs [2]*project
	for i, content := range []string{"one", "two"} {
		runs[i] = &project{t: t, root: p.root}
		runs[i].run(replica, func(root string) {
			for n := range 100 {
				testtree.Write(t, root, fmt.Sprint("file", n), content)
			}
		})
	}
	var asked, ended sync.WaitGroup
	var errs [2]error
	asked.Add(len(runs))
	for i, run := range runs {
		run.console.In = together{&asked}
		ended.Go(func() { errs[i] = run.do(nil, func(r *review.Review) error { return r.Apply(review.MoveOptions{}) }) })
	}
	ended.Wait()
	winner := slices.Index(errs[:], nil)
	equal(t, winner >= 0 && errs[1-winner] != nil, true)
	contains(t, errs[1-winner].Error(), "nothing was changed")
	testtree.Describe(t, runs[winner].replica).Check(t, p.root, "after both")
}

// together says yes once everyone has been asked.
type together struct{ asked *sync.WaitGroup }

func (a together) Read(b []byte) (int, error) {
	a.asked.Done()
	a.asked.Wait()
	return copy(b, "y\n"), nil
}

func TestAWorkspaceNamedThroughALink(t *testing.T) {
	for _, how := range []how{replica, undoable} {
		p := newProject(t, "a", "old")
		link := testtree.Dir(t) + "/link"
		must(t, os.Symlink(p.root, link))
		run, err := record.Start(link, "")
		must(t, err)
		mode := plan.Direct
		if how == replica {
			mode = plan.Replica
		}
		tracker, err := track.Begin(run, &plan.Plan{Workspace: link, Mode: mode}, track.Options{Undoable: how == undoable})
		must(t, err)
		run.Audit(record.RunStarted{Workspace: link, Mode: mode})
		testtree.Write(t, tracker.Root, "a", "new")
		_, err = tracker.Finish(track.Ended{})
		must(t, cmp.Or(err, run.Finish(&record.Result{}), run.Close()))
		p.id = run.ID
		must(t, p.apply())
		equal(t, p.read("a"), "new")
		must(t, p.undo())
		equal(t, p.read("a"), "old")
	}
}

func TestALinkInAReadOnlyFolderNamesTheWorkspaceAfterApply(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	p := newProject(t, "a", "")
	p.run(replica, func(root string) {
		testtree.Write(t, root, "out/link", "-> "+root+"/a")
		must(t, os.Chmod(root+"/out", 0o555))
	})
	must(t, p.apply())
	equal(t, p.state()["out/link"], "-> "+p.root+"/a")
	equal(t, p.stat("out").Mode().Perm(), 0o555)
}
