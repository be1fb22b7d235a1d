package pretool

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/crate/internal/quellis/match"
	"example.com/crate/internal/shell"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// VerdictSchema names the document that --json prints.
const VerdictSchema = "pretool-verdict.v1"

// A Verdict is the outcome for one call, or one set of changes.
type Verdict struct {
	Schema string `json:"schema"`
	Block  bool   `json:"block"`
	// ID and Message are those of the firmest trigger that was not met.
	ID       string    `json:"id,omitempty"`
	Message  string    `json:"message,omitempty"`
	Findings []Finding `json:"findings"`
	// Warnings say what could not be checked.
	Warnings []string `json:"warnings,omitempty"`

	payload *hook.Payload // which is answered, if a client sent one
	seen    map[[2]string]bool
	done    bool // the changes have been made
}

// A Finding is a trigger that matched.
type Finding struct {
	ID   string    `json:"id"`
	Type pack.Type `json:"type"`
	// Met says that what the trigger asks for was there.
	Met bool `json:"met"`
	// Path is relative to the project, for a file inside it.
	Path string `json:"path,omitempty"`
	// Names are the new dependencies at fault.
	Names []string `json:"names,omitempty"`

	trigger *pack.Trigger
	excerpt string // for the log, which redacts it
	told    bool   // the message covers it
}

func newFinding(trigger *pack.Trigger, s *match.Subject, met bool) Finding {
	f := Finding{ID: trigger.ID, Type: trigger.Type, Met: met, Names: s.Names, trigger: trigger}
	switch {
	case s.File != nil:
		f.Path = shown(s.Place.Rel)
		f.excerpt = f.Path
	case s.Command != nil:
		f.excerpt = shown(s.Command.String())
	default:
		f.excerpt = s.Call.Tool
	}
	return f
}

func shown(text string) string { return strings.ReplaceAll(text, shell.Unknown, "…") }

// add keeps one finding for each trigger and file, and one that is not met above all.
func (v *Verdict) add(f Finding) {
	key := [2]string{f.ID, f.Path}
	if met, ok := v.seen[key]; ok && (!met || f.Met) {
		return
	}
	if v.seen == nil {
		v.seen = map[[2]string]bool{}
	}
	v.seen[key], v.Findings = f.Met, append(v.Findings, f)
}

func (v *Verdict) warn(err error) {
	if err != nil && !slices.Contains(v.Warnings, err.Error()) {
		v.Warnings = append(v.Warnings, err.Error())
	}
}

// unparsed says that a script was read only in part. The parser's own words
// stay out of it, since they may quote a secret.
func (v *Verdict) unparsed(err error) {
	if !errors.Is(err, shell.ErrLimit) {
		err = errors.New("the command is not valid shell, so only its start was checked")
	}
	v.warn(err)
}

func (v *Verdict) unmet() []Finding {
	list := slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool { return f.Met })
	if firm := slices.IndexFunc(list, func(f Finding) bool { return f.Type == pack.NonNegotiable }); firm >= 0 {
		id := list[firm].ID
		return slices.DeleteFunc(list, func(f Finding) bool { return f.ID != id })
	}
	return list
}

// conclude words the block. It names all that is missing if that fits, so that
// the next try gets through.
func (v *Verdict) conclude() {
	v.Schema, v.Findings = VerdictSchema, append([]Finding{}, v.Findings...)
	unmet := v.unmet()
	if len(unmet) == 0 {
		return
	}
	first := unmet[0]
	v.Block, v.ID = true, first.ID
	groups := byTrigger(unmet)
	v.Message = combined(groups)
	if v.Message == "" {
		message := first.trigger.Message
		if v.done {
			message = cmp.Or(first.trigger.After, message)
		}
		v.Message, unmet = word(first.ID, message, groups[0]), groups[0]
	}
	covered := map[*pack.Trigger]bool{}
	for _, f := range unmet {
		covered[f.trigger] = true
	}
	for i, f := range v.Findings {
		v.Findings[i].told = !f.Met && covered[f.trigger]
	}
}

func byTrigger(findings []Finding) (groups [][]Finding) {
	for i, f := range findings {
		if i == 0 || f.trigger != findings[i-1].trigger {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], f)
	}
	return groups
}

// combined joins the short advice of several triggers, or returns "".
func combined(groups [][]Finding) string {
	if len(groups) < 2 {
		return ""
	}
	var parts []string
	previous := ""
	for _, group := range groups {
		advice := group[0].trigger.Advice
		if advice == "" {
			return ""
		}
		advice = strings.ReplaceAll(advice, "{name}", strings.Join(group[0].Names, ", "))
		if files := fileList(group, 40); files != previous && files != "" {
			advice, previous = files+": "+advice, files
		}
		parts = append(parts, advice)
	}
	id, reason := groups[0][0].ID, strings.Join(parts, "; ")+"."
	if room(id, reason) < 0 {
		return ""
	}
	return hook.Message(id, reason)
}

// room is how many more characters a message could take.
func room(id, reason string) int {
	return hook.MaxMessage - utf8.RuneCountInString("[quellis:"+id+"] "+reason)
}

// word fills in a message. The names give way, never the advice.
func word(id, message string, group []Finding) string {
	if group[0].trigger.Flat == nil {
		names := strings.Join(group[0].Names, ", ")
		message = strings.ReplaceAll(message, "{name}", text.Shorten(names, room(id, message)+len("{name}")))
		message = strings.ReplaceAll(message, "{file}", fileList(group, room(id, message)+len("{file}")))
	}
	return hook.Message(id, message)
}

func fileList(group []Finding, width int) string {
	var paths, names []string
	for _, f := range group {
		paths, names = append(paths, f.Path), append(names, filepath.Base(f.Path))
	}
	for _, list := range [][]string{paths, names} {
		if text := strings.Join(list, ", "); utf8.RuneCountInString(text) <= width {
			return text
		}
	}
	more := ""
	if len(group) > 1 {
		more = fmt.Sprintf(" and %d more", len(group)-1)
	}
	return text.Shorten(names[0], width-len(more)) + more
}
