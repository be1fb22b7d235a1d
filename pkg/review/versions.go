package review

import (
	"io/fs"
	"sync"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/patch"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// versions finds the content that a run's changed files had before and after it:
// in the run's own copies, in checkpoints, in the tree if a file is untouched since, or in git.
type versions struct {
	before, after, tree tree.Dir // -1 where there is none
	secrets             *secretfile.Judge
	index               func() *git.Index
	repo                func() *git.Objects
	opened              *git.Objects
	// saved has what the checkpoints around the run hold of its changes.
	saved    map[string]checkpoint.Change
	timeline *checkpoint.Timeline
}

func (r *Review) versions(set *changeset.Set, root string) *versions {
	v := &versions{before: -1, after: -1}
	v.tree, _ = tree.Open(root)
	if set != nil {
		v.before, _ = tree.Open(set.BeforeRoot())
		v.after, _ = tree.Open(set.AfterRoot())
	}
	if place, err := placeOf(r.run); err == nil && set == nil {
		v.findSaved(place, r.run)
	}
	p, err := r.run.Plan()
	if err != nil {
		p = &plan.Plan{}
	}
	v.secrets = secretfile.New(root, p.Git)
	v.index = sync.OnceValue(func() *git.Index {
		index, _ := (*git.Repo)(p.Git).Index()
		return index
	})
	v.repo = sync.OnceValue(func() *git.Objects {
		v.opened, _ = (*git.Repo)(p.Git).Objects(append(p.Filesystem.Write, root)...)
		return v.opened
	})
	return v
}

func (v *versions) findSaved(place checkpoint.Place, run *record.Run) {
	t, err := checkpoint.ReadTimeline(place)
	if err != nil {
		return // the other sources remain
	}
	v.timeline, v.saved = t, map[string]checkpoint.Change{}
	for _, c := range checkpoint.Combine(stepsOf(t, run)) {
		v.saved[c.Path] = c
	}
}

func (v *versions) close() {
	if v.timeline != nil {
		v.timeline.Close()
	}
	for _, dir := range []tree.Dir{v.before, v.after, v.tree} {
		dir.Close()
	}
	if v.opened != nil {
		v.opened.Close()
	}
}

// read gives a file's content or a link's target. store is v.before or v.after.
func (v *versions) read(store tree.Dir, path string, version snapshot.Stat) (content string, known bool) {
	content, known = readEntry(store, path, version)
	if known {
		return content, true
	}
	for _, saved := range []checkpoint.Version{v.saved[path].After, v.saved[path].Before} {
		if saved.Source && saved.Mtime == version.Mtime && saved.Size == version.Size && !v.ambiguous(path) {
			content, err := v.timeline.Content(saved)
			return content, err == nil
		}
	}
	if st, err := v.tree.Stat(path); err == nil && snapshot.StatOf(&st) == version {
		return readEntry(v.tree, path, version)
	}
	// The index knows which blob a file held when it had that very stamp. Some
	// builds of git keep whole seconds only.
	e, ok := v.index().Lookup(path)
	sameTime := func(git, ours int64) bool { return git == ours || git == ours-ours%1e9 }
	if !ok || e.IntentToAdd || !sameTime(e.Mtime, version.Mtime) || !sameTime(e.Ctime, version.Ctime) || v.repo() == nil {
		return "", false
	}
	// A filter, or git's line-end conversion, makes the blob differ from the file.
	_, data, err := v.repo().Read(e.ID, patch.MaxFile)
	return string(data), err == nil && int64(len(data)) == version.Size
}

// ambiguous reports whether size and time fail to tell a file's two saved versions apart.
func (v *versions) ambiguous(path string) bool {
	c := v.saved[path]
	return c.Before.Mtime == c.After.Mtime && c.Before.Size == c.After.Size && c.Before.ID != c.After.ID
}

func readEntry(dir tree.Dir, path string, version snapshot.Stat) (string, bool) {
	if version.Mode.Type() == fs.ModeSymlink {
		target, err := dir.Readlink(path)
		return target, err == nil
	}
	data, err := dir.ReadFile(path, patch.MaxFile)
	return string(data), err == nil
}
