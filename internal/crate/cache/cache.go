// Package cache readies what a plan names in the state folder: the workspace's
// caches, with links to what the host has downloaded, and the copies of
// settings files. A confined command writes in the caches, so nothing there is
// followed or read.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/plan"
)

// stampPrefix starts the name of a symlink whose text sums up a workspace's seeds
// as last linked. It lies in the cache so that it goes when the cache does.
const stampPrefix = ".seeded"

// Prepare makes the plan's caches and copies. Call it before the grants are opened.
func Prepare(p *plan.Plan) error {
	for _, c := range p.Filesystem.Copies {
		if err := writeCopy(c); err != nil {
			return fmt.Errorf("cannot copy %s without its credentials: %w", strings.Join(c.From, " and "), err)
		}
	}
	if p.Cache == nil {
		return nil
	}
	if err := makeFolders(p.Cache); err != nil {
		return fmt.Errorf("cannot make the workspace's cache folder: %w; delete %s, which holds only downloads and build output", err, p.Cache.Dir)
	}
	if len(p.Cache.Seeds)+len(p.Cache.Covers) == 0 {
		return nil
	}
	path, want := stampPath(p), stamp(p.Cache)
	if got, _ := os.Readlink(path); got == want {
		return nil
	}
	dropStamps(p)
	// A link that cannot be made costs a download, so it stops no run.
	for _, cover := range p.Cache.Covers {
		makeAlias(p.Cache, cover)
	}
	for _, seed := range p.Cache.Seeds {
		sow(p.Cache, seed)
	}
	_ = os.Symlink(want, path)
	return nil
}

// Hold keeps a cache that belongs to another worktree from being pruned, until release is called.
func Hold(p *plan.Plan, home state.Folder) (release func()) {
	if p.Cache == nil {
		return func() {}
	}
	owner := filepath.Dir(p.Cache.Dir)
	if !state.IsWorkspaceKey(filepath.Base(owner)) || filepath.Base(owner) == filepath.Base(home.Workspace(p.Workspace)) {
		return func() {}
	}
	index, err := state.JoinIndex(owner)
	if err != nil {
		return func() {} // Prepare fails for the same cause, and says it
	}
	now := time.Now()
	_ = os.Chtimes(index.Name(), now, now) // pruning goes by this time
	return func() { _ = index.Close() }
}

// Recheck has the next Prepare look through the host's caches again. Call it
// after a run that was refused something: the user may now fetch it on the host.
func Recheck(p *plan.Plan) {
	if p.Cache != nil {
		_ = os.Remove(stampPath(p))
	}
}

func stampPath(p *plan.Plan) string {
	sum := sha256.Sum256([]byte(p.Workspace))
	return filepath.Join(p.Cache.Dir, stampKind(p.Cache)+hex.EncodeToString(sum[:8]))
}

// stampKind tells a run that takes links away from one that makes them.
func stampKind(c *plan.Cache) string {
	unlinked := 0
	for _, seed := range c.Seeds {
		if seed.Unlink {
			unlinked++
		}
	}
	return stampPrefix + "-" + strconv.Itoa(unlinked) + "-"
}

// dropStamps removes this workspace's stamp, and those whose links are about to be undone.
func dropStamps(p *plan.Plan) {
	entries, _ := os.ReadDir(p.Cache.Dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, stampPrefix) && !strings.HasPrefix(name, stampKind(p.Cache)) {
			_ = os.Remove(filepath.Join(p.Cache.Dir, name))
		}
	}
	Recheck(p)
}

func stamp(c *plan.Cache) string {
	sum := sha256.New()
	fmt.Fprintln(sum, c.Covers)
	for _, seed := range c.Seeds {
		fmt.Fprintln(sum, seed)
		for _, path := range seed.Watch {
			if info, err := os.Lstat(path); err == nil {
				fmt.Fprintln(sum, info.ModTime().UnixNano(), info.Size())
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
