package protect

import (
	"path/filepath"

	"example.com/crate/pkg/snapshot"
)

// A copy for undo holds whatever was there, which may be another run's tampering
// that had yet to be put back. To undo or redo that would bring it back for good.

// A sighting is the protected files at one moment.
type sighting struct {
	files map[string]file
	// suspect marks those that were not in their trusted version.
	suspect map[string]bool
}

// NoteSuspects prepares for Doubts. Call it before the command starts.
func (g *Guard) NoteSuspects() { g.inTurn(g.sight) }

func (g *Guard) sight() {
	s := g.rescan(false)
	defer s.disk.Close()
	g.sums.add(s)
	seen := sighting{files: s.files, suspect: map[string]bool{}}
	for path, e := range g.journal.entries {
		_, found := s.files[path]
		seen.suspect[path] = len(e.suspects) > 0 || found && !e.trusted.same(s.files[path].version)
	}
	g.sightings = append(g.sightings, seen)
}

// Doubts reports, after Restore, whether a change across the run starts or ends
// in a version of a protected file that cannot be trusted.
func (g *Guard) Doubts(c snapshot.Change) bool {
	path := filepath.Join(g.root, c.Path)
	return len(g.sightings) == 2 && (g.sightings[0].doubts(path, c.Before) || g.sightings[1].doubts(path, c.After))
}

func (s sighting) doubts(path string, version snapshot.Stat) bool {
	seen, found := s.files[path]
	if version.Mode.IsDir() {
		return false
	}
	// With another stamp, it changed between our look and the copy's.
	return s.suspect[path] || found && version.Exists && seen.stamp != stamp{version.Inode, version.Ctime}
}
