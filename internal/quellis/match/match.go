// Package match says whether a pack's condition holds for a part of a call.
package match

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/client"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// A Subject is what a condition is tried on: a call, one of its commands, or a
// file that it changes.
type Subject struct {
	Call    *hook.Call
	Command *shell.Command
	File    *change.File
	Place   Place
	// Names are the new dependencies that a condition found and no document names.
	Names []string
}

// A Context answers the questions that reach beyond the call.
type Context struct {
	Root         string
	TestsFailing func() bool
	Prompts      func() []string
	// Files is all that the call changes.
	Files []*change.File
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

// Possible is false if the subject's path alone rules out every condition.
func Possible(conditions []pack.Condition, s *Subject) bool {
	for i := range conditions {
		c := &conditions[i]
		if (len(c.Commands) == 0 || s.Command != nil) && (len(c.Dependencies) == 0 || isManifest(s.File)) && placeHolds(c, s) {
			return true
		}
	}
	return false
}

// holds tries the cheap keys first, so that most calls compile no pattern.
func (x *Context) holds(c *pack.Condition, s *Subject) bool {
	return callHolds(c, s) && placeHolds(c, s) && x.textHolds(c, s) &&
		(c.Not == nil || !x.holds(c.Not, s)) &&
		(c.Evidence == "" || x.TestsFailing()) &&
		(!c.UserSaid.IsSet() || granted(&c.UserSaid, x.Prompts()))
}

func callHolds(c *pack.Condition, s *Subject) bool {
	if len(c.Tools) > 0 && (s.Call == nil || !anyGlob(c.Tools, s.Call.Tool) && !anyGlob(c.Tools, s.Call.CommonTool())) {
		return false
	}
	if len(c.Commands) > 0 && (s.Command == nil || !anyCommand(c.Commands, s.Command)) {
		return false
	}
	return !c.Input.IsSet() || s.Call != nil && c.Input.Match(sortedJSON(s.Call.Input))
}

func placeHolds(c *pack.Condition, s *Subject) bool {
	if c.ClientRuns && (s.File == nil || !client.InProse(s.File.Path)) {
		return false
	}
	if len(c.Paths)+len(c.Names)+len(c.Words)+len(c.Folders) == 0 {
		return true
	}
	return s.File != nil &&
		(len(c.Words) == 0 || anyWord(c.Words, s.Place.words)) &&
		(len(c.Folders) == 0 || anyWord(c.Folders, s.Place.folders)) &&
		(len(c.Paths) == 0 || slices.ContainsFunc(c.Paths, s.Place.matches)) &&
		(len(c.Names) == 0 || slices.ContainsFunc(c.Names, s.Place.matches))
}

func (x *Context) textHolds(c *pack.Condition, s *Subject) bool {
	f := s.File
	if f == nil {
		return !c.Added.IsSet() && !c.Content.IsSet() && !c.Comment.IsSet() && !c.FileComment.IsSet() &&
			!c.CommentsOnly && c.Template == nil && len(c.Settings)+len(c.Dependencies)+len(c.NamedIn) == 0
	}
	return (!c.Added.IsSet() || c.Added.Match(f.Texts().Added())) &&
		(!c.Content.IsSet() || c.Content.Match(f.Texts().After) || c.Content.Match(f.Texts().Before)) &&
		(!c.Comment.IsSet() || anyComment(&c.Comment, f.Texts().New, f.Ext())) &&
		(!c.FileComment.IsSet() || anyComment(&c.FileComment, f.Texts().After, f.Ext())) &&
		(!c.CommentsOnly || keepsCode(f)) &&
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
