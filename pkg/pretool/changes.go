package pretool

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/match"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/snapshot"
)

// Changes judges what really changed in a tree, by the triggers on paths and
// content. With a Session, each trigger speaks once about each file.
func (j Judge) Changes(diffs ...*snapshot.Diff) Verdict {
	v := Verdict{done: true}
	t := j.trial(&v, nil)
	defer t.commits.Close()
	for _, diff := range diffs {
		local := snapshot.Diff{Root: change.Real(cmp.Or(diff.Root, j.Set.Root)), Changes: diff.Changes}
		t.Files = append(t.Files, change.OfDiff(&local, &t.commits, v.warn)...)
	}
	// The hooks themselves write the log, also while a command runs.
	t.Files = slices.DeleteFunc(t.Files, func(f *change.File) bool { return strings.Contains(f.Path, pack.Folder+"/acceptance-log.") })
	subjects := j.fileSubjects(nil, t.Files)
	for _, trigger := range j.Set.Triggers() {
		if trigger.Flat == nil {
			t.try(trigger, subjects)
		} else if slices.Contains([]string{"", "Write", "Edit"}, trigger.Flat.Tool) {
			t.tryAsCalls(trigger, subjects)
		}
	}
	told := func(f Finding) string { return "told:" + f.ID + ":" + f.Path }
	if j.Session != nil {
		v.Findings = slices.DeleteFunc(v.Findings, func(f Finding) bool { return j.Session.Has(told(f)) })
	}
	v.conclude()
	for _, f := range v.Findings {
		if f.told {
			t.met = append(t.met, told(f))
		}
	}
	t.remember()
	return v
}

// tryAsCalls shows a pretool.v1 trigger each change as the call that would have made it.
func (t *trial) tryAsCalls(trigger *pack.Trigger, subjects []match.Subject) {
	for _, s := range subjects {
		if s.File.Kind != change.Edited || s.File.Texts().New == "" {
			continue
		}
		tool, key := cmp.Or(trigger.Flat.Tool, "Write"), "content"
		if tool == "Edit" {
			key = "new_string"
		}
		input, _ := json.Marshal(map[string]string{"file_path": s.File.Path, key: s.File.Texts().New}) // strings always encode
		s.Call = &hook.Call{Tool: tool, Input: input}
		t.try(trigger, []match.Subject{{Call: s.Call}, s})
	}
}
