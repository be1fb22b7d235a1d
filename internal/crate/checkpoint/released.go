package checkpoint

import (
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/snapshot"
)

// Earlier versions kept no content. Their receipts name a listing of git's ids
// in this folder of the workspace's, and hold the files that differ from it.
const (
	releasedDir    = "trees"
	releasedSuffix = ".v1"
)

// A File is the state of a file or link in an earlier version's receipt. With no Mode, it is gone.
type File struct {
	Path string `json:"path"`
	// ID is git's for the content. If it is empty, any write counts as a change.
	ID string `json:"id,omitempty"`
	// Mode is git's: 0o100644, 0o100755 or 0o120000.
	Mode uint32 `json:"mode,omitempty"`
	Size int64  `json:"size,omitempty"`
	// Ctime and Inode tell that the file was not written since.
	Ctime int64  `json:"ctime,omitempty"`
	Inode uint64 `json:"inode,omitempty"`
}

// releasedFiles reads a listing: for each file its size, ctime, inode, mode and
// two lengths, and then the id and the path.
func releasedFiles(p Place, r *Receipt) (map[string]File, error) {
	if !strings.HasSuffix(r.Listing, releasedSuffix) || filepath.Base(r.Listing) != r.Listing {
		return nil, fmt.Errorf("no listing is called %q: %w", r.Listing, fs.ErrNotExist)
	}
	data, err := os.ReadFile(filepath.Join(state.Folder(p.Home).Workspace(p.Workspace), releasedDir, r.Listing))
	files := map[string]File{}
	for in := (fields{rest: data}); len(in.rest) > 0; {
		if b := in.bytes(32); !in.short {
			f := File{Size: int64(le.Uint64(b)), Ctime: int64(le.Uint64(b[8:])), Inode: le.Uint64(b[16:]), Mode: uint32(le.Uint16(b[24:]))}
			f.ID = string(in.bytes(int64(le.Uint16(b[26:]))))
			f.Path = string(in.bytes(int64(le.Uint32(b[28:]))))
			files[f.Path] = f
		}
	}
	for _, f := range r.Files {
		files[f.Path] = f
	}
	maps.DeleteFunc(files, func(_ string, f File) bool { return f.Mode == 0 })
	return files, err
}

func (c *Checker) changedSinceReleased(r *Receipt) (paths []string, err error) {
	files, err := releasedFiles(c.place, r)
	if err != nil {
		return nil, err
	}
	now, err := snapshot.Take(c.place.Workspace, snapshot.Options{SkipIgnored: true})
	if err != nil {
		return nil, err
	}
	root, err := tree.Open(c.place.Workspace)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	judge := cover.New(c.place.Workspace, (*git.Repo)(c.place.Git))
	defer judge.Close()
	for e := range now.All() {
		if _, known := files[e.Path]; !known && isFile(e.Stat) && isSource(judge, e.Path) {
			paths = append(paths, e.Path)
		}
	}
	for path, f := range files {
		if !f.matches(root, now.Lookup(path), r.Format) {
			paths = append(paths, path)
		}
	}
	slices.SortFunc(paths, ComparePaths)
	return paths, nil
}

// matches reports whether the file is as recorded. st does not exist in an ignored folder.
func (f File) matches(root tree.Dir, st snapshot.Stat, format git.Format) bool {
	if !st.Exists {
		raw, err := root.Stat(f.Path)
		if err != nil {
			return false
		}
		st = snapshot.StatOf(&raw)
	}
	switch {
	case !isFile(st) || gitMode(st.Mode) != f.Mode || st.Size != f.Size:
		return false
	case st.Ctime == f.Ctime && st.Inode == f.Inode:
		return true
	case st.Mode&fs.ModeSymlink != 0:
		target, _ := root.Readlink(f.Path)
		return format.ID("blob", []byte(target)) == f.ID
	}
	file, err := root.File(f.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := format.Hash("blob", f.Size)
	_, err = io.CopyN(sum, file, f.Size)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == f.ID
}
