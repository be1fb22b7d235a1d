package checkpoint

import (
	"io/fs"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/pkg/snapshot"
)

// visit compares one entry, and all that it holds, with the listing.
func (s *scanner) visit(path string, st snapshot.Stat, seen snapshot.Folder) {
	for s.known.head.Exists && ComparePaths(s.known.head.path, path) < 0 {
		s.drop()
	}
	var old entry
	if s.known.head.path == path {
		old = s.known.head
		s.known.next()
	}
	inGit := GitFolder(path) != ""
	switch {
	case slices.Contains(s.leave, path), s.sourceOnly && inGit && !s.leadsToIndex(path):
		s.known.skipFolder(path)
	// A lock or a socket in a git folder belongs to a process, and must never come back.
	case !st.Exists, inGit && (st.Mode&fs.ModeIrregular != 0 || !st.Mode.IsDir() && strings.HasSuffix(path, ".lock")):
		if old.Exists {
			s.add(old, entry{path: path})
		}
	case st.Mode.IsDir():
		s.visitFolder(old, path, st, seen, inGit)
	default:
		s.visitFile(old, path, st, inGit)
	}
}

func (s *scanner) leadsToIndex(path string) bool {
	return s.index == path || beneath(s.index, path)
}

func (s *scanner) visitFile(old entry, path string, st snapshot.Stat, inGit bool) {
	same := old.Exists && old.describes(st) && (old.Gap != cover.Unreadable || s.unlocker == nil)
	if same && (!s.rejudge || inGit) {
		return
	}
	now := entry{path: path, ctime: st.Ctime, inode: st.Inode}
	now.Version = Version{Mode: st.Mode, Exists: true, Size: st.Size, Mtime: st.Mtime}
	limit := int64(cover.MaxFile)
	switch {
	case st.Mode&fs.ModeIrregular != 0:
		now.Gap = cover.Special
	case inGit:
		limit = cover.MaxGitFile
	case old.isFile() && !s.rejudge && (old.Source || old.Kept() && st.Size <= cover.MaxIgnoredFile || old.Gap == cover.Generated):
		now.Source = old.Source
		if old.Gap == cover.Generated {
			now.Gap = old.Gap
		}
	default:
		now.Gap, now.Source = s.judge.File(path, st.Size)
	}
	now.wasSource = now.Source || old.isFile() && old.wasSource
	if now.wasSource && now.isFile() || old.hasContent() && now.isFile() && st.Size <= cover.MaxIgnoredFile {
		now.Gap = cover.None
	}
	if now.Gap == cover.None && st.Size > limit {
		now.Gap = cover.LargeFile
	}
	switch {
	case same && old.Gap == now.Gap && old.Source == now.Source:
	case same && old.Gap == now.Gap:
		now.ID, now.stored = old.ID, old.stored
		s.add(old, now)
	case now.Gap != cover.None, s.sourceOnly && !now.Source:
		now.leaveOut(now.Gap)
		s.add(old, now)
	default:
		s.add(old, now).limit = limit
	}
}

// leaveOut gives a file whose content is not kept an id that any write changes.
func (e *entry) leaveOut(gap cover.Gap) {
	e.Gap, e.stored, e.ID = gap, location{}, ID{}
	le.PutUint64(e.ID[:], uint64(e.ctime))
	le.PutUint64(e.ID[8:], e.inode)
}

func (s *scanner) visitFolder(old entry, path string, st snapshot.Stat, seen snapshot.Folder, inGit bool) {
	known := old.Mode.IsDir()
	now := entry{path: path, Version: Version{Mode: st.Mode, Exists: true}}
	switch {
	case inGit && strings.Count(path, "/") >= cover.MaxDepth:
		now.Gap = cover.TooDeep
	case inGit:
	case known && (old.Kept() || old.Gap == cover.Unreadable):
		now.wasSource = old.wasSource
	case known && !s.rejudge && (old.Gap != cover.LargeIgnored || old.ctime == st.Ctime):
		now.Gap = old.Gap
	default:
		now.Gap, now.wasSource = s.judge.Folder(path)
	}
	now.Source = now.wasSource
	if inGit && s.roots.local && !recent(st.Ctime, s.clock) || now.Gap == cover.LargeIgnored {
		now.ctime = st.Ctime
	}
	sameNames := inGit && now.ctime != 0 && now.ctime == old.ctime && old.Kept() && s.unlocker == nil && s.entering == nil
	// The folder's place among the updates is before its entries.
	at := len(s.updates)
	switch {
	case now.Gap != cover.None:
	// Git adds and removes objects, which shows in their folder, but never changes one.
	case sameNames && HoldsLooseObjects(path):
		s.known.skipFolder(path)
	case sameNames:
		s.revisit(path)
	case !s.enter(path, seen):
		now.Gap = cover.Unreadable
		s.known.skipFolder(path)
	}
	if now.Version != old.Version || now.ctime != old.ctime {
		s.updates = slices.Insert(s.updates, at, newUpdate(old, now))
	}
}

// HoldsLooseObjects reports whether a path in a git folder is one such as objects/ab.
func HoldsLooseObjects(path string) bool {
	return len(path) > 2 && strings.HasSuffix(path[:len(path)-2], "/objects/") && strings.Trim(path[len(path)-2:], "0123456789abcdef") == ""
}

// recent reports whether a second write could still get the same stamp, since file clocks are coarse.
func recent(stamp, clock int64) bool {
	if stamp%int64(time.Second) == 0 {
		stamp += int64(2 * time.Second) // FAT, HFS+ and ext3
	}
	return stamp >= clock
}

func newUpdate(old, now entry) *update {
	u := &update{entry: now}
	if old.Exists {
		version := old.Version
		u.old = &version
	}
	return u
}

func (s *scanner) add(old, now entry) *update {
	u := newUpdate(old, now)
	s.updates = append(s.updates, u)
	return u
}

// drop notes that the next known entry is gone.
func (s *scanner) drop() {
	s.add(s.known.head, entry{path: strings.Clone(s.known.head.path)})
	s.known.next()
}

func (s *scanner) dropBeneath(dir string) {
	for s.known.head.Exists && beneath(s.known.head.path, dir) {
		s.drop()
	}
}
