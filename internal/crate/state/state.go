// Package state knows the layout of Crate's state folder and its locks:
//
//	runs/ID/              one run; its audit.ndjson is the run's lock
//	workspaces/KEY/       one workspace's caches; its lock gives writers their turn
//	workspaces/KEY/guards/ what runs that are going, or were killed, have yet to put back
//	workspaces/KEY/index  that workspace's run ids; also the lock on its caches
//	checkpoints/KEY/      that workspace's earlier states
//	undone/ID/            what one rewind or undo took out of a workspace
//	agents/KEY/           the folders that crate agent gives the clients there
package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/crate/internal/paths"
)

// Names in a run's folder.
const (
	// OutLink points at the folder that --out named.
	OutLink = "out"
	// Unapplied keeps the run from being pruned.
	Unapplied = "unapplied"
)

// GuardsDir is in a workspace's folder. It is no cache: pruning takes it only once it is empty.
const GuardsDir = "guards"

// HiddenFile lies in a workspace's folder and lists its secret files. It is no cache, and is never pruned.
const HiddenFile = "hidden"

// A Folder is the absolute path of a state folder, which need not exist yet.
type Folder string

// Find names the user's state folder: $CRATE_HOME, else crate in the XDG state folder.
func Find() (Folder, error) {
	if dir := os.Getenv("CRATE_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Folder(dir), err
	}
	if dir := paths.StateDir(); dir != "" {
		return Folder(filepath.Join(dir, "crate")), nil
	}
	return "", errors.New("there is no folder for run records: set HOME or CRATE_HOME")
}

// Holding gives the state folder that holds a run's folder, such as record.Run.State.
func Holding(run string) Folder { return Folder(filepath.Dir(filepath.Dir(run))) }

// Runs is the folder of all runs.
func (f Folder) Runs() string { return filepath.Join(string(f), "runs") }

// Run is the folder of one run.
func (f Folder) Run(id string) string { return filepath.Join(f.Runs(), id) }

// Workspaces is the folder of all workspaces.
func (f Folder) Workspaces() string { return filepath.Join(string(f), "workspaces") }

// Workspace is the folder that holds one workspace's caches and its list of runs.
func (f Folder) Workspace(root string) string {
	return filepath.Join(f.Workspaces(), WorkspaceKey(root))
}

// Checkpoints is the folder of all workspaces' checkpoints.
func (f Folder) Checkpoints() string { return filepath.Join(string(f), "checkpoints") }

// Checkpoint is the folder of one workspace's checkpoints.
func (f Folder) Checkpoint(root string) string {
	return filepath.Join(f.Checkpoints(), WorkspaceKey(root))
}

// Undone is the folder of all that was taken out of workspaces by way of checkpoints.
func (f Folder) Undone() string { return filepath.Join(string(f), "undone") }

// Agent is the folder of one workspace's coding clients. It holds their sessions, so it is never pruned.
func (f Folder) Agent(root string) string {
	return filepath.Join(string(f), "agents", WorkspaceKey(root))
}

// TakeTurn waits until no other apply or undo is changing the workspace, and
// makes the others wait until done is called.
func (f Folder) TakeTurn(workspace string) (done func()) {
	turn, err := os.Open(f.Workspace(workspace))
	if err != nil {
		return func() {} // no run of that workspace is stored here
	}
	Lock(turn, Exclusive)
	return func() { _ = turn.Close() }
}

const idTime = "20060102-150405-"

// NewID names a run. Ids sort by time: UTC, the fraction of the second in four
// hex digits, and four random ones.
func NewID(now time.Time) string {
	fraction := int64(now.Nanosecond()) << 16 / int64(time.Second)
	return fmt.Sprintf("%s%04x%04x", now.UTC().Format(idTime), fraction, rand.N(1<<16))
}

// ParseID gives the time at which the run started, or false if id is not an id.
func ParseID(id string) (time.Time, bool) {
	if len(id) != len(idTime)+8 || strings.Trim(id[len(idTime):], "0123456789abcdef") != "" {
		return time.Time{}, false
	}
	second, err := time.Parse(idTime, id[:len(idTime)])
	fraction, _ := strconv.ParseInt(id[len(idTime):len(id)-4], 16, 64)
	return second.Add(time.Duration(fraction) * time.Second >> 16), err == nil
}

// WorkspaceKey names a workspace's folder: a label for people, and a hash.
func WorkspaceKey(workspace string) string {
	// Build tools meet this path, and some of them trip on a space or a quote.
	label := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(filepath.Base(workspace)))
	sum := sha256.Sum256([]byte(filepath.Clean(workspace)))
	return label[:min(len(label), 24)] + "-" + hex.EncodeToString(sum[:8])
}

// SharedTemp names the temp folder, in base, that an agent's commands share in a workspace.
func SharedTemp(base, workspace string) string {
	key := WorkspaceKey(workspace)
	return filepath.Join(base, "crate-"+strconv.Itoa(os.Geteuid())+"-"+key[len(key)-16:])
}

// IsWorkspaceKey reports whether WorkspaceKey could have given name.
func IsWorkspaceKey(name string) bool {
	label, digits, _ := strings.Cut(name, "-")
	sum, err := hex.DecodeString(digits)
	return err == nil && len(sum) == 8 && !strings.HasPrefix(label, ".")
}

// The ways to lock a file. A lock ends when the file is closed or its process dies.
const (
	Shared    = syscall.LOCK_SH
	Exclusive = syscall.LOCK_EX
)

// Lock waits for a lock on f. Where the file system has no locks it does
// nothing: TryLock then fails, so nothing is pruned.
func Lock(f *os.File, how int) { _ = flock(f, how) }

// ErrLocked means that another holder has the lock.
var ErrLocked error = syscall.EWOULDBLOCK

// TryLock takes a lock on f without waiting.
func TryLock(f *os.File, how int) error { return flock(f, how|syscall.LOCK_NB) }

func flock(f *os.File, how int) error {
	for {
		if err := syscall.Flock(int(f.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// Open opens a regular file, following no final symlink and waiting on no FIFO.
func Open(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, flag|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = f.Close()
		return nil, &fs.PathError{Op: "open", Path: path, Err: errors.New("not a regular file")}
	}
	return f, nil
}

// WithParent calls create, and once more after making path's folder if that
// was missing. The usual case costs no extra system call.
func WithParent(path string, create func() error) error {
	if err := create(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return create()
}
