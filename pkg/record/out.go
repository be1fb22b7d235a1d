package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/snapshot"
)

// openOut makes out the run folder. The command may be able to write there,
// so the folder is held open: swapping it for a symlink redirects nothing.
func (r *Run) openOut(workspace, out string) (err error) {
	if r.Dir, err = filepath.Abs(out); err != nil {
		return err
	}
	if r.out, err = makeRoot(workspace, r.Dir); err != nil {
		return err
	}
	if running(r.Dir) {
		return errors.New("another run is using it")
	}
	names := []string{ResultFile, PlanFile, StdoutFile, StderrFile, DiffFile, AuditFile}
	for _, name := range names {
		if !r.mayReplace(name) {
			return fmt.Errorf("its %s is not from an earlier run, and would be overwritten", name)
		}
	}
	for _, name := range names {
		if err := r.out.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	audit, err := r.Create(AuditFile)
	if err != nil {
		return err
	}
	_ = state.TryLock(audit, state.Exclusive)
	r.trail.files = append(r.trail.files, audit)
	return os.Symlink(r.Dir, filepath.Join(r.State, state.OutLink))
}

// mayReplace reports whether a file in the --out folder holds nothing of a person's.
func (r *Run) mayReplace(name string) bool {
	if info, err := r.out.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return true
	}
	schema, isDocument := map[string]string{ResultFile: ResultSchema, PlanFile: plan.Schema, DiffFile: snapshot.DiffSchema}[name]
	if !isDocument {
		// A log has no mark of its own, but comes with an audit trail.
		_, _, err := readOpening(r.Dir)
		return err == nil
	}
	f, err := state.Open(filepath.Join(r.Dir, name), os.O_RDONLY)
	if err != nil {
		return false
	}
	defer f.Close()
	opening, _ := io.ReadAll(io.LimitReader(f, 64)) // the schema comes first
	return bytes.Contains(opening, []byte(`"`+schema+`"`))
}

// makeRoot makes and opens dir. An earlier command may have left a symlink in
// the workspace, so none is followed out of it.
func makeRoot(workspace, dir string) (*os.Root, error) {
	var top string // the workspace, however dir spells it
	for above := dir; above != "/"; above = filepath.Dir(above) {
		if sameFile(above, workspace) {
			top = above
		}
	}
	if top == "" {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		return os.OpenRoot(dir)
	}
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	rel, err := filepath.Rel(top, dir)
	if err != nil {
		return nil, err
	}
	if err := root.MkdirAll(rel, 0o700); err != nil {
		return nil, err
	}
	return root.OpenRoot(rel)
}

// publish copies a document from State to the --out folder.
func (r *Run) publish(name string) error {
	from, err := os.Open(filepath.Join(r.State, name))
	if err != nil {
		return err
	}
	defer from.Close()
	temp := ".tmp-" + r.ID
	to, err := r.out.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	if err = errors.Join(err, to.Close()); err == nil {
		err = r.out.Rename(temp, name)
	}
	if err != nil {
		_ = r.out.Remove(temp)
	}
	return err
}
