package pretool

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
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
	// Ask says that the client puts the blocked call to the user.
	Ask bool `json:"ask,omitempty"`
	// ID and Message are those of the firmest trigger that was not met.
	ID       string    `json:"id,omitempty"`
	Message  string    `json:"message,omitempty"`
	Findings []Finding `json:"findings"`
	// Warnings say what could not be checked.
	Warnings []string `json:"warnings,omitempty"`

	payload *hook.Payload // which is answered, if a client sent one
	seen    map[[2]string]bool
	done    bool // the changes have been made
	// objections names all that was not met, whether or not Findings has room for it.
	objections []string
	// firm says that some objection is not one to leave to the user.
	firm bool
	// unchecked is why the look at what would be lost did not end.
	unchecked error
	// spare is how many characters the message leaves free.
	spare int
}

// A Finding is a trigger that matched.
type Finding struct {
	ID   string    `json:"id"`
	Type pack.Type `json:"type"`
	// Met says that what the trigger asks for was there.
	Met bool `json:"met"`
	// Path is relative to the project, for a file inside it.
	Path string `json:"path,omitempty"`
	// Names are the new dependencies at fault, or the branch or stash at stake.
	Names []string `json:"names,omitempty"`

	trigger *pack.Trigger
	excerpt string // for the log, which redacts it
	subject string // tells one objection from another
	ask     bool
	told    bool // the message covers it
}

func newFinding(trigger *pack.Trigger, s *match.Subject, root string, met bool) Finding {
	f := Finding{ID: trigger.ID, Type: trigger.Type, Met: met, Names: s.Names, trigger: trigger}
	switch {
	case s.File != nil:
		f.Path = shown(s.Place.Rel)
		f.excerpt, f.subject = f.Path, s.File.Path
	case s.Command != nil:
		f.excerpt = shown(s.Command.String())
		if s.Loss != nil && s.Loss.Path != "" && s.Command.Stdout == s.Loss.Path {
			f.excerpt += " > " + s.Loss.Path
		}
		f.subject = strings.Join([]string{s.Command.Dir, s.Command.Typed, s.Command.String(), s.Command.Stdin}, "\x00")
	default:
		f.excerpt, f.subject = s.Call.Tool, s.Call.Tool+string(s.Call.Input)
	}
	if s.Loss != nil {
		f.Path, f.subject = s.Place.Rel, f.subject+s.Loss.Path+s.Loss.Name
		if s.Loss.Path != "" && !paths.Within(s.Loss.Path, change.Real(root)) {
			f.Path = paths.Shorten(s.Loss.Path, paths.Home())
		}
	}
	return f
}

func shown(text string) string { return strings.ReplaceAll(text, shell.Unknown, "…") }

// add keeps one finding for each trigger and file, and one that is not met above all.
func (v *Verdict) add(f Finding) {
	if !f.Met {
		v.objections, v.firm = append(v.objections, f.ID+" "+f.subject), v.firm || !f.ask
	}
	key := [2]string{f.ID, f.Path}
	if f.Path == "" {
		key[1] = strings.Join(f.Names, " ")
	}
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
	list := slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool { return f.Met || v.firm && f.ask })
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
	v.Message = combined(groups, v.spare)
	if v.Message == "" {
		message := first.trigger.Message
		if v.done {
			message = cmp.Or(first.trigger.After, message)
		}
		v.Message, unmet = word(first.ID, message, groups[0], v.spare), groups[0]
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
func combined(groups [][]Finding, spare int) string {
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
	if room(id, reason) < spare {
		return ""
	}
	return hook.Message(id, reason)
}

// room is how many more characters a message could take.
func room(id, reason string) int {
	return hook.MaxMessage - utf8.RuneCountInString("[quellis:"+id+"] "+reason)
}

// word fills in a message. The names give way, never the advice.
func word(id, message string, group []Finding, spare int) string {
	if group[0].trigger.Flat == nil {
		names := group[0].Names
		for _, f := range group[1:] {
			if f.Path == "" {
				names = append(slices.Clip(names), f.Names...)
			}
		}
		message = strings.ReplaceAll(message, "{name}", text.Shorten(strings.Join(names, ", "), room(id, message)-spare+len("{name}")))
		message = strings.ReplaceAll(message, "{file}", fileList(group, room(id, message)-spare+len("{file}")))
	}
	return text.Shorten(hook.Message(id, message), hook.MaxMessage-spare)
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
	if text := inFolder(paths); text != "" && utf8.RuneCountInString(text) <= width {
		return text
	}
	more := ""
	if len(group) > 1 {
		more = fmt.Sprintf(" and %d more", len(group)-1)
	}
	return text.Shorten(names[0], width-len(more)) + more
}

// inFolder sums up many files by the folder that holds them all, or returns "".
func inFolder(files []string) string {
	const many = 10
	dir := filepath.Dir(files[0])
	for _, file := range files {
		for dir != "." && dir != "/" && !paths.Within(file, dir) {
			dir = filepath.Dir(dir)
		}
	}
	if len(files) < many || dir == "." {
		return ""
	}
	return "many files in " + dir
}
