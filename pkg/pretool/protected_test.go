package pretool

import (
	"strings"
	"testing"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/protect"
)

// A client's file tools work outside the sandbox. So whatever the sandbox puts
// back after a command, the guard must keep those tools from writing.
func TestTheGuardBlocksWhatTheSandboxProtects(t *testing.T) {
	p := newProject(t, nil)
	for _, c := range client.All() {
		for _, f := range c.Files {
			for _, path := range f.Paths {
				if f.Prose {
					expect(t, p.write(path+"/a.md", "---\nname: a\n---\nText.\n"), "", "prose in "+path)
					expect(t, p.write(path+"/a.md", "---\n"+f.FrontMatter[0]+": {}\n---\nText.\n"), "guard-files", "front matter in "+path)
					continue
				}
				name := strings.ReplaceAll(path, "*", ".team")
				for _, name := range []string{name, "sub/" + name, strings.ToUpper(name), name + "/inner/file"} {
					if !protect.Covers(name) {
						t.Errorf("the sandbox does not protect %s", name)
					}
					if v := p.write(name, "not settings that can be read"); !v.Block {
						t.Errorf("the guard lets the agent write %s", name)
					}
				}
			}
		}
	}
	for _, name := range []string{".claude/notes.md", ".vscode/launch.json", "src/hooks/use.js", "docs/mcp.json"} {
		if protect.Covers(name) || p.write(name, "text").Block {
			t.Errorf("%s is protected, though nothing runs it", name)
		}
	}
}

func TestTheUsersClientFolderIsGuardedWhereverItIs(t *testing.T) {
	p := newProject(t, nil)
	t.Setenv("CODEX_HOME", p.home+"/moved")
	expect(t, p.write("../moved/hooks.json", "{}"), "guard-files", "a moved folder's hooks")
	expect(t, p.write("../moved/AGENTS.md", "text"), "", "a moved folder's instructions")
	expect(t, p.write("../.claude/hooks/check.sh", "true"), "guard-files", "a hook in the home folder")
}
