package ledger

import (
	"slices"
	"strings"

	"example.com/crate/internal/quellis/pattern"
)

// OtherCommit is what makes a result of CI stale that is about other code than the present.
const OtherCommit = "the commit"

// A remote follows the source to where CI sees it.
type remote struct {
	// committed and pushed are versions of the source.
	committed, pushed int
	// known says that a push was seen, or the user had the chance to make one.
	known bool
	// head has the id and the subject of the last commit, and former those of others.
	head, former []string
}

// maxFormer bounds the earlier commits that are remembered.
const maxFormer = 40

// commit reads git's "[branch 1a2b3c4] Subject".
func (r *remote) commit(version int, output string) {
	r.committed = version
	r.supersede()
	for line := range strings.Lines(output) {
		label, subject, ok := strings.Cut(strings.TrimSpace(line), "] ")
		id := label[strings.LastIndexByte(label, ' ')+1:]
		if !ok || !strings.HasPrefix(label, "[") || !isCommitID(id) {
			continue
		}
		r.head = []string{strings.Clone(id[:shortID])}
		if len(subject) >= 12 { // a shorter one could be any text
			r.head = append(r.head, strings.Clone(subject[:min(len(subject), 24)]))
		}
	}
}

func (r *remote) supersede() {
	r.former = append(r.former[max(0, len(r.former)-maxFormer):], r.head...)
	r.head = nil
}

// push reads git's "1a2b3c4..5d6e7f8  branch -> branch".
func (r *remote) push(output string) {
	r.pushed, r.known = r.committed, true
	for word := range strings.FieldsSeq(output) {
		from, to, _ := strings.Cut(word, "..")
		to = strings.TrimPrefix(to, ".")
		if isCommitID(from) && isCommitID(to) && len(r.head) < maxFormer {
			r.head, r.former = append(r.head, strings.Clone(to[:shortID])), append(r.former, strings.Clone(from[:shortID]))
		}
	}
}

// follow notes that git brought other content, which is as committed and pushed as what it replaced.
func (r *remote) follow(before, now int) {
	if r.committed == before {
		r.committed = now
	}
	if r.pushed == before {
		r.pushed = now
	}
	r.head, r.former = nil, nil
}

// yield notes that the user has had a turn, in which they may have committed and pushed.
func (r *remote) yield(version int) {
	if r.pushed != version {
		r.head = nil
		r.former = nil
	}
	r.committed, r.pushed, r.known = version, version, true
}

// isOfOtherCommit reports whether a command and its output name some commit, and not the last.
func (r *remote) isOfOtherCommit(text string) bool {
	holds := func(mark string) bool { return strings.Contains(text, mark) }
	if len(r.head) == 0 || slices.ContainsFunc(r.head, holds) {
		return false
	}
	named := pattern.Pattern{Source: `(commits/|--commit[ =]|head_?[sS]ha"?[:=] ?"?)[0-9a-f]{7}`}
	return slices.ContainsFunc(r.former, holds) || named.Match(text)
}

const shortID = 7

func isCommitID(s string) bool { return len(s) >= shortID && strings.Trim(s, "0123456789abcdef") == "" }
