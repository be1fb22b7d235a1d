package history

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/tree"
)

// historyShare is the part of the size limit that one workspace's earlier steps may take.
const historyShare = 5

// trimCheckpoints drops each workspace's oldest steps, and old stores that were set aside, before whole stores are weighed.
func (s *store) trimCheckpoints(p Policy) {
	if p.DryRun || p.MaxAge == 0 || p.MaxSize == 0 {
		return
	}
	limits := checkpoint.Limits{MaxAge: p.MaxAge, MaxBytes: p.MaxSize / historyShare}
	if p.unasked {
		limits.Grace = grace(Item{Kind: kindCheckpoints})
	}
	for _, dir := range s.folders(s.home.Checkpoints(), state.IsWorkspaceKey) {
		// The next run tells of damage, and sets such a store aside.
		if err := checkpoint.Trim(dir, limits); !errors.Is(err, checkpoint.ErrDamaged) {
			s.fail(err)
		}
	}
	for _, dir := range s.folders(s.home.Checkpoints(), func(name string) bool { return strings.Contains(name, checkpoint.DamagedMark) }) {
		if time.Since(lastUsed(Item{Kind: kindCheckpoints, Path: dir})) >= p.MaxAge {
			s.fail(tree.RemoveAll(dir))
		}
	}
}

// removeBeside removes what a store has next to it: a rewind that never began, or damaged files.
func (s *store) removeBeside(store string) {
	entries, _ := os.ReadDir(filepath.Dir(store))
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), filepath.Base(store)+".") {
			s.fail(tree.RemoveAll(filepath.Join(filepath.Dir(store), e.Name())))
		}
	}
}
