package remote

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// A Ledger tells the user's own git settings from those that appeared while a
// command could write them. It lies in the state folder, and is never pruned:
//
//	remotes/KEY.folder   empty; its time is when a command could first write beneath that folder; such runs lock it
//	remotes/KEY.beneath  the repositories beneath that folder that have a ledger
//	remotes/KEY/suspect  the settings of one repository that appeared during a run
//	remotes/KEY/run-*    its settings at the start of a run that is going on, or was killed
//
// A setting is stored as a hash, since a URL may hold a token.
type Ledger struct{ dir string }

// Open gives the ledger in a state folder.
func Open(folder state.Folder) Ledger { return Ledger{filepath.Join(string(folder), "remotes")} }

const suspectFile = "suspect"

// counts reports whether a setting says where a login goes, or which login or key is used.
func counts(e gitconfig.Entry) bool {
	section, _, name := e.Parts()
	switch section {
	case "remote", "submodule":
		return name == "url" || name == "pushurl"
	case "http":
		return name == "extraheader"
	case "url", "credential", "gpg":
		return true
	}
	return slices.Contains([]string{"core.sshcommand", "user.signingkey", "user.email", "commit.gpgsign", "tag.gpgsign"}, e.Key)
}

func fingerprint(e gitconfig.Entry) string {
	sum := sha256.Sum256([]byte(e.Key + "\x00" + e.Value))
	return hex.EncodeToString(sum[:16])
}

// settings reads those that count.
func settings(repo *git.Repo) ([]gitconfig.Entry, error) {
	entries, err := repo.Config()
	return slices.DeleteFunc(entries, func(e gitconfig.Entry) bool { return !counts(e) }), err
}

// list gives the fingerprints of entries, less the known ones, as lines.
func list(entries []gitconfig.Entry, known string) []byte {
	skip := set(known)
	var lines []byte
	for _, e := range entries {
		if sum := fingerprint(e); !skip[sum] {
			lines = append(lines, "\n"+sum...)
		}
	}
	return lines
}

func set(lines string) map[string]bool {
	members := map[string]bool{}
	for line := range strings.FieldsSeq(lines) {
		members[line] = true
	}
	return members
}

// folder is the ledger of one repository, which all its work trees share. A
// linked one's own config.worktree is left out of it, and so never counts.
func (l Ledger) folder(repo *git.Repo) (string, *git.Repo) {
	return filepath.Join(l.dir, state.WorkspaceKey(repo.CommonDir)), &git.Repo{Dir: repo.CommonDir, CommonDir: repo.CommonDir}
}

func (l Ledger) mark(dir string) string {
	return filepath.Join(l.dir, state.WorkspaceKey(dir)+".folder")
}

func (l Ledger) beneath(dir string) string {
	return filepath.Join(l.dir, state.WorkspaceKey(dir)+".beneath")
}

// Watch notes what the command of p could change. Call end once it has ended.
// If end is never called, whatever changes later counts as the command's too.
func (l Ledger) Watch(p *plan.Plan) (end func(), err error) {
	writable := slices.DeleteFunc(slices.Clone(p.Filesystem.Write), func(dir string) bool { return paths.Within(dir, filepath.Dir(l.dir)) })
	var ends []func()
	end = func() {
		for _, end := range slices.Backward(ends) {
			end()
		}
	}
	watched := map[string]bool{}
	watch := func(dir string) {
		if !watched[dir] {
			one, failure := l.watchRepository(&git.Repo{CommonDir: dir})
			ends, err, watched[dir] = append(ends, one), cmp.Or(err, failure), true
		}
	}
	if p.Git != nil && len(writable) > 0 {
		watch(p.Git.CommonDir)
	}
	for _, dir := range writable {
		// Only now, or the workspace's own repository would seem to have been exposed before.
		release, failure := l.markWritable(dir)
		ends, err = append(ends, release), cmp.Or(err, failure)
		// A repository that is listed later than this finds the mark.
		known, _ := os.ReadFile(l.beneath(dir)) // most folders have none
		for repository := range strings.FieldsFuncSeq(string(known), func(r rune) bool { return r == 0 }) {
			watch(repository)
		}
	}
	if err != nil {
		end()
		return nil, fmt.Errorf("note the project's remotes: %w", err)
	}
	return end, nil
}

