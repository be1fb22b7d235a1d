// Package checkpoint keeps the earlier states of a workspace, so that a step can
// be shown, undone, or tied to the outcome of a run.
//
// Each workspace has a store in the state folder, out of a confined command's reach:
//
//	head       which files count and how much of each; also the store's lock
//	listing-N  every entry as the latest checkpoint saw it
//	steps-N    for each checkpoint, the two versions of what it found changed
//	content-N  the bytes of those versions
//
// An earlier state is the listing with the steps since taken back. The files only
// grow, and one small write to head takes the additions in, so a process that is
// killed leaves the store as it was. Nothing is taken on the word of git's index
// or objects, or of a time that a command can set.
package checkpoint

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/workspace"
)

// A Place names a workspace, and the state folder that holds its checkpoints.
type Place struct {
	Home, Workspace string
	// Git is nil outside a repository.
	Git *plan.Git
}

// Locate finds the workspace around dir. One whose .git is gone, or that was named
// with --workspace, is known by its checkpoints.
func Locate(dir string) (Place, error) {
	home, err := state.Find()
	if err != nil {
		return Place{}, err
	}
	w, err := workspace.Find(dir)
	if err != nil {
		return Place{}, err
	}
	found := Place{string(home), w.Root, w.Git}
	dir, _ = filepath.Abs(dir)
	dir, _ = filepath.EvalSymlinks(dir)
	for ; len(dir) > 1 && (w.Git == nil || dir != w.Root); dir = filepath.Dir(dir) {
		p := Place{Home: found.Home, Workspace: dir}
		if p.HasStore() && (dir == w.Root || p.lastUsed().After(found.lastUsed())) {
			return p, nil
		}
	}
	return found, nil
}

func (p Place) lastUsed() time.Time {
	info, err := os.Lstat(filepath.Join(p.Dir(), HeadFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// Dir is the folder of the place's store.
func (p Place) Dir() string { return state.Folder(p.Home).Checkpoint(p.Workspace) }

// HasStore reports whether a checkpoint of the place was ever begun.
func (p Place) HasStore() bool { return !p.lastUsed().IsZero() }

// ErrNone means that a workspace has no checkpoint.
var ErrNone = fmt.Errorf("no checkpoint has been taken here: %w", fs.ErrNotExist)

// ErrDamaged matches the errors for a store that is not as it was written.
var ErrDamaged = errors.New("the checkpoints are damaged")

func damaged(why string) error { return fmt.Errorf("%w: %s", ErrDamaged, why) }

func unopened(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return damaged(path + " is missing")
	}
	return fmt.Errorf("open %s: %w", path, err)
}

// In a store's folder, HeadFile is written at each use, and InUseFile is locked during each run.
const (
	HeadFile  = "head"
	InUseFile = "running"
)

const headMagic = "crate checkpoints 1\n"

// A head is the store's state.
type head struct {
	headNumbers
	// Repository and GitDir are the common and the worktree's own git folder, if
	// they lie outside the workspace. They are kept, since .git may be deleted.
	Repository, GitDir string
}

type headNumbers struct {
	// Name is in each receipt, which holds for no store of another name.
	Name [8]byte
	// Key goes into Sum, so that nobody without it can make two trees add up alike.
	Key [16]byte
	Sum treeSum
	// ContentKey scrambles the content file.
	ContentKey [16]byte
	// Seq counts the checkpoints, and Step those of them that have a number.
	Seq, Step int64
	// Generation numbers the files of steps and content, which Trim replaces.
	Generation, Steps, Content int64
	Listing                    listingMark
	// Looked is when the listing last changed, in nanoseconds since 1970.
	Looked int64
	// Unfinished counts the runs that began and have not put protected files back.
	// LastSettled is the latest checkpoint at which there was none.
	Unfinished, LastSettled int64
}

func (h *head) encode() []byte {
	b, _ := binary.Append([]byte(headMagic), le, &h.headNumbers) // its size is fixed
	b = appendText(appendText(b, h.Repository), h.GitDir)
	return le.AppendUint32(b, crc32.ChecksumIEEE(b))
}

func (h *head) decode(b []byte) bool {
	rest, ok := bytes.CutPrefix(b, []byte(headMagic))
	n, err := binary.Decode(rest, le, &h.headNumbers)
	if !ok || err != nil {
		return false
	}
	in := fields{rest: rest[n:]}
	h.Repository, h.GitDir = in.text(), in.text()
	return !in.short && len(in.rest) >= 4 && le.Uint32(in.rest) == crc32.ChecksumIEEE(b[:len(b)-len(in.rest)])
}

// outsideName is the top-level name under which the listing holds Repository, or "".
func (h *head) outsideName() string {
	if h.Repository == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(h.Repository))
	return outsidePrefix + hex.EncodeToString(sum[:8])
}

// ownGitFolder is the path under which the listing holds the worktree's HEAD and index.
func (h *head) ownGitFolder() string {
	if h.Repository == "" {
		return ".git"
	}
	return h.outsideName() + strings.TrimPrefix(h.GitDir, h.Repository)
}

// A store is one process's hold on a place's checkpoints.
type store struct {
	Place
	dir  string
	file *os.File
	// realHome is Home without links, once that is known.
	realHome string
	// head and known are current while the lock is held.
	head  head
	known *listing
	// written is the head that the file has.
	written head
	// basis is when the snapshot began from which we last scanned. It is zero if another process has looked since.
	basis time.Time
}

func openStore(p Place, create bool) (*store, error) { return openStoreAt(p, p.Dir(), create) }

func openStoreAt(p Place, dir string, create bool) (*store, error) {
	s := &store{Place: p, dir: dir}
	path, flag := filepath.Join(s.dir, HeadFile), os.O_RDWR
	open := func() (err error) {
		s.file, err = state.Open(path, flag)
		return err
	}
	if create {
		flag |= os.O_CREATE
		return s, state.WithParent(path, open)
	}
	err := open()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNone
	}
	return s, err
}

