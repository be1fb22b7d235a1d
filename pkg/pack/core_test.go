package pack

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/client"
	"example.com/crate/internal/compiled"
)

// TestCoreIsCurrent also generates core.go, under -update.
func TestCoreIsCurrent(t *testing.T) {
	if problems := parseCore(t).verify(); problems != nil {
		t.Fatal(problems)
	}
	p := parseCore(t) // again, because verify leaves the patterns compiled
	for _, trigger := range p.Triggers {
		trigger.Examples = nil
	}
	compiled.Check(t, "core.go", "the triggers in core/", "core", p)
}

// parseCore joins the core's files of triggers. Each may use the lists of those before it.
func parseCore(t *testing.T) *Pack {
	all := &Pack{Path: "core", Schema: Schema, Lists: clientLists()}
	for _, name := range []string{"core/triggers.toml", "core/loss.toml", "core/remote.toml", "core/bypass.toml"} {
		maps.Copy(core.Lists, all.Lists) // where Parse looks for a list that the file lacks
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		p, err := Parse(name, data)
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(all.Lists, p.Lists)
		all.Triggers = append(all.Triggers, p.Triggers...)
	}
	return all
}

// clientLists spells the clients' files as a pack's globs: those in which every
// change counts, and those in which some settings do.
func clientLists() map[string][]string {
	lists := map[string][]string{}
	add := func(name string, items ...string) {
		lists[name] = slices.Compact(slices.Sorted(slices.Values(append(lists[name], items...))))
	}
	for _, c := range client.All() {
		folder := ""
		if c.Hooks.File != "" {
			add("client-files", "**/"+path.Dir(c.Hooks.File)) // removing it removes the hooks
			folder = path.Base(c.UserFolders[len(c.UserFolders)-1])
		}
		for _, userFolder := range c.UserFolders {
			if c.Transcripts != "" { // which is where the guard reads the user's consent
				add("client-files", userFolder+"/"+c.Transcripts+"/**/*.jsonl")
			}
		}
		for _, f := range c.Files {
			if f.Prose {
				continue // which the condition client_runs sees to
			}
			list := "client-files"
			if f.Keys != nil {
				list = "client-settings"
				add("client-keys", f.Keys...)
			}
			for _, name := range f.Paths {
				add(list, "**/"+strings.ToLower(name)+"/**")
				// The user's own folder holds the same files, and a variable can move it.
				for _, userFolder := range c.UserFolders {
					if rest, ok := strings.CutPrefix(name, folder+"/"); ok && path.Base(userFolder) != folder {
						add(list, userFolder+"/"+rest+"/**")
					}
				}
			}
		}
	}
	return lists
}