// enrol starts a repository's ledger, and lists it under each folder above it,
// so that a run which can write one of those watches it too.
func (l Ledger) enrol(dir string, repo *git.Repo, now []gitconfig.Entry) error {
	for above := range folders(repo.CommonDir) {
		if err := appendTo(l.beneath(above), []byte("\x00"+repo.CommonDir)); err != nil {
			return err
		}
		// A run that is going on there does not know this repository, so its account is opened for it.
		if _, err := os.Stat(l.mark(above)); err == nil {
			if err := appendTo(filepath.Join(dir, "run-"+filepath.Base(l.mark(above))), list(now, "")); err != nil {
				return err
			}
		}
	}
	if !l.exposed(repo) {
		now = nil
	}
	return appendTo(filepath.Join(dir, suspectFile), list(now, ""))
}

// folders yields dir and each folder above it.
func folders(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

// markWritable notes that a command can write dir, and holds the mark's lock until release.
func (l Ledger) markWritable(dir string) (release func(), err error) {
	release = func() {}
	err = state.WithParent(l.mark(dir), func() error {
		f, err := os.OpenFile(l.mark(dir), os.O_CREATE, 0o600)
		if err == nil {
			state.Lock(f, state.Shared)
			release = func() { _ = f.Close() }
		}
		return err
	})
	return release, err
}

func (l Ledger) watchRepository(repo *git.Repo) (end func(), err error) {
	dir, repo := l.folder(repo)
	before, _ := settings(repo)
	end = func() {}
	if _, err := os.Stat(filepath.Join(dir, suspectFile)); err != nil {
		if err := l.enrol(dir, repo, before); err != nil {
			return end, err
		}
	}
	// It gets its name once it is whole and locked, or another run would settle it.
	run, err := os.CreateTemp(dir, "new-")
	if err != nil {
		return end, err
	}
	state.Lock(run, state.Exclusive)
	_, err = run.Write(list(before, ""))
	if err == nil {
		err = os.Rename(run.Name(), filepath.Join(dir, "run-"+filepath.Base(run.Name())))
	}
	return func() {
		_ = run.Close()
		settle(dir, repo)
	}, err
}

// settle closes the account of each run that is over. One that cannot be closed stays open, which is the safe side.
func settle(dir string, repo *git.Repo) {
	for _, path := range runs(dir) {
		lock := path
		if strings.HasSuffix(path, ".folder") {
			lock = filepath.Join(filepath.Dir(dir), strings.TrimPrefix(filepath.Base(path), "run-"))
		}
		run, err := os.Open(lock)
		if err != nil {
			continue
		}
		if !errors.Is(state.TryLock(run, state.Exclusive), state.ErrLocked) {
			before, missing := os.ReadFile(path) // another run may have settled it
			now, err := settings(repo)
			err = cmp.Or(missing, err)
			if added := list(now, string(before)); err == nil && len(added) > 0 {
				err = appendTo(filepath.Join(dir, suspectFile), added)
			}
			if err == nil {
				_ = os.Remove(path)
			}
		}
		_ = run.Close()
	}
}

func runs(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "run-") {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

func appendTo(path string, lines []byte) error {
	return state.WithParent(path, func() error {
		f, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		_, err = f.Write(lines)
		return errors.Join(err, f.Close())
	})
}

// exposed reports whether a repository that no run has watched changed after a
// command could write it, as one that a command cloned did.
func (l Ledger) exposed(repo *git.Repo) bool {
	var config, mark unix.Stat_t
	if unix.Lstat(filepath.Join(repo.CommonDir, "config"), &config) != nil {
		return false
	}
	for dir := range folders(repo.CommonDir) {
		if unix.Lstat(l.mark(dir), &mark) == nil && mark.Mtim.Nano() <= config.Ctim.Nano() {
			return true
		}
	}
	return false
}

// Settings gives a repository's settings about remotes, logins and signing:
// the user's own, and those that a command may have written. It changes nothing.
func (l Ledger) Settings(repo *git.Repo) (own, suspect []gitconfig.Entry, err error) {
	dir, repo := l.folder(repo)
	now, err := settings(repo)
	if err != nil {
		return nil, nil, err
	}
	// In this order, a run that ends meanwhile is seen in one place or the other.
	var marked []byte
	for _, path := range runs(dir) {
		before, err := os.ReadFile(path)
		if !errors.Is(err, fs.ErrNotExist) {
			marked = append(marked, list(now, string(before))...)
		}
	}
	settled, err := os.ReadFile(filepath.Join(dir, suspectFile))
	if err != nil && l.exposed(repo) {
		return nil, now, nil
	}
	suspects := set(string(marked) + string(settled))
	for _, e := range now {
		if suspects[fingerprint(e)] {
			suspect = append(suspect, e)
		} else {
			own = append(own, e)
		}
	}
	return own, suspect, nil
}
