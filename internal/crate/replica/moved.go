package replica

import (
	"crypto/sha256"
	"io"
	"os"
	"path"

	"example.com/crate/internal/tree"
	"example.com/crate/pkg/snapshot"
)

// A TakenAway is what a command left at a protected path, which has been put back since.
type TakenAway struct {
	snapshot.Change
	// Copy is the absolute path at which it is kept.
	Copy string
}

// MovedToHeld picks, among the replica's changes, the deletions of files that
// went to a held or a protected path. To apply those would be to apply half of a move.
func (r *Replica) MovedToHeld(changes []snapshot.Change, held map[string]bool, taken []TakenAway) map[string]bool {
	targets := moveTargets{byInode: map[uint64]snapshot.Change{}, bySize: map[int64][]string{}, copies: map[int64][]string{}, sums: map[sum]bool{}}
	for _, c := range changes {
		if held[c.Path] && c.After.Exists && !c.After.Mode.IsDir() {
			targets.byInode[c.After.Inode] = c
			targets.bySize[c.After.Size] = append(targets.bySize[c.After.Size], c.Path)
		}
	}
	for _, c := range taken {
		targets.byInode[c.After.Inode] = c.Change
		targets.copies[c.After.Size] = append(targets.copies[c.After.Size], c.Copy)
	}
	if len(targets.byInode) == 0 {
		return nil
	}
	// A root that failed to open fails each read, and then only renames are found.
	workspace, _ := tree.OpenRoot(r.plan.Workspace)
	defer workspace.Close()
	replica, _ := tree.OpenRoot(r.Root)
	defer replica.Close()
	moved := map[string]bool{}
	for _, c := range changes {
		deleted := c.Kind == snapshot.Deleted && !c.Before.Mode.IsDir() && !held[c.Path]
		if deleted && (targets.haveRenamed(c) || targets.haveCopied(c, workspace, replica)) {
			moved[c.Path] = true
		}
	}
	return moved
}

type sum = [sha256.Size]byte

// moveTargets are the files that a command left at held paths.
type moveTargets struct {
	byInode map[uint64]snapshot.Change
	// bySize lists the files of each size that sums does not cover yet, and copies
	// does so for those that were taken away.
	bySize, copies map[int64][]string
	sums           map[sum]bool
}

// haveRenamed asks for more than the inode, which a new file often inherits from a deleted one.
func (t moveTargets) haveRenamed(gone snapshot.Change) bool {
	target, ok := t.byInode[gone.Before.Inode]
	return ok && (target.After.Mtime == gone.Before.Mtime || path.Base(target.Path) == path.Base(gone.Path))
}

func (t moveTargets) haveCopied(gone snapshot.Change, workspace, replica *tree.Root) bool {
	unread, isHeld := t.bySize[gone.Before.Size]
	copies, wasTaken := t.copies[gone.Before.Size]
	if !isHeld && !wasTaken || gone.Before.Size == 0 {
		return false
	}
	for _, kept := range copies {
		folder, _ := tree.OpenRoot(path.Dir(kept))
		if content, err := sumOf(folder, path.Base(kept)); err == nil {
			t.sums[content] = true
		}
		folder.Close()
	}
	for _, target := range unread {
		if content, err := sumOf(replica, target); err == nil {
			t.sums[content] = true
		}
	}
	t.bySize[gone.Before.Size], t.copies[gone.Before.Size] = nil, nil
	content, err := sumOf(workspace, gone.Path)
	return err == nil && t.sums[content]
}

func sumOf(root *tree.Root, file string) (sum, error) {
	fd, _, err := root.Open(file)
	if err != nil {
		return sum{}, err
	}
	f := os.NewFile(uintptr(fd), file)
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return sum(hash.Sum(nil)), err
}
