package report

import (
	"hash/maphash"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/patch"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/pkg/record"
)

// sourceStates tells at which checkpoints the source was the same. A checkpoint's own
// tree id would not do: it also changes with files that no test reads, such as a README.
type sourceStates struct {
	rules     *ledger.Rules
	workspace string
	// steps are the checkpoints from the agent's start, and then what has changed since the last.
	steps []*checkpoint.Step
	// sums has, for each of steps, a sum that is equal where the source files are.
	sums []uint64
	// index finds a step by its Seq.
	index map[int64]int
	seed  maphash.Seed
	pages map[string]bool
}

func newSourceStates(d *Day, steps []*checkpoint.Step) *sourceStates {
	s := &sourceStates{
		rules: d.rules, workspace: d.Workspace, steps: steps,
		index: map[int64]int{}, seed: maphash.MakeSeed(), pages: map[string]bool{},
	}
	var sum uint64
	for i, step := range steps {
		for _, c := range step.Changes {
			sum += s.difference(c)
		}
		s.sums, s.index[step.Seq] = append(s.sums, sum), i
	}
	return s
}

// difference is zero unless a source file changed.
func (s *sourceStates) difference(c checkpoint.Change) uint64 {
	hash := func(v checkpoint.Version) uint64 {
		if !v.Source || !isFile(v) {
			return 0
		}
		type file struct {
			path, mode string
			id         checkpoint.ID
		}
		return maphash.Comparable(s.seed, file{c.Path, patch.ModeOf(v.Stat()), v.ID})
	}
	difference := hash(c.After) - hash(c.Before)
	if difference == 0 || !s.rules.IsSource(c.Path) || s.isPage(c.Path) {
		return 0
	}
	return difference
}

// isPage finds a report that was saved in the workspace, which must not make the tests stale.
func (s *sourceStates) isPage(path string) bool {
	is, known := s.pages[path]
	if !known && strings.HasSuffix(path, ".html") {
		is = IsPage(filepath.Join(s.workspace, path))
		s.pages[path] = is
	}
	return is
}

// find gives the place among steps of a checkpoint that the trail names.
func (s *sourceStates) find(c record.Checkpoint) (int, bool) {
	i, ok := s.index[c.Seq]
	return i, ok && c.Tree != "" && s.steps[i].Tree == c.Tree
}

// now is the place of the workspace as it is.
func (s *sourceStates) now() int { return len(s.steps) - 1 }

// holdsAt reports whether a check saw the source as it is at a place.
func (s *sourceStates) holdsAt(c *Check, place int) bool {
	i, ok := s.find(c.call.After)
	return ok && !c.Elsewhere && s.sums[i] == s.sums[place] && s.editedDuring(c, i) == ""
}

// editedDuring names a source file that may have changed between a check and the end of its call, which is at place end.
func (s *sourceStates) editedDuring(c *Check, end int) string {
	begin := end
	if c.call.TreeBefore == "" && c.call.After.Step != 0 {
		begin = max(end-1, 0)
	}
	for begin > 0 && c.call.TreeBefore != "" && s.steps[begin].Tree != c.call.TreeBefore {
		begin--
	}
	var edits []checkpoint.Edit
	for _, change := range s.changed(begin, end) {
		edits = append(edits, checkpoint.Edit{Path: change.Path, Created: !change.Before.Exists})
	}
	if edits == nil {
		return ""
	}
	return c.site.EditedBy(edits)
}

// changed lists the source files that differ between two places.
func (s *sourceStates) changed(from, to int) []checkpoint.Change {
	return slices.DeleteFunc(checkpoint.Combine(s.steps[from+1:to+1]), func(c checkpoint.Change) bool { return s.difference(c) == 0 })
}

// changedSince names the source files that are no longer as a check saw them.
func (s *sourceStates) changedSince(c *Check) (paths []string) {
	i, ok := s.find(c.call.After)
	if !ok {
		return nil
	}
	for _, change := range s.changed(i, s.now()) {
		paths = append(paths, change.Path)
	}
	if during := s.editedDuring(c, i); during != "" && !slices.Contains(paths, during) {
		paths = append(paths, during)
	}
	return paths
}
