// Package match says whether a pack's condition holds for a part of a call.
package match

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/client"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/loss"
	"example.com/crate/internal/quellis/past"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// A Subject is what a condition is tried on: a call, one of its commands, a file
// that it changes, or something that it would destroy.
type Subject struct {
	Call    *hook.Call
	Command *shell.Command
	File    *change.File
	Loss    *loss.Loss
	Place   Place
	// Names are what a condition found: the new dependencies that no document
	// names, or the branch that a push rewrites.
	Names []string
}

// A Context answers the questions that reach beyond the call.
type Context struct {
	Root         string
	TestsFailing func() bool
	Prompts      func() []string
	Past         func() *past.Session
	// Mode is the client's permission mode.
	Mode string
	// Commands is all that the call runs, and Files all that it changes.
	Commands []shell.Command
	Files    []*change.File

	answers map[[2]string]bool
}

// Any reports whether one of the conditions holds.
func (x *Context) Any(conditions []pack.Condition, s *Subject) bool {
	for i := range conditions {
		if x.holds(&conditions[i], s) {
			return true
		}
	}
	return false
}

// Possible is false if the subject's program or path alone rules out every condition.
func Possible(conditions []pack.Condition, s *Subject) bool {
	for i := range conditions {
		c := &conditions[i]
		if (len(c.Loses) > 0) != (s.Loss != nil) || len(c.Dependencies) > 0 && !isManifest(s.File) {
			continue
		}
		if placeHolds(c, s) && nameHolds(c, s) {
			return true
		}
	}
	return false
}

// Concerns is false if no condition can hold for a command, or for any file that it changes.
func Concerns(conditions []pack.Condition, command *shell.Command) bool {
	for i := range conditions {
		if c := &conditions[i]; len(c.Commands) == 0 || command != nil && anyCommand(c.Commands, command) {
			return true
		}
	}
	return false
}

// holds tries the cheap keys first, so that most calls compile no pattern.
func (x *Context) holds(c *pack.Condition, s *Subject) bool {
	return nameHolds(c, s) && placeHolds(c, s) && x.callHolds(c, s) && x.textHolds(c, s) &&
		(c.Not == nil || !x.holds(c.Not, s)) &&
		(len(c.Exists) == 0 || slices.ContainsFunc(c.Exists, x.exists)) &&
		(c.Evidence != pack.FailingTest || x.TestsFailing()) &&
		(c.Evidence != pack.Failure || x.Past().Failed()) &&
		(!c.UserSaid.IsSet() || granted(&c.UserSaid, x.Prompts())) &&
		(len(c.UserAsked) == 0 || x.asked(c.UserAsked, s))
}

func (x *Context) exists(name string) bool { return paths.Exists(filepath.Join(x.Root, name)) }

// nameHolds tries the keys that say what sort of subject a condition is about.
func nameHolds(c *pack.Condition, s *Subject) bool {
	return (len(c.Commands) == 0 || s.Command != nil && anyCommand(c.Commands, s.Command)) &&
		(len(c.Tools) == 0 || s.Call != nil && (anyGlob(c.Tools, s.Call.Tool) || anyGlob(c.Tools, s.Call.CommonTool()))) &&
		(len(c.Loses) == 0 || s.Loss != nil && slices.Contains(c.Loses, s.Loss.Kind))
}

func (x *Context) callHolds(c *pack.Condition, s *Subject) bool {
	if s.Command == nil && (c.Arguments.IsSet() || c.Typed.IsSet() || len(c.Rewrites) > 0) {
		return false
	}
	return (len(c.Modes) == 0 || slices.Contains(c.Modes, x.Mode)) &&
		(!c.Temporary || x.isTemporary(s)) &&
		(!c.Input.IsSet() || s.Call != nil && c.Input.Match(sortedJSON(s.Call.Input))) &&
		(!c.Arguments.IsSet() || c.Arguments.Match(arguments(s.Command))) &&
		(!c.Typed.IsSet() || c.Typed.Match(x.typed(s.Command))) &&
		(len(c.Rewrites) == 0 || x.rewrites(c.Rewrites, s))
}

func (x *Context) isTemporary(s *Subject) bool {
	path := s.Place.abs
	if path == "" && s.Command != nil && !s.Command.Remote {
		path = cmp.Or(s.Command.Git().Dir, s.Command.Dir)
	}
	return path != "" && change.NewTemp(x.Root).Holds(path)
}

// typed is all that says what a command is aimed at: its folder in the project,
// its settings, and its words both before and after they are expanded.
func (x *Context) typed(c *shell.Command) string {
	folder, _ := strings.CutPrefix(c.Dir, x.Root)
	if folder == c.Dir {
		folder = ""
	}
	return strings.Join(slices.Concat([]string{folder}, c.Env, []string{c.Typed, c.String(), c.Stdin}), "\n")
}

func placeHolds(c *pack.Condition, s *Subject) bool {
	if c.ClientRuns && (s.File == nil || !client.InProse(s.File.Path)) {
		return false
	}
	if len(c.Paths)+len(c.Names)+len(c.Words)+len(c.Folders) == 0 {
		return true
	}
	return s.Place.abs != "" &&
		(len(c.Words) == 0 || anyWord(c.Words, s.Place.words)) &&
		(len(c.Folders) == 0 || anyWord(c.Folders, s.Place.folders)) &&
		(len(c.Paths) == 0 || slices.ContainsFunc(c.Paths, s.Place.matches)) &&
		(len(c.Names) == 0 || slices.ContainsFunc(c.Names, s.Place.matches))
}

func (x *Context) textHolds(c *pack.Condition, s *Subject) bool {
	f := s.File
	if f == nil {
		return !c.Added.IsSet() && !c.Content.IsSet() && !c.Comment.IsSet() && !c.FileComment.IsSet() &&
			!c.CommentsOnly && !c.Only.IsSet() && c.NewTables == nil && c.Template == nil && len(c.Settings)+len(c.Dependencies)+len(c.NamedIn) == 0
	}
	return (!c.Added.IsSet() || c.Added.Match(f.Texts().Added())) &&
		(!c.Content.IsSet() || c.Content.Match(f.Texts().After) || c.Content.Match(f.Texts().Before)) &&
		(!c.Comment.IsSet() || anyComment(&c.Comment, f.Texts().New, f.Ext())) &&
		(!c.FileComment.IsSet() || anyComment(&c.FileComment, f.Texts().After, f.Ext())) &&
		(!c.CommentsOnly || keepsCode(f)) &&
		(!c.Only.IsSet() || changesOnly(&c.Only, f)) &&
		(c.NewTables == nil || onlyCreates(c.NewTables, f)) &&
		(c.Template == nil || addsValue(c.Template, f)) &&
		(len(c.Settings) == 0 || changesSetting(c.Settings, f)) &&
		(!c.ClientRuns || !client.OnlyProse(f.Path, []byte(f.Texts().Before), []byte(f.Texts().After))) &&
		(len(c.Dependencies) == 0 || addsDependency(c.Dependencies, s)) &&
		(len(c.NamedIn) == 0 || x.named(c.NamedIn, s))
}

func anyGlob(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return matches(glob, name) })
}

func matches(glob, name string) bool { return doublestar.MatchUnvalidated(glob, name) }

func anyWord(wanted, words []string) bool {
	return slices.ContainsFunc(wanted, func(want string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, want) })
	})
}
