package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// ErrNoRun means that Open found no such run.
var ErrNoRun = errors.New("no run")

// Open finds a run that is over: by its id, whole or short, by its folder or, if ref is empty,
// as the workspace's latest. If crate-exec was killed, the run has no result.
func Open(ref, workspace string) (*Run, error) {
	r, err := find(ref, workspace)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(r.State, AuditFile)
	if r.lock, err = state.Open(path, os.O_RDWR|os.O_APPEND); err == nil {
		r.trail.files = append(r.trail.files, r.lock)
	} else if r.lock, err = state.Open(path, os.O_RDONLY); err != nil {
		return nil, fmt.Errorf("run %s: %w", r.ID, err)
	}
	if r.Running() {
		_ = r.Close()
		return nil, fmt.Errorf("run %s is still going; wait for it to end", r.ID)
	}
	state.Lock(r.lock, state.Shared)
	if _, err := os.Lstat(path); err != nil { // pruned while we waited
		_ = r.Close()
		return nil, noSuchRun(r.ID)
	}
	if r.Dir != r.State {
		r.reopenOut()
	}
	return r, nil
}

// reopenOut carries on the trail in the --out folder, if that is still this run's.
func (r *Run) reopenOut() {
	if id, _, err := readOpening(r.Dir); err != nil || id != r.ID {
		return
	}
	if f, err := state.Open(filepath.Join(r.Dir, AuditFile), os.O_WRONLY|os.O_APPEND); err == nil {
		r.trail.files = append(r.trail.files, f)
	}
}

func find(ref, workspace string) (*Run, error) {
	home, homeErr := Home()
	if ref == "" {
		if homeErr != nil {
			return nil, homeErr
		}
		for r := range Recent(home, workspace) {
			if !r.Running() {
				return r, nil
			}
		}
		return nil, fmt.Errorf("%w has ended in %s yet; name a run id or folder", ErrNoRun, workspace)
	}
	if r := stored(home, ref); r != nil {
		return r, nil
	}
	if _, err := os.Lstat(ref); err != nil {
		id, err := state.Folder(home).Resolve(ref)
		if r := stored(home, id); r != nil || err != nil {
			return r, err
		}
	}
	dir, err := filepath.Abs(ref)
	if err != nil {
		return nil, err
	}
	id, _, err := readOpening(dir)
	if tree.Absent(err) {
		return nil, noSuchRun(ref)
	} else if err != nil {
		return nil, err
	}
	if _, ok := state.ParseID(id); !ok {
		return nil, fmt.Errorf("%s names no run id; crate log lists them", filepath.Join(dir, AuditFile))
	}
	if r := stored(home, id); r != nil && sameFile(r.Dir, dir) {
		return r, nil
	}
	return &Run{ID: id, Dir: dir, State: dir}, nil // copied or moved: it stands alone
}

func noSuchRun(ref string) error {
	return fmt.Errorf("%w has the id or folder %s; crate log lists them", ErrNoRun, ref)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// stored gives the run with this id under home, or nil.
func stored(home, id string) *Run {
	if _, ok := state.ParseID(id); !ok || home == "" {
		return nil
	}
	dir := state.Folder(home).Run(id)
	if _, err := os.Lstat(dir); err != nil {
		return nil
	}
	r := &Run{ID: id, Dir: dir, State: dir}
	if out, err := os.Readlink(filepath.Join(dir, state.OutLink)); err == nil {
		r.Dir = out
	}
	return r
}

// Recent yields the workspace's runs, the latest to start or end first, at a
// cost that depends only on how many are taken. They are for reading: they
// need no Close, and one may be pruned at any time.
func Recent(home, workspace string) iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		for id := range state.Newest(WorkspaceDir(home, workspace)) {
			if r := stored(home, id); r != nil && !yield(r) {
				return
			}
		}
	}
}

// All is Recent for every workspace, in the order in which the runs started.
func All(home string) iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		entries, _ := os.ReadDir(state.Folder(home).Runs())
		for _, v := range slices.Backward(entries) {
			if r := stored(home, v.Name()); r != nil && !yield(r) {
				return
			}
		}
	}
}

// Running reports whether the run's crate-exec is still at work.
func (r *Run) Running() bool { return running(r.State) }

func running(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, ResultFile)); err == nil {
		return false
	}
	f, err := state.Open(filepath.Join(dir, AuditFile), os.O_RDONLY)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(state.TryLock(f, state.Shared), state.ErrLocked)
}

// Result reads result.json. The error wraps fs.ErrNotExist if the run is
// still going or its crate-exec was killed.
func (r *Run) Result() (*Result, error) {
	result := &Result{}
	if err := r.read(ResultFile, ResultSchema, result, &result.Schema); err != nil {
		return nil, err
	}
	return result, nil
}

// Plan reads plan.json.
func (r *Run) Plan() (*plan.Plan, error) {
	p := &plan.Plan{}
	if err := r.read(PlanFile, plan.Schema, p, &p.Schema); err != nil {
		return nil, err
	}
	return p, nil
}

// read ignores unknown keys: a later release may add some within one version.
func (r *Run) read(name, want string, doc any, schema *string) error {
	f, err := state.Open(filepath.Join(r.State, name), os.O_RDONLY)
	if err != nil {
		return fmt.Errorf("run %s has no %s: %w", r.ID, name, cause(err))
	}
	defer f.Close()
	err = json.NewDecoder(io.LimitReader(f, maxLine)).Decode(doc)
	if err == nil || *schema != "" && *schema != want {
		err = document.CheckSchema(*schema, want)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name(), err)
	}
	return nil
}
