package cache

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// Yarn 1 and uv would install a symlink in their cache as a symlink, so the
// packages that the lock file names are copied.

// sowYarn copies each folder named "npm-NAME-VERSION-HASH-integrity" whose hash the lock holds.
func (t *destination) sowYarn(seed plan.Seed, lock string) {
	const hashLength = 40
	hashes := map[string]bool{}
	for _, after := range strings.Split(lock, "#")[1:] {
		hashes[after[:min(len(after), hashLength)]] = true
	}
	paths, _ := doublestar.Glob(os.DirFS(seed.From), "v*/npm-*")
	for _, path := range paths {
		if name := strings.TrimSuffix(path, "-integrity"); hashes[name[max(len(name)-hashLength, 0):]] {
			t.copyFolder(seed, path)
		}
	}
}

// sowUV copies each wheel that the lock names. uv keeps it unpacked in an
// archive, behind "NAME/VERSION-TAGS", a symlink with two notes beside it.
func (t *destination) sowUV(seed plan.Seed, lock string) {
	wheels := map[string]bool{}
	for field := range strings.SplitSeq(lock, `"`) {
		if strings.HasSuffix(field, ".whl") {
			wheels[strings.ToLower(strings.ReplaceAll(filepath.Base(field), "_", "-"))] = true
		}
	}
	notes, _ := doublestar.Glob(os.DirFS(seed.From), "wheels-v*/{pypi,index/*}/*/*.http")
	for _, note := range notes {
		wheel := strings.TrimSuffix(note, ".http")
		name := filepath.Base(filepath.Dir(wheel)) + "-" + strings.ReplaceAll(filepath.Base(wheel), "_", "-") + ".whl"
		if archive, err := os.Readlink(seed.From + "/" + wheel); err == nil && wheels[name] {
			t.copyFolder(seed, filepath.Base(filepath.Dir(archive))+"/"+filepath.Base(archive))
			_ = t.link(seed.From+"/"+note, seed.To+"/"+note)
			_ = t.link(seed.From+"/"+wheel+".msgpack", seed.To+"/"+wheel+".msgpack")
		}
	}
}

// copyFolder makes the copy beside the cache, out of any command's reach, and
// then moves it in whole.
func (t *destination) copyFolder(seed plan.Seed, path string) {
	dir, name := tree.Split(seed.To + "/" + path)
	var st unix.Stat_t
	if !filepath.IsLocal(path) || t.enter(dir) != nil || t.open.Lstat(name, &st) == nil {
		return
	}
	stage, err := os.MkdirTemp(filepath.Dir(t.path), ".copy-")
	if err != nil {
		return
	}
	defer os.RemoveAll(stage)
	if os.CopyFS(stage+"/copy", os.DirFS(seed.From+"/"+path)) == nil {
		_ = unix.Renameat(unix.AT_FDCWD, stage+"/copy", int(t.open), name)
	}
}

// copyNewer replaces a file with the host's, if that one is newer.
func (t *destination) copyNewer(seed plan.Seed, path string) {
	dir, name := tree.Split(seed.To + "/" + path)
	from, err := os.Open(seed.From + "/" + path)
	if err != nil {
		return
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil || t.enter(dir) != nil {
		return
	}
	var own unix.Stat_t
	if t.open.Lstat(name, &own) == nil && own.Mtim.Nano() >= info.ModTime().UnixNano() {
		return
	}
	stage, err := os.CreateTemp(filepath.Dir(t.path), ".copy-")
	if err != nil {
		return
	}
	defer os.Remove(stage.Name())
	_, err = io.Copy(stage, from)
	if errors.Join(err, stage.Close()) != nil {
		return
	}
	// An old SQLite file's journal would be played into the new one.
	t.remove(dir + "/" + name + "-wal")
	t.remove(dir + "/" + name + "-shm")
	_ = unix.Renameat(unix.AT_FDCWD, stage.Name(), int(t.open), name)
}
