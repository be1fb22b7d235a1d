package record

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
)

// A Run is one run's records. It is not pruned between Start or Open and Close.
type Run struct {
	ID string
	// Dir is the run folder that people see: the one named by --out, else State.
	Dir string
	// State is the run's folder under Home, which no confined command can
	// change. It holds the documents that are read back, and whatever is bulky
	// or must be trusted, such as the replica and the copies for undo.
	State string

	trail trail
	out   *os.Root // Dir, where it differs from State
	index *os.File
	lock  *os.File // exclusive while the command runs, shared by readers
}

// Start makes the folder of a new run in the workspace. If out is not empty,
// the six files appear there, in place of an earlier run's.
func Start(workspace, out string) (*Run, error) {
	home, err := Home()
	if err != nil {
		return nil, err
	}
	r := &Run{}
	if err = r.register(home, workspace); err != nil {
		err = fmt.Errorf("cannot keep records in %s: %w; set CRATE_HOME to a folder that you can write", home, cause(err))
	} else if out != "" {
		if err = r.openOut(workspace, out); err != nil {
			err = fmt.Errorf("cannot keep records in %s: %w; give --out another folder", out, cause(err))
		}
	}
	if err != nil {
		if r.State != "" {
			_ = os.RemoveAll(r.State)
		}
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Run) register(home, workspace string) (err error) {
	if r.index, err = state.JoinIndex(WorkspaceDir(home, workspace)); err != nil {
		return err
	}
	for r.State == "" {
		r.ID = state.NewID(time.Now())
		dir := state.Folder(home).Run(r.ID)
		switch err := state.WithParent(dir, func() error { return os.Mkdir(dir, 0o700) }); {
		case err == nil:
			r.Dir, r.State = dir, dir
		case !errors.Is(err, fs.ErrExist):
			return err
		}
	}
	if r.lock, err = os.OpenFile(filepath.Join(r.State, AuditFile), createFlags, 0o600); err != nil {
		return err
	}
	state.Lock(r.lock, state.Exclusive)
	r.trail.files = append(r.trail.files, r.lock)
	return state.Note(r.index, r.ID)
}

const createFlags = os.O_RDWR | os.O_APPEND | os.O_CREATE | os.O_EXCL

// cause drops the operation and path from err, for a message that names its own.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Create makes one of the logs in the run folder.
func (r *Run) Create(name string) (*os.File, error) {
	if r.out != nil {
		return r.out.OpenFile(name, createFlags, 0o600)
	}
	return os.OpenFile(filepath.Join(r.Dir, name), createFlags, 0o600)
}

// Write stores one of the run's documents, whole or not at all, in State and in Dir.
func (r *Run) Write(name string, fill func(io.Writer) error) error {
	if err := document.ReplaceWith(filepath.Join(r.State, name), 0o600, fill); err != nil {
		return fmt.Errorf("cannot write %s in %s: %w", name, r.State, cause(err))
	}
	if r.out == nil {
		return nil
	}
	if err := r.publish(name); err != nil {
		return fmt.Errorf("cannot write %s in %s: %w; it is in %s", name, r.Dir, cause(err), r.State)
	}
	return nil
}

// WriteJSON is Write for v as indented JSON.
func (r *Run) WriteJSON(name string, v any) error {
	return r.Write(name, func(w io.Writer) error { return document.Write(w, v) })
}

// Finish fills in result's Schema, ID and RunDir, audits the end of the run,
// writes result.json and makes this the workspace's latest run.
func (r *Run) Finish(result *Result) error {
	result.Schema, result.ID, result.RunDir = ResultSchema, r.ID, r.Dir
	if result.Denials == nil {
		result.Denials = []Denial{}
	}
	dropped, earlier := r.trail.status()
	r.Audit(RunEnded{
		Status: result.Status, ExitCode: result.ExitCode, Signal: result.Signal, Error: result.Error,
		DurationMS: result.DurationMS, Changes: result.Changes, Dropped: dropped,
	})
	_, last := r.trail.status()
	err := cmp.Or(r.WriteJSON(ResultFile, result), state.Note(r.index, r.ID), earlier, last)
	state.Lock(r.lock, state.Shared)
	return err
}

// SetUnapplied says whether the run holds changes that are not in the
// workspace yet. While it does, it is not pruned.
func (r *Run) SetUnapplied(unapplied bool) error {
	path := filepath.Join(r.State, state.Unapplied)
	if unapplied {
		return document.ReplaceFile(path, 0o600, nil)
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Unapplied reports what SetUnapplied last said.
func (r *Run) Unapplied() bool {
	_, err := os.Lstat(filepath.Join(r.State, state.Unapplied))
	return err == nil
}

// Close lets the run be pruned, and reports an event that could not be written.
func (r *Run) Close() error {
	_, err := r.trail.status()
	r.trail.mu.Lock()
	defer r.trail.mu.Unlock()
	for _, f := range append(r.trail.files, r.lock, r.index) {
		_ = f.Close() // a nil or closed file only gives an error
	}
	if r.out != nil {
		_ = r.out.Close()
	}
	return err
}
