package cache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// maxRecord is the most that is read of a tool's record.
const maxRecord = 64 << 20

// Records are the files in which tools note the path of their cache, such as
// pnpm's node_modules/.modules.yaml. Where the workspace's cache can't be shown
// at the host's path, they name the workspace's for the length of a run.
type Records struct {
	root  string
	files []recordFile
}

type recordFile struct {
	path, host, own string
	// lent is the content that the command was given.
	lent []byte
}

// Lend readies the records beneath root for a command. noView says why there is no mount view, or "".
func Lend(p *plan.Plan, root string, noView func() string) *Records {
	r := &Records{root: root}
	if p.Cache == nil || !paths.WithinAny(p.Workspace, p.Filesystem.Write) {
		return r
	}
	for _, cover := range p.Cache.Covers {
		for _, path := range cover.Records {
			file := recordFile{path: path, host: cover.Host, own: filepath.Join(p.Cache.Dir, cover.Own)}
			if cover.Mount && noView() == "" {
				file.lent = r.rewrite(path, file.own, file.host, nil) // a killed run may have left it so
			} else {
				file.lent = r.rewrite(path, file.host, file.own, nil)
			}
			r.files = append(r.files, file)
		}
	}
	return r
}

// ReturnChanged gives the host's path to the records that the command wrote.
// Call it before the last snapshot, so that what is recorded is what stays.
func (r *Records) ReturnChanged() {
	for _, file := range r.files {
		r.rewrite(file.path, file.own, file.host, file.lent)
	}
}

// Return does the same for the rest. Call it after the last snapshot, in which they are unchanged.
func (r *Records) Return() {
	for _, file := range r.files {
		r.rewrite(file.path, file.own, file.host, nil)
	}
}

// rewrite replaces one folder's path with another's in a file, unless its content
// is except, and returns the content. After a failure the tool says what to do.
func (r *Records) rewrite(path, from, to string, except []byte) []byte {
	root, err := tree.OpenRoot(r.root)
	if err != nil {
		return nil
	}
	defer root.Close()
	before, err := root.ReadFile(path, maxRecord)
	after := bytes.ReplaceAll(before, []byte(from+"/"), []byte(to+"/"))
	if err != nil || bytes.Equal(before, after) || bytes.Equal(before, except) {
		return before
	}
	_ = root.Replace(path, ".crate-"+strconv.Itoa(os.Getpid()), func(in tree.Dir, temp string) error {
		fd, err := in.Create(temp, 0o644)
		if err != nil {
			return err
		}
		f := os.NewFile(uintptr(fd), temp)
		_, err = f.Write(after)
		return errors.Join(err, f.Close())
	})
	return after
}
