package review

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// ShowOptions pick one part of what Show prints.
type ShowOptions struct {
	// Summary leaves out the patch.
	Summary bool
	// Patch leaves out the summary, and takes in the folders that it would fold away.
	Patch bool
}

// Show prints a summary of the run's changes, by folder, what it was refused, and then a patch for
// the changes whose two versions are known. git apply takes the whole.
func (r *Review) Show(o ShowOptions) error {
	set, changes, root, err := r.changes()
	if err != nil {
		return err
	}
	picked, err := r.selection(root)
	if err != nil {
		return err
	}
	var held []changeset.Held
	if set != nil {
		held = set.Journal.Held
	}
	if err := picked.check(pathsOf(changes, held), r.run.ID); err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c snapshot.Change) bool { return !picked.has(c.Path) })
	groups := summary.Groups(changes)
	out := bufio.NewWriter(r.Out)
	if !o.Patch {
		fmt.Fprintln(out, r.paint(bold, r.headline(set, changes)))
		r.list(out, groups, done)
		r.listRefused(out)
	}
	p := &printer{Console: r.Console, out: out}
	var folded []string
	if !o.Summary {
		p.versions = r.versions(set, root)
		defer p.versions.close()
		for _, g := range groups {
			if g.Bulk() && !o.Patch && len(picked) == 0 {
				folded = append(folded, g.Path)
			} else {
				p.add(g.Changes)
			}
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("write the changes: %w", err)
	}
	if folded != nil {
		r.say("not in the patch, unless you name them or add --patch: %s", text.Some(folded))
	}
	p.sayOmitted()
	if set != nil {
		r.sayLeftBehind(set, picked)
	}
	return nil
}

// listRefused prints what the sandbox denied or put back, indented as the list of changes is.
func (r *Review) listRefused(w io.Writer) {
	result, err := r.run.Result()
	if err != nil {
		return // a run that was killed has none
	}
	audience := denial.ForPerson
	if result.Profile == "safe" {
		audience = denial.FlagOnly
	}
	for _, d := range result.Denials {
		fmt.Fprintln(w, "  "+r.paint(red, denial.Line(d, audience)))
	}
	for _, file := range result.PutBack {
		line := "put back: " + file.Path + " (" + file.Change + ")"
		if file.Kept != "" {
			line += "; the changed copy is " + filepath.Join(r.run.Dir, file.Kept)
		}
		fmt.Fprintln(w, "  "+r.paint(yellow, text.Printable(line)))
	}
}

// changes gives what the run changed, and its set if it kept one.
func (r *Review) changes() (set *changeset.Set, changes []snapshot.Change, root string, err error) {
	if changeset.Peek(r.run) != nil {
		if set, err = changeset.Open(r.run); err != nil {
			return nil, nil, "", err
		}
		return set, set.Outline(), set.Workspace, nil
	}
	diff, err := snapshot.ReadDiffFile(filepath.Join(r.run.State, record.DiffFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("run %s ended before its changes were recorded", r.run.ID)
	}
	if err != nil {
		return nil, nil, "", err
	}
	if len(diff.Unreadable) > 0 {
		r.say("changes went unseen in folders that could not be read: %s", text.Some(diff.Unreadable))
	}
	return nil, diff.Changes, diff.Root, nil
}

// headline names the run, and says where its changes stand.
func (r *Review) headline(set *changeset.Set, changes []snapshot.Change) string {
	const longest = 100
	line := "run " + r.run.ID
	if result, err := r.run.Result(); err == nil {
		words := slices.Clone(result.Command)
		for i := range words {
			words[i] = text.ShellWord(words[i])
		}
		command := []rune(text.Printable(cmp.Or(result.Label, strings.Join(words, " "))))
		if len(command) > longest {
			command = append(command[:longest], []rune("...")...)
		}
		line += fmt.Sprintf(": %s (%s, exit %d)", string(command), text.Printable(result.Profile), result.ExitCode)
	}
	line += "\n" + summary.Totals(summary.Count(changes))
	switch {
	case set == nil || len(changes) == 0:
		return line
	case set.Interrupted():
		return line + "; an apply or undo was cut short: crate apply or crate undo ends it"
	case set.CanApply() && set.CanUndo():
		return line + "; some are in the workspace"
	case set.CanApply():
		return line + "; not in the workspace: crate apply brings them in"
	}
	return line + "; in the workspace: crate undo takes them out"
}
