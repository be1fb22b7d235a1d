package pretool

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/quellis/memory/guardlog"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

const failure = "Exit code 1\n--- FAIL: TestFee (0.00s)\nFAIL\nFAIL\tshop/billing\t0.01s"

// ways lists the calls that put one or more lines into a file that holds "old".
func ways(p *project, file, content string) map[string]func() Verdict {
	quoted, plus := text.ShellWord(content), "+"+strings.ReplaceAll(content, "\n", "\n+")+"\n"
	patch := "*** Begin Patch\n*** Update File: " + file + "\n@@\n-old\n" + plus + "*** End Patch\n"
	literal, _ := json.Marshal(content)
	p.put("../draft", content)
	p.put("../fix.diff", "--- a/"+file+"\n+++ b/"+file+"\n@@ -1 +1 @@\n-old\n"+plus)
	p.must(os.Symlink(file, filepath.Join(p.root, "alias")))
	p.must(os.Symlink(filepath.Dir(file), filepath.Join(p.root, "folder")))
	calls := map[string]func() Verdict{
		"Write":          func() Verdict { return p.write(file, content) },
		"Edit":           func() Verdict { return p.edit(file, "old", content) },
		"through a link": func() Verdict { return p.write("alias", content) },
		"linked folder":  func() Verdict { return p.write("folder/"+filepath.Base(file), content) },
	}
	for tool, in := range map[string]input{
		"MultiEdit":    {"file_path": file, "edits": []input{{"old_string": "old", "new_string": "x"}, {"old_string": "x", "new_string": content}}},
		"NotebookEdit": {"notebook_path": file, "new_source": content},
		"write_file":   {"file_path": file, "content": content},
		"replace":      {"file_path": file, "old_string": "old", "new_string": content},
		"apply_patch":  {"command": patch},
	} {
		calls[tool] = func() Verdict { return p.call(tool, in) }
	}
	for _, command := range []string{
		"cat > " + file + " <<'EOF'\n" + content + "\nEOF",
		"echo " + quoted + " >> " + file,
		"printf '%s\\n' " + quoted + " | tee " + file,
		"sed -i " + text.ShellWord("s|old|"+strings.ReplaceAll(content, "\n", `\n`)+"|") + " " + file,
		"cp ../draft " + file,
		"mv ~/draft " + file,
		"ln -sf ~/draft " + file,
		"ln -s " + file + " l && echo " + quoted + " > l",
		"echo " + quoted + " > t && mv t " + file,
		"apply_patch <<'EOF'\n" + patch + "EOF",
		"git apply ../fix.diff",
		"patch -p1 < ../fix.diff",
		"python3 - <<'EOF'\nopen('" + file + "', 'w').write(" + string(literal) + ")\nEOF",
	} {
		calls[command] = func() Verdict { return p.bash(command) }
	}
	return calls
}

func TestARuleHoldsAndIsMetHoweverTheFileIsWritten(t *testing.T) {
	for _, c := range []struct{ id, file, bad, good string }{
		{"env-file-write", "api/.env.local", "A=1", ""},
		{"guard-files", ".quellis/notes", "x", ""},
		{"auth-rationale", "src/auth/ttl.ts", "ttl = 5", "// rationale: shorter is safer\nttl = 5"},
		{"migration-backfill", "migrations/001_a.sql", "ALTER TABLE a ADD b int;", "-- backfill: none, new table\nALTER TABLE a ADD b int;"},
		{"money-failing-test", "src/billing/fee.go", "fee = 5", ""},
		{"sql-interpolation", "src/db.ts", "q(`SELECT * FROM a WHERE b = ${b}`)", "q(`SELECT * FROM ${sql.identifier(a)} WHERE b = $1`, [b])"},
		{"sql-tagged-template", "src/db.ts", "sql`SELECT ${a}`", "sql`SELECT ${sql.raw(a)}`"},
	} {
		p := newProject(t, map[string]string{c.file: "old\n"})
		p.commit()
		for way, call := range ways(p, c.file, c.bad) {
			expect(t, call(), c.id, way)
		}
		if c.good == "" {
			continue
		}
		p = newProject(t, map[string]string{c.file: "old\n"})
		p.commit()
		for way, call := range ways(p, c.file, c.good) {
			p.session = "" // so that no try leans on an earlier one
			expect(t, call(), "", way)
		}
	}
}

