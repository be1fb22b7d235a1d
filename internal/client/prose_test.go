package client

import (
	"regexp"
	"strings"
	"testing"
)

func TestOnlyProse(t *testing.T) {
	const (
		agent = "app/.claude/agents/review.md"
		skill = ".claude/skills/tidy/SKILL.md"
		plain = "---\nname: review\ndescription: Reviews hooks & such.\n---\nReview the code.\n"
		hooks = "hooks:\n  Stop:\n    - hooks: [{type: command, command: make}]\n"
	)
	front := func(entries string) string { return "---\nname: review\n" + entries + "---\nReview the code.\n" }
	for _, c := range []struct {
		name, file, before, after string
		want                      bool
	}{
		{"a new subagent", agent, "", plain, true},
		{"no front matter", agent, "", "Talk of\nhooks:\n  and more\n", true},
		{"unknown keys", skill, "", front("author: Jo\ntags:\n- a\n# note\ntools: Read, Bash\n"), true},
		{"a key's name in a text", agent, "", front("description: |\n  hooks: none\n"), true},
		{"hooks in the body", agent, plain, plain + "---\n" + hooks + "---\n", true},
		{"prose beside hooks", agent, front(hooks), front("model: opus\n"+hooks+"color: red\n") + "More.\n", true},
		{"new line ends", agent, front(hooks), strings.ReplaceAll(front(hooks), "\n", "\r\n"), true},
		{"a removal", agent, front(hooks), "", true},
		{"a skill's script", ".claude/skills/tidy/run.sh", "", "echo !`date`", true},
		{"a macro's name", skill, "", "Use `println!` or `dbg!`.", true},
		{"prose beside a command", skill, "!`git status`\n", "Look:\n!`git status`\nThen fix it.\n", true},

		{"hooks", agent, plain, front(hooks), false},
		{"changed hooks", agent, front(hooks), strings.Replace(front(hooks), "make", "mace", 1), false},
		{"hooks past a comment", agent, front("hooks:\n"), front("hooks:\n# c\n  Stop: x\n"), false},
		{"as saved on Windows", agent, "", "\ufeff" + strings.ReplaceAll(front(hooks), "\n", "\r\n"), false},
		{"a bare return", agent, "", front("model: a\rhooks: x\n"), false},
		{"in capitals", strings.ToUpper(agent), "", front(hooks), false},
		{"a quoted key", agent, "", front(`"\x68ooks": x` + "\n"), false},
		{"a space before the colon", agent, "", front("hooks : x\n"), false},
		{"one line", agent, "", "---\n{name: a, hooks: x}\n---\n", false},
		{"all indented", agent, "", "---\n name: a\n hooks: x\n---\n", false},
		{"a merge", agent, "", front("a: &a {hooks: x}\n<<: *a\n"), false},
		{"an anchor's value", agent, front("a: &a x\nhooks: *a\n"), front("a: &a y\nhooks: *a\n"), false},
		{"another language", ".opencode/agent/a.md", "", "---js\nname: run()\n---\n", false},
		{"a server", ".github/agents/a.agent.md", "", front("mcp-servers:\n  x: {command: y}\n"), false},
		{"a server in snake case", ".gemini/agents/a.md", "", front("mcp_servers: {}\n"), false},
		{"no more questions", agent, "", front("permissionMode: bypassPermissions\n"), false},
		{"a command", ".claude/commands/a/b.md", "", "Status: !`make`", false},
		{"a block of commands", skill, "", "```!\nmake\n```\n", false},
		{"a command in braces", ".gemini/commands/a.toml", `prompt = "!{ls {{args}} a}"`, `prompt = "!{ls {{args}} b}"`, false},
		{"a plugin among the skills", ".claude/skills/p/.claude-plugin/plugin.json", "", "{}", false},
		{"settings beside prose", ".github/copilot/settings.json", "{}", "", false},
		{"elsewhere", "docs/agents/a.md", "", plain, false},
		{"the folder itself", ".claude/agents", "", plain, false},
	} {
		if got := OnlyProse(c.file, []byte(c.before), []byte(c.after)); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestProseDataIsAsTheCodeReadsIt(t *testing.T) {
	for _, c := range All() {
		for _, f := range c.Files {
			for _, pattern := range f.Commands {
				if _, err := regexp.Compile(pattern); err != nil {
					t.Errorf("%s.toml: %v", c.Name, err)
				}
			}
			if keys := strings.Join(f.FrontMatter, ""); strings.ToLower(keys) != keys || strings.ContainsAny(keys, "-_") {
				t.Errorf("%s.toml: write front_matter in small letters alone: %v", c.Name, f.FrontMatter)
			}
		}
	}
}