func (s *store) close() {
	s.known.close()
	_ = s.file.Close()
}

// lock waits for the store and brings head and known up to date. Even after an
// error, the caller must unlock.
func (s *store) lock(how int) error {
	state.Lock(s.file, how)
	buf := make([]byte, 9<<10)
	n, err := s.file.ReadAt(buf, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	s.head = head{}
	if n > 0 && !s.head.decode(buf[:n]) {
		return damaged(s.file.Name() + " cannot be read")
	}
	current := s.known != nil && s.known.mark == s.head.Listing && s.written.Key == s.head.Key
	s.written = s.head
	if current {
		return nil
	}
	return s.loadListing()
}

func (s *store) loadListing() (err error) {
	s.known.close()
	s.known, err = openListing(s.listingPath(s.head.Listing.Number), s.head.Listing)
	return err
}

func (s *store) unlock() { state.Lock(s.file, unix.LOCK_UN) }

// commit takes in what has been added to the files.
func (s *store) commit() error {
	if s.head == s.written {
		return nil
	}
	if _, err := s.file.WriteAt(s.head.encode(), 0); err != nil {
		return err
	}
	s.written = s.head
	return nil
}

// checkLengths finds a file that lost its end, as in a power cut, before more is added to it.
func (s *store) checkLengths() error {
	for path, length := range map[string]int64{s.stepsPath(): s.head.Steps, s.contentPath(): s.head.Content} {
		var st unix.Stat_t
		if length > 0 && (unix.Lstat(path, &st) != nil || st.Size < length) {
			return damaged(path + " is missing or cut short")
		}
	}
	return nil
}

// DamagedMark follows a store's name in that of the folder in which its damaged files are set aside.
const DamagedMark = ".damaged-"

// startOver sets a damaged store's files aside, where they stay until they are pruned.
func (s *store) startOver() (aside string, err error) {
	aside, err = os.MkdirTemp(filepath.Dir(s.dir), filepath.Base(s.dir)+DamagedMark)
	if err != nil {
		return "", err
	}
	// The head is the lock, so it stays, and a copy goes.
	data, _ := os.ReadFile(s.file.Name())
	entries, err := os.ReadDir(s.dir)
	err = cmp.Or(err, os.WriteFile(filepath.Join(aside, HeadFile), data, 0o600))
	for _, e := range entries {
		if e.Name() != HeadFile && e.Name() != InUseFile {
			err = cmp.Or(err, os.Rename(filepath.Join(s.dir, e.Name()), filepath.Join(aside, e.Name())))
		}
	}
	s.head, s.written = head{}, head{}
	return aside, cmp.Or(err, s.file.Truncate(0), s.loadListing())
}

// prepare fills in what a checkpoint needs of the head.
func (s *store) prepare() {
	if s.head.Seq == 0 {
		_, _ = rand.Read(s.head.Name[:]) // it never fails
		_, _ = rand.Read(s.head.Key[:])
		_, _ = rand.Read(s.head.ContentKey[:])
	}
	if s.Git == nil {
		return
	}
	s.head.Repository, s.head.GitDir = "", ""
	if !paths.Within(s.Git.CommonDir, s.Workspace) {
		s.head.Repository, s.head.GitDir = s.Git.CommonDir, s.Git.Dir
	}
}

func (s *store) numbered(name string, n int64) string {
	return s.dir + "/" + name + "-" + strconv.FormatInt(n, 10)
}

func (s *store) listingPath(n int64) string { return s.numbered("listing", n) }
func (s *store) stepsPath() string          { return s.numbered("steps", s.head.Generation) }
func (s *store) contentPath() string        { return s.numbered("content", s.head.Generation) }

// dropUnused removes the files that the head does not name, and what a failed write left in those that it does.
func (s *store) dropUnused() {
	lengths := map[string]int64{
		s.listingPath(s.head.Listing.Number): s.head.Listing.Length,
		s.stepsPath():                        s.head.Steps,
		s.contentPath():                      s.head.Content,
	}
	entries, _ := os.ReadDir(s.dir)
	for _, e := range entries {
		path := s.dir + "/" + e.Name()
		length, used := lengths[path]
		if kind, _, _ := strings.Cut(e.Name(), "-"); !used && (kind == "listing" || kind == "steps" || kind == "content") {
			_ = os.Remove(path)
		} else if info, err := e.Info(); used && err == nil && info.Size() > length {
			_ = os.Truncate(path, length)
		}
	}
}

func writeAt(path string, data []byte, offset int64) error {
	f, err := state.Open(path, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, offset)
	return cmp.Or(err, f.Close())
}

// A treeSum stands for the source files of a tree. It is the sum of a keyed hash
// of each, so that one file's change costs the same in a tree of any size.
type treeSum [4]uint64

func (h *head) count(path string, v *Version, sign uint64) {
	if v == nil || !v.Source || !v.isFile() {
		return
	}
	var buf [256]byte
	b := append(append(buf[:0], h.Key[:]...), v.ID[:]...)
	sum := sha256.Sum256(append(le.AppendUint32(b, gitMode(v.Mode)), path...))
	for i := range h.Sum {
		h.Sum[i] += sign * le.Uint64(sum[8*i:])
	}
}

func (h *head) countAll(updates []*update) {
	const minusOne = 1<<64 - 1
	for _, u := range updates {
		h.count(u.path, u.old, minusOne)
		h.count(u.path, &u.Version, 1)
	}
}

// tree names the source files. It gives nothing away about the sum.
func (h *head) tree() string {
	b := h.Key[:len(h.Key):len(h.Key)]
	for _, part := range h.Sum {
		b = le.AppendUint64(b, part)
	}
	sum := sha256.Sum256(b)
	return hex.EncodeToString(sum[:16])
}