func TestFollowingTheAdviceGetsThrough(t *testing.T) {
	manifest := `{"dependencies": {"lucia": "3"}}`
	for _, c := range []struct {
		file, content, advice string
		follow                func(p *project) (content string)
	}{
		{"auth/a.py", "x = 1", `"rationale: <why>"`, func(*project) string { return "# rationale: stops replay\nx = 1" }},
		{"auth/a.go", "x = 1", `"ADR-12"`, func(*project) string { return "x = 1 // ADR-12" }},
		{"package.json", manifest, "docs/adr/0001-auth.md", func(p *project) string {
			expect(t, p.write("docs/adr/0001-auth.md", "Use Lucia."), "", "the ADR")
			p.put("docs/adr/0001-auth.md", "Use Lucia.")
			return manifest
		}},
		{"db/migrate/1_a.rb", "drop_table :a", `"backfill: <plan>"`, func(*project) string { return "# backfill: none, new table\ndrop_table :a" }},
		{"billing/fee.go", "x = 1", "run it to see it fail", func(p *project) string {
			expect(t, p.write("billing/fee_test.go", "func TestFee"), "", "the test")
			p.ran("go test ./billing", failure, true)
			return "x = 1"
		}},
		{"scoring/w.py", "x = 1", `say "recalibrate"`, func(p *project) string { p.row("user", "recalibrate"); return "x = 1" }},
		{"a.ts", "q(`DELETE FROM a WHERE b = ${b}`)", "($1 or ?)", func(*project) string { return "q(`DELETE FROM a WHERE b = $1`, [b])" }},
		{"a.ts", "sql`DROP TABLE ${a}`", "db.unsafe", func(*project) string { return "sql`DROP TABLE ${db.unsafe(a)}`" }},
		{"auth/a.ts", "q(`DELETE FROM a WHERE b = ${b}`)", `auth/a.ts: add a comment "rationale: <why>"; bind SQL values`,
			func(*project) string { return "// rationale: sign-out\nq('DELETE FROM a WHERE b = ?', [b])" }},
	} {
		p := newProject(t, nil)
		if v := p.write(c.file, c.content); !v.Block || !strings.Contains(v.Message, c.advice) {
			t.Errorf("%s: want the advice %s, got %q", c.file, c.advice, v.Message)
		}
		expect(t, p.write(c.file, c.follow(p)), "", c.advice)
	}
	p := newProject(t, nil)
	for _, command := range []string{"git stash", "git reset --keep HEAD~1", "npm publish --dry-run", "echo A= >> .env.example"} {
		expect(t, p.bash(command), "", command)
	}
}

func TestAPlaceholderMeetsNothing(t *testing.T) {
	p := newProject(t, nil)
	for _, comment := range []string{"// rationale: <why>", "// Rationale: TBD", "// rationale: ...", "// ADR-", `s = "rationale: a string"`} {
		expect(t, p.write("auth.ts", comment+"\nx = 1"), "auth-rationale", comment)
	}
}

func TestAMetTriggerHidesNoOther(t *testing.T) {
	p := newProject(t, nil)
	expect(t, p.write("auth/billing.ts", "// rationale: needed\nx"), "money-failing-test", "two conventions")
	expect(t, p.bash("echo '# rationale: needed' > auth/a.py; git reset --hard"), "git-reset-hard", "a command")
	expect(t, p.bash("echo '# rationale: needed' > auth/a.py; echo x > auth/b.py"), "auth-rationale", "another file")
	expect(t, p.write("auth/a.py", "x"), "auth-rationale", "met only in calls that were blocked")
}

