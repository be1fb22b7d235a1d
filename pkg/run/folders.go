package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// makeFolders makes the missing folders that the plan lets the command write.
// It comes after the first snapshot, so that one which is filled counts as created.
func (j *job) makeFolders() error {
	for _, dir := range j.plan.Filesystem.Create {
		if err := os.Mkdir(j.rooted(dir), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("cannot make a folder that the plan lets the command write: %w", err)
		}
	}
	return nil
}

// tidyFolders removes those that the command left empty.
func (j *job) tidyFolders() {
	for _, dir := range j.plan.Filesystem.Create {
		_ = syscall.Rmdir(j.rooted(dir))
	}
}
