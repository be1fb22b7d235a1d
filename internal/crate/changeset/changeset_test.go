package changeset_test

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/record"
)

var must = testtree.Must

// A fixture is a workspace in which an undoable run has ended.
type fixture struct {
	t             *testing.T
	root          string
	run           *record.Run
	before, after testtree.State
}

// ran makes a workspace with setup, and records what command does to it.
func ran(t *testing.T, setup, command func(root string)) *fixture {
	t.Setenv("CRATE_HOME", testtree.Dir(t))
	f := &fixture{t: t, root: testtree.Dir(t)}
	setup(f.root)
	f.before = testtree.Describe(t, f.root)
	var err error
	f.run, err = record.Start(f.root, "")
	must(t, err)
	t.Cleanup(func() { _ = f.run.Close() })
	backup, err := changeset.NewBackup(f.run, f.root, nil, nil, nil)
	must(t, err)
	command(f.root)
	f.after = testtree.Describe(t, f.root)
	_, err = backup.Seal(nil)
	must(t, err)
	return f
}

func writing(t *testing.T, pairs ...string) func(string) {
	return func(root string) { testtree.Write(t, root, pairs...) }
}

func (f *fixture) plan(direction changeset.Direction) *changeset.Move {
	set, err := changeset.Open(f.run)
	must(f.t, err)
	m, err := set.Plan(direction, func(string) bool { return true })
	must(f.t, err)
	return m
}

func (f *fixture) move(direction changeset.Direction) []changeset.Conflict {
	m := f.plan(direction)
	defer m.Close()
	must(f.t, m.Do(nil))
	return m.Conflicts
}

func TestEveryKindOfEntryMovesToEveryOther(t *testing.T) {
	_ = testtree.Ordinary(t) // and as root too
	kinds := map[string]func(path string){
		"nothing": func(string) {},
		"file":    func(path string) { testtree.Write(t, "", path, "one") },
		"other":   func(path string) { testtree.Write(t, "", path, "another") },
		"link":    func(path string) { testtree.Write(t, "", path, "-> /") },
		"folder":  func(path string) { testtree.Write(t, path, "in/file", "two") },
		"unreadable": func(path string) {
			testtree.Write(t, "", path, "three")
			must(t, os.Chmod(path, 0o200))
		},
		"read-only": func(path string) {
			testtree.Write(t, path, "in/file", "four")
			must(t, os.Chmod(path+"/in", 0o500))
			must(t, os.Chmod(path, 0o555))
		},
	}
	forEachPair := func(do func(name, from, to string)) {
		for from := range kinds {
			for to := range kinds {
				if from != "unreadable" { // no backup can hold it
					do(from+" to "+to, from, to)
				}
			}
		}
	}
	f := ran(t, func(root string) {
		forEachPair(func(name, from, _ string) { kinds[from](filepath.Join(root, name)) })
	}, func(root string) {
		forEachPair(func(name, _, to string) {
			testtree.Remove(filepath.Join(root, name))
			kinds[to](filepath.Join(root, name))
		})
	})
	for range 2 {
		f.move(changeset.Undo)
		f.before.Check(t, f.root, "after undo")
		f.move(changeset.Apply)
		f.after.Check(t, f.root, "after apply")
	}
}

func TestLaterWorkStays(t *testing.T) {
	f := ran(t, writing(t, "edited", "old", "plain", "old"), writing(t, "edited", "run", "plain", "run", "made/by run", "run"))
	testtree.Write(t, f.root, "edited", "later", "made/by hand", "later")
	want := []changeset.Conflict{{Path: "edited", Why: "has been changed since"}}
	if got := f.move(changeset.Undo); !reflect.DeepEqual(got, want) {
		t.Errorf("conflicts: %v", got)
	}
	for path, want := range map[string]string{"edited": "later", "made/by hand": "later", "plain": "old", "made/by run": ""} {
		if got := testtree.Read(f.root, path); got != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
}

func TestAChangeAfterThePlanStopsTheMove(t *testing.T) {
	for name, meanwhile := range map[string]func(root string){
		"an edit": writing(t, "sub/file", "later work"),
		"a swap": func(root string) {
			must(t, os.Rename(root+"/sub", root+"/moved"))
			testtree.Write(t, root, "sub", "-> moved")
		},
	} {
		f := ran(t, writing(t, "first", "old", "sub/file", "old"), writing(t, "first", "run", "sub/file", "run"))
		m := f.plan(changeset.Undo)
		meanwhile(f.root)
		want := testtree.Describe(t, f.root)
		if m.Do(nil) == nil {
			t.Errorf("%s went unnoticed", name)
		}
		m.Close()
		want.Check(t, f.root, "after "+name)
	}
}

func TestAFolderThatTheCommandLockedIsUndone(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	f := ran(t, writing(t, "a/b/file", "old"), func(root string) {
		testtree.Write(t, root, "a/b/file", "changed")
		must(t, os.Chmod(root+"/a/b", 0))
		must(t, os.Chmod(root+"/a", 0))
	})
	f.after.Check(t, f.root, "after the run")
	f.move(changeset.Undo)
	f.before.Check(t, f.root, "after undo")
	f.move(changeset.Apply)
	f.after.Check(t, f.root, "after apply")
}
