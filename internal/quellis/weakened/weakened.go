// Package weakened notices tests that a change deleted, skipped or made easier
// to pass. It reads text, not behaviour, and there are good reasons for all three:
// its findings are for a person to look at, and never block anything.
package weakened

import (
	"fmt"
	"slices"
)

// A Kind is what became of a test.
type Kind string

// The kinds.
const (
	Deleted  Kind = "deleted"
	Skipped  Kind = "skipped"
	Weakened Kind = "weakened"
)

// A Finding is one test that checks less than it did.
type Finding struct {
	Path string
	Kind Kind
	// Test names a test or a group of them. It is "" for the file as a whole.
	Test string
	// Line is where the test begins: after the change or, if it is deleted, before.
	Line int
	// Detail is a few words of ours. It quotes nothing from the file.
	Detail string
}

// A File is a change to one file. A side on which it does not exist is "".
type File struct{ Path, Before, After string }

// Find compares two versions of one file.
func Find(path, before, after string) []Finding { return All([]File{{path, before, after}}) }

// All compares many files. A test that moved or was renamed is not deleted.
func All(files []File) []Finding {
	var findings []Finding
	var gone, added []*test
	for _, f := range files {
		if !MayHoldTests(f.Path) || f.Before == f.After || max(len(f.Before), len(f.After)) > maxFile {
			continue
		}
		after := testsOf(f.Path, f.After)
		pairs, left := pair(testsOf(f.Path, f.Before), after, func(t *test) string { return t.name })
		findings = append(findings, compareAll(pairs)...)
		gone, added = append(gone, left...), append(added, after...)
	}
	gone = slices.DeleteFunc(gone, func(t *test) bool { return t.group })
	for _, key := range []func(*test) string{
		func(t *test) string { return t.body },
		func(t *test) string { return t.name },
		// A test that took another's place is that one, rewritten.
		func(t *test) string { return t.path + "\x00" + t.follows },
	} {
		var pairs [][2]*test
		added = slices.DeleteFunc(added, func(t *test) bool { return t.paired || t.group })
		pairs, gone = pair(gone, added, key)
		findings = append(findings, compareAll(pairs)...)
	}
	for _, t := range gone {
		findings = append(findings, Finding{t.path, Deleted, t.name, t.line, "the test is gone"})
	}
	return findings
}

// pair gives each old test the first new one with its key, and returns those left over.
func pair(before, after []*test, key func(*test) string) (pairs [][2]*test, left []*test) {
	waiting := map[string][]*test{}
	for _, t := range after {
		waiting[key(t)] = append(waiting[key(t)], t)
	}
	for _, old := range before {
		same := waiting[key(old)]
		if len(same) == 0 {
			left = append(left, old)
			continue
		}
		same[0].paired, waiting[key(old)] = true, same[1:]
		pairs = append(pairs, [2]*test{old, same[0]})
	}
	return pairs, left
}

func compareAll(pairs [][2]*test) (findings []Finding) {
	for _, p := range pairs {
		if kind, detail := compare(p[0], p[1]); kind != "" {
			findings = append(findings, Finding{p[1].path, kind, p[1].name, p[1].line, detail})
		}
	}
	return findings
}

func compare(old, now *test) (Kind, string) {
	if old.text == now.text {
		return "", ""
	}
	was, is := measure(old.text), measure(now.text)
	switch {
	case is.skips > was.skips:
		return Skipped, "it is skipped, or allowed to fail"
	case is.focuses > was.focuses:
		return Skipped, "it is marked to run alone, which skips the others"
	case now.group:
		return "", ""
	case is.tautologies > was.tautologies:
		return Weakened, "an assertion can't fail"
	case is.assertions < was.assertions:
		return Weakened, fmt.Sprintf("its assertions went from %d to %d", was.assertions, is.assertions)
	case is.loose > was.loose && is.assertions-is.loose < was.assertions-was.loose:
		return Weakened, "an exact assertion became a loose one"
	}
	return "", ""
}
