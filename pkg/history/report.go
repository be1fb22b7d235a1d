package history

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"example.com/crate/internal/document"
	"example.com/crate/internal/text"
)

// PruneSchema names this version of a Report.
const PruneSchema = "prune.v1"

// A Report is what crate prune --json prints.
type Report struct {
	Schema string `json:"schema"`
	DryRun bool   `json:"dry_run,omitempty"`
	// Removed and Spared hold what was due. The rest is not listed.
	Removed []Item `json:"removed"`
	Spared  []Item `json:"spared"`
}

// An Item is one run with its replica, one workspace's caches or checkpoints, or
// what a rewind or an undo took out of a workspace.
type Item struct {
	// Kind is "run", "cache", "checkpoints" or "undone".
	Kind     string    `json:"kind"`
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	LastUsed time.Time `json:"last_used"`
	// Reason is "age", "size" or "discarded" for what went, and "in_use",
	// "unapplied" or "only_copy" for what was spared.
	Reason string `json:"reason"`
}

const (
	kindRun         = "run"
	kindCache       = "cache"
	kindCheckpoints = "checkpoints"
	kindUndone      = "undone"
	inUse           = "in_use"
	unapplied       = "unapplied"
	onlyCopy        = "only_copy"
)

// Write prints the report as JSON.
func (r *Report) Write(w io.Writer) error { return document.Write(w, r) }

// Lines tells a person what happened.
func (r *Report) Lines() []string {
	counts := map[string]int{}
	var freed int64
	for _, item := range r.Removed {
		freed += item.Bytes
		counts[item.Kind]++
	}
	verb := "removed"
	if r.DryRun {
		verb = "would remove"
	}
	lines := []string{fmt.Sprintf("%s %s and the caches of %s, %s", verb, text.Count(counts[kindRun], "run"), text.Count(counts[kindCache], "workspace"), byteSize(freed))}
	if n := counts[kindCheckpoints]; n > 0 {
		lines[0] += ", with the checkpoints of " + text.Count(n, "workspace")
	}
	if n := counts[kindUndone]; n > 0 {
		lines[0] += ", and " + text.Count(n, "folder") + " of undone files that are back in place"
	}
	if len(r.Removed) == 0 {
		lines[0] = "nothing to remove"
	}
	var undone []Item
	for _, item := range r.Spared {
		name := filepath.Base(item.Path)
		switch {
		case item.Kind == kindUndone:
			undone = append(undone, item)
		case item.Kind == kindCheckpoints && item.Reason == unapplied:
			lines = append(lines, "kept the checkpoints of "+name+", where a rewind or an undo is unfinished: run it again")
		case item.Reason == unapplied:
			lines = append(lines, fmt.Sprintf("kept run %[1]s, whose changes are not applied: crate apply %[1]s, or crate prune --discard %[1]s", name))
		case item.Reason == onlyCopy:
			lines = append(lines, fmt.Sprintf("kept run %[1]s, which has the only copy of files that were held back, put back or undone: crate show %[1]s, or crate prune --discard %[1]s", name))
		case item.Kind == kindRun:
			lines = append(lines, "kept run "+name+", which is in use")
		case item.Kind == kindCheckpoints:
			lines = append(lines, "kept the checkpoints of "+name+", which are in use")
		default:
			lines = append(lines, "kept the caches of "+name+", which are in use")
		}
	}
	if undone != nil {
		lines = append(lines, undoneLine(undone))
	}
	return lines
}

func undoneLine(items []Item) string {
	var size int64
	for _, item := range items {
		size += item.Bytes
	}
	return fmt.Sprintf("kept %s, %s, with the only copy of what a rewind or an undo took out: delete those that you don't need from %s",
		text.Count(len(items), "folder"), byteSize(size), filepath.Dir(items[0].Path))
}