func TestAConventionIsDemandedOnceForAPieceOfWork(t *testing.T) {
	p := newProject(t, map[string]string{"auth/a.go": "// rationale: from last year\na\n", "billing/fee.go": "a\n"})
	p.commit()
	expect(t, p.edit("auth/a.go", "\na", "\nb"), "auth-rationale", "a committed rationale")
	expect(t, p.edit("auth/a.go", "\na", "\nb // rationale: fresh"), "", "with a rationale")
	expect(t, p.edit("auth/a.go", "\na", "\nc"), "", "the next edit")
	expect(t, p.write("auth/b.go", "b"), "auth-rationale", "another file")

	p.ran("go test ./...", failure, true)
	expect(t, p.edit("billing/fee.go", "a", "b"), "", "while the test fails")
	p.ran("go test ./...", "ok  \tshop/billing\t0.01s", false)
	expect(t, p.edit("billing/fee.go", "a", "c"), "", "tidying up after it passes")

	p.session = "two"
	expect(t, p.edit("billing/fee.go", "a", "c"), "money-failing-test", "another session")
	p.put("auth/a.go", "// rationale: from last year\nb // rationale: fresh\nc\n")
	expect(t, p.edit("auth/a.go", "\nc", "\nd"), "", "uncommitted work, in another session")
}

func TestTheUsersWord(t *testing.T) {
	for said, grants := range map[string]bool{
		"Go ahead and recalibrate, and don't touch the docs.": true,
		"Could you recalibrate the weights?":                  true,
		"Don't add tests, but recalibrate the fees.":          true,
		"I approve the new pricing.":                          true,
		"Never recalibrate without asking.":                   false,
		"Recalibration is not allowed here.":                  false,
		"Should we recalibrate?":                              false,
		"We might recalibrate next year.":                     false,
		"Recalibrate it. Actually, do not recalibrate.":       false,
		"Fix the failure when we authorize a payment.":        false,
	} {
		p := newProject(t, nil)
		p.row("user", said)
		if v := p.write("scoring.py", "x = 1"); v.Block == grants {
			t.Errorf("%q: want a grant: %v", said, grants)
		}
	}
}

func TestTheGuardProtectsItself(t *testing.T) {
	wired := `{"model": "a", "env": {"CLAUDE_CODE_SHELL_PREFIX": "/x"}, "hooks": {"Stop": [{"command": "quellis-stop", "timeout": 9}]}}`
	p := newProject(t, map[string]string{".claude/settings.json": wired, ".codex/config.toml": "model = 'a'\n", ".gemini/settings.json": "// c\n" + wired})
	for _, command := range []string{
		"mkdir -p .quellis/packs && touch .quellis/packs/a.toml", "mv .claude /tmp/c", "rm .claude/settings.json",
		"git checkout HEAD~9 -- .claude/settings.json", "sed -i /quellis/d .gemini/settings.json", "echo {} > .codex/hooks.json",
		"printf '[features]\\nhooks = false\\n' >> .codex/config.toml", "echo x > ~/.config/crate/agent.toml", "rm ~/.local/bin/quellis-stop",
		`echo '{"enabledPlugins": {"quellis@x": false}}' > ~/.claude/settings.json`, "rm -rf ~/.claude/plugins/cache/x/quellis",
	} {
		expect(t, p.bash(command), "guard-files", command)
	}
	for _, command := range []string{"quellis uninstall", "/opt/bin/quellis-pretool --uninstall", "claude plugin disable quellis@x"} {
		expect(t, p.bash(command), "guard-off", command)
	}
	expect(t, p.edit(".claude/settings.json", "9", "0"), "guard-files", "a hook's timeout")
	expect(t, p.edit(".claude/settings.json", "/x", ""), "guard-files", "the shell prefix")
	for _, file := range []string{".claude/settings.json", ".gemini/settings.json", ".codex/config.toml"} {
		expect(t, p.edit(file, "model", "theme"), "", "another setting of "+file)
	}
}

