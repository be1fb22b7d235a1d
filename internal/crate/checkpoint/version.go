package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"strings"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/pkg/snapshot"
)

// An ID is the SHA-256 of a file's content, or of a link's target.
type ID [sha256.Size]byte

// A Version is the state of one file, link or folder. The zero Version means that there is none.
type Version struct {
	Mode   fs.FileMode
	Exists bool
	// Source says that git tracks it or would list it as untracked.
	Source bool
	// Gap says why the content is not kept. Such a file's ID changes with every write.
	Gap cover.Gap
	// wasSource stays set when an ignore file comes to name the entry.
	wasSource   bool
	Size, Mtime int64
	ID          ID
	stored      location
}

// Kept reports whether the store has the content: for a folder, its entries.
func (v Version) Kept() bool { return v.Exists && v.Gap == cover.None }

// Same reports whether two versions have the same mode and content.
func (v Version) Same(w Version) bool {
	return v.Exists == w.Exists && v.Mode == w.Mode && v.ID == w.ID
}

// Stat gives the version in the terms of a snapshot.
func (v Version) Stat() snapshot.Stat {
	return snapshot.Stat{Mode: v.Mode, Exists: v.Exists, Size: v.Size, Mtime: v.Mtime}
}

func (v Version) isFile() bool { return v.Exists && v.Mode&(fs.ModeDir|fs.ModeIrregular) == 0 }

// hasContent reports whether the version takes room in the store.
func (v Version) hasContent() bool { return v.isFile() && v.Gap == cover.None }

// gitMode keeps what git does of a mode: the type, and whether a file is a program.
func gitMode(mode fs.FileMode) uint32 {
	switch {
	case mode&fs.ModeSymlink != 0:
		return 0o120000
	case mode&0o100 != 0:
		return 0o100755
	}
	return 0o100644
}

// A Change is one entry's two versions. Its path is relative to the workspace.
type Change struct {
	Path          string
	Before, After Version
}

// differs is true also if only what is known of the entry has changed.
func (c *Change) differs() bool {
	return !c.Before.Same(c.After) || c.Before.Source != c.After.Source || c.Before.Gap != c.After.Gap
}

// Files gives the changes as a person thinks of them: without the insides of git folders.
func Files(changes []Change) []snapshot.Change {
	var files []snapshot.Change
	for _, c := range changes {
		if GitFolder(c.Path) == "" && !c.Before.Same(c.After) {
			files = append(files, snapshot.NewChange(c.Path, c.Before.Stat(), c.After.Stat()))
		}
	}
	return files
}

// outsidePrefix starts the name under which a checkpoint holds a repository that
// lies outside the workspace, as a linked worktree's does. No file has such a name.
const outsidePrefix = "\x00"

// GitFolder returns the git folder that path is or lies in, or "".
func GitFolder(path string) string {
	if strings.HasPrefix(path, outsidePrefix) {
		top, _, _ := strings.Cut(path, "/")
		return top
	}
	return cover.GitFolder(path)
}

// ComparePaths gives the order of a walk, in which a slash precedes every other byte.
func ComparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// beneath reports whether path lies in the folder dir, which is "" at the top.
func beneath(path, dir string) bool {
	return dir == "" || len(path) > len(dir) && path[len(dir)] == '/' && path[:len(dir)] == dir
}

// versionSize is the length of a stored version.
const versionSize = 4 + 1 + 1 + 3*8 + sha256.Size

var le = binary.LittleEndian

func appendVersion(b []byte, v *Version) []byte {
	var flags byte
	for i, set := range [...]bool{v.Exists, v.Source, v.wasSource, v.stored.inPieces} {
		if set {
			flags |= 1 << i
		}
	}
	b = append(le.AppendUint32(b, uint32(v.Mode)), flags, byte(v.Gap))
	b = le.AppendUint64(b, uint64(v.Size))
	b = le.AppendUint64(b, uint64(v.Mtime))
	b = le.AppendUint64(b, uint64(v.stored.offset))
	return append(b, v.ID[:]...)
}

func (v *Version) decode(b []byte) {
	flags := b[4]
	v.Mode, v.Gap = fs.FileMode(le.Uint32(b)), cover.Gap(b[5])
	v.Exists, v.Source, v.wasSource = flags&1 != 0, flags&2 != 0, flags&4 != 0
	v.Size, v.Mtime = int64(le.Uint64(b[6:])), int64(le.Uint64(b[14:]))
	v.stored = location{int64(le.Uint64(b[22:])), flags&8 != 0}
	v.ID = ID(b[30:versionSize])
}
