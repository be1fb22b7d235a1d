package review

import (
	"errors"
	"fmt"
	"path/filepath"

	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// Restore brings back the changes to protected files that the run undid, for
// when they were a person's own. It lists them and asks first, unless yes is set.
func (r *Review) Restore(yes bool) error {
	if err := r.checkKeptHere(); err != nil {
		return err
	}
	paths, err := r.absolutePaths()
	if err != nil {
		return err
	}
	kept, err := protect.ListKept(r.run, paths)
	if errors.Is(err, protect.ErrNothingKept) {
		return refuse("%v%s", err, r.earlier("restore", protect.HasKept))
	} else if err != nil {
		return refuse("%v", err)
	}
	if len(kept) == 0 {
		r.say("run %s has nothing left to restore", r.run.ID)
		return nil
	}
	var restored record.Restored
	for _, k := range kept {
		line := fmt.Sprintf("  %-8s  %s", toApply[snapshot.Kind(k.Change)], k.Path)
		if k.Copy != "" {
			line += " (from " + k.Copy + ")"
		}
		fmt.Fprintln(r.Out, text.Printable(line))
		restored.Paths = append(restored.Paths, k.Path)
	}
	if !yes {
		if err := r.confirm("Programs act on these files unasked. Have you read them, and want them back?"); err != nil {
			return err
		}
		// The files may have changed while the person was reading.
		if kept, err = protect.ListKept(r.run, paths); err != nil {
			return refuse("%v", err)
		}
	}
	if err := protect.BringBack(kept); err != nil {
		return err
	}
	r.run.Audit(restored)
	r.say("restored %s", text.Count(len(kept), "protected file"))
	return nil
}

// absolutePaths reads the PATH arguments. A protected file may lie outside the
// workspace, in a linked work tree's git folder.
func (r *Review) absolutePaths() ([]string, error) {
	started, err := r.run.Started()
	if err != nil {
		return nil, err
	}
	base := baseOf(started.Workspace)
	var paths []string
	for _, arg := range r.args {
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(base, arg)
		}
		paths = append(paths, filepath.Clean(arg))
	}
	return paths, nil
}