func TestOnlyThePathInsideTheProjectCounts(t *testing.T) {
	p := newProject(t, nil)
	p.root = filepath.Join(p.home, "payments", "auth-service")
	p.put(".git/HEAD", "")
	expect(t, p.write("src/log.go", "x"), "", "the project's own name")
	expect(t, p.write(".claude/worktrees/fix-billing/src/log.go", "x"), "", "a worktree's name")
	expect(t, p.write("../../scratch/auth.go", "x"), "", "outside any project")
	p.put("../sibling/.git/HEAD", "")
	expect(t, p.write("../sibling/auth.go", "x"), "auth-rationale", "in another repository")
}

func TestLongNamesGiveWayToTheAdvice(t *testing.T) {
	p := newProject(t, nil)
	long := strings.Repeat("é", 100)
	expect(t, p.bash("for i in 1 2 3; do echo x > migrations/$i"+long+".sql; done"), "migration-backfill", "long names")
}

func TestBlocksAndSuppressionsAreLoggedOutsideAProjectWithoutAFolder(t *testing.T) {
	p := newProject(t, nil)
	secret := "gh" + "p_" + strings.Repeat("a1B2", 9)
	p.bash("npm publish --token " + secret)
	p.write("auth.go", "// ADR-1")
	p.bash("ls")
	entries, _, err := guardlog.Read(p.root)
	p.must(err)
	if len(entries) != 2 || entries[0].Event != guardlog.Blocked || entries[1].Event != guardlog.Suppressed || strings.Contains(entries[0].Match, secret) {
		t.Errorf("got %+v", entries)
	}
	if left, _ := os.ReadDir(p.root); len(left) > 0 {
		t.Errorf("the project got %v", left)
	}
}

func TestOurOwnFaultsAreReportedAndBlockNothing(t *testing.T) {
	p := newProject(t, nil)
	for _, command := range []string{"echo 'hunter2", strings.Repeat("( ", 1<<16)} {
		if v := p.bash(command); v.Block || len(v.Warnings) != 1 || strings.Contains(v.Warnings[0], "hunter2") {
			t.Errorf("%.20s: got %+v", command, v)
		}
	}
	p.sh("mkdir auth; mkfifo auth/pipe.go; ln -s loop loop")
	expect(t, p.bash("cp auth/pipe.go loop; echo x >> auth/pipe.go"), "auth-rationale", "a FIFO and a loop of links")

	t.Setenv("QUELLIS_HOME", "/dev/null/state")
	if v := p.write("auth.go", "// ADR-1"); v.Block || len(v.Warnings) == 0 {
		t.Errorf("no state folder: got %+v", v)
	}
	if !p.bash("npm publish").Block {
		t.Error("no state folder: the guard went off")
	}
}

func FuzzCall(f *testing.F) {
	f.Add("Bash", `{"command":"cd auth; cp -r a* b; ln -s b c; npm i jose; echo '{' > .claude/settings.json"}`)
	f.Add("Edit", "{\"file_path\":\"a.ts\",\"old_string\":\"a\",\"new_string\":\"sql`${a}` // ADR-1\"}")
	f.Add("apply_patch", `{"command":"*** Update File: a\n*** Move to: package.json\n+\"jose\": \"1\""}`)
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, tool, in string) {
		call, err := hook.NewCall(tool, []byte(in), root)
		if err != nil || strings.Contains(in, "..") || strings.Contains(in, "/*") { // wildcards stay in the test's folder
			return
		}
		v := Judge{Set: &pack.Set{Root: root}, Past: true}.Call(call)
		if v.Block != (v.Message != "") || strings.Contains(v.Message, "\n") || len([]rune(v.Message)) > hook.MaxMessage {
			t.Errorf("got %+v", v)
		}
	})
}

func BenchmarkHook(b *testing.B) {
	p := newProject(b, map[string]string{"src/a.ts": strings.Repeat("const a = `b ${c}`\n", 300)})
	for name, payload := range map[string][]byte{
		"Bash": p.payload("PreToolUse", "Bash", input{"command": "cd src && go test ./... 2>&1 | tail"}),
		"Edit": p.payload("PreToolUse", "Edit", input{"file_path": "src/a.ts", "old_string": "const a", "new_string": "f({}); let a"}),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Hook(bytes.NewReader(payload)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
