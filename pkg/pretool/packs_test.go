package pretool

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

const oldPack = `schema_version = "pretool.v1"

[[trigger]]
id = "secrets-yaml"
type = "convention"
match_tool = "Write"
match_regex = '(?<!example\.)secrets\.yaml$'
suppress_if_content_matches = '(?i)^# reviewed'
block_reason = "Have it reviewed."

[[trigger]]
id = "escaped"
type = "convention"
match_tool = "Edit"
match_regex = '"new_string": "caf\\u00e9\\n<", "old_string"'
block_reason = "Matched in the JSON."

[[trigger]]
id = "any-tool"
match_regex = '^drop everything'
block_reason = "No."
`

func TestPretoolV1KeepsItsMeaning(t *testing.T) {
	p := newProject(t, map[string]string{".quellis/packs/core/pretool-triggers.toml": oldPack})
	expect(t, p.write("secrets.yaml", "a"), "secrets-yaml", "a path")
	expect(t, p.write("a.txt", "see secrets.yaml\nb"), "secrets-yaml", "any line of the content")
	expect(t, p.write("example.secrets.yaml", "a"), "", "lookbehind")
	expect(t, p.write("secrets.yaml", "# Reviewed\na"), "", "suppressed")
	expect(t, p.write("secrets.yaml", "a\n# reviewed"), "secrets-yaml", "a marker's ^ is the very start")
	expect(t, p.write("secrets.yaml", "# reviewed\ndrop everything"), "any-tool", "a marker hides no later trigger")
	expect(t, p.edit("secrets.yaml", "a", "b"), "", "another tool")
	expect(t, p.edit("a.txt", "a", "café\n<"), "escaped", "Python's JSON")
	expect(t, p.call("Grep", input{"pattern": "drop everything"}), "any-tool", "no tool named")
	expect(t, p.call("write_file", input{"file_path": "secrets.yaml", "content": "a"}), "secrets-yaml", "Gemini")
	expect(t, p.call("apply_patch", input{"command": "*** Add File: secrets.yaml\n+a"}), "secrets-yaml", "Codex")

	p.put(".quellis/config.toml", "[narrow.secrets-yaml]\nexcept_paths = ['dev/**']")
	expect(t, p.write("dev/secrets.yaml", "a"), "", "narrowed")
	expect(t, p.write("secrets.yaml", "a"), "secrets-yaml", "outside the exception")
	p.put(".quellis/config.toml", "[architect]\nintensity = 'chill'")
	expect(t, p.write("secrets.yaml", "a"), "", "a convention when chill")
	expect(t, p.bash("drop everything"), "any-tool", "no type is non-negotiable")
}

func TestNarrowingTheCore(t *testing.T) {
	p := newProject(t, map[string]string{".quellis/config.toml": `
disable = ["convention.sql-tagged-template"]
[narrow."convention.money-*"]
paths = ["server/"]
[narrow."non-negotiable.package-publish"]
except_commands = ["npm --registry=http://localhost*"]
`})
	expect(t, p.write("a.ts", "sql`SELECT * FROM a WHERE b = ${b}`"), "", "switched off")
	expect(t, p.write("a.ts", "q(`SELECT * FROM a WHERE b = ${b}`)"), "sql-interpolation", "its sibling")
	expect(t, p.write("web/billing.ts", "a"), "", "outside the paths")
	expect(t, p.write("server/billing.ts", "a"), "money-failing-test", "inside them")
	expect(t, p.bash("npm publish --registry http://localhost:4873/"), "", "the exception")
	expect(t, p.bash("npm publish"), "package-publish", "the rule")
}

func TestABrokenPackIsReportedWhileTheCoreStaysOn(t *testing.T) {
	p := newProject(t, map[string]string{".quellis/packs/a.toml": "[[trigger"})
	start, err := Hook(bytes.NewReader(p.payload("SessionStart", "", nil)))
	p.must(err)
	for _, v := range []Verdict{start, p.bash("ls")} {
		if v.Block || len(v.Warnings) != 1 || !strings.Contains(v.Warnings[0], ".quellis/packs/a.toml:1") {
			t.Errorf("got %+v", v)
		}
	}
	if !p.bash("npm publish").Block {
		t.Error("the core is off")
	}
}

const ownPack = `schema = "pack.v1"

[[trigger]]
id = "apply"
type = "convention"
message = "Plan first."
when = [{ commands = ["terraform apply -auto-approve", "kubectl ** delete ns prod*"] }, { tools = ["mcp__db__*"], input = '(?i)\bdrop\b' }]
unless = [{ user_said = '(?i)go ahead' }]
example = [
  { expect = "block", command = "terraform -chdir=infra apply -auto-approve" },
  { expect = "block", command = "kubectl --request-timeout 5 delete ns production" },
  { expect = "block", tool = "mcp__db__query", input = '{"sql": "DROP TABLE a"}' },
  { expect = "allow", command = "terraform apply" },
  { expect = "allow", command = "terraform apply -auto-approve", user_said = "Go ahead." },
]

[[trigger]]
id = "debug"
type = "convention"
message = "Take the debugger out of {file}."
when = [{ paths = ["@code"], added = '\bdebugger\b' }]
example = [
  { expect = "block", path = "a.js", text = "debugger" },
  { expect = "allow", path = "a.js", text = "debugger\nb", files = { "a.js" = "debugger\n" } },
]
`

func TestCheckRunsExamples(t *testing.T) {
	p := newProject(t, map[string]string{".quellis/packs/own.toml": ownPack, "bad.toml": strings.Replace(ownPack, `text = "debugger" }`, `text = "x" }`, 1)})
	for _, path := range []string{".quellis/packs/own.toml", ".quellis", "."} {
		if r := Check(filepath.Join(p.root, path)); r.String() != "1 pack, 7 examples, 0 problems" {
			t.Errorf("%s: %v %v", path, r, r.Problems)
		}
	}
	err := errors.Join(Check(filepath.Join(p.root, "bad.toml")).Problems...)
	if err == nil || !strings.HasSuffix(err.Error(), `trigger "debug": example 1: it should be blocked, and is allowed`) {
		t.Errorf("got %v", err)
	}
}

const gatePack = `schema = "pack.v1"

[[gate]]
id = "deployed"
requires = "smoke"
advice = "Run make smoke."
claim = [{ says = 'deployed' }]
example = [
  { expect = "block", says = "It is deployed." },
  { expect = "allow", says = "It is not deployed. All tests pass." },
  { expect = "allow", says = "It is deployed.", command = "make smoke", output = "up" },
  { expect = "block", says = "It is deployed.", command = "make smoke", output = "down" },
]

[[runner]]
kind = "smoke"
commands = ["make smoke"]
fail = ['^down']
`

func TestCheckRunsGateExamples(t *testing.T) {
	p := newProject(t, map[string]string{"good.toml": gatePack, "bad.toml": strings.Replace(gatePack, "^down", "^dawn", 1)})
	if r := Check(filepath.Join(p.root, "good.toml")); r.String() != "1 pack, 4 examples, 0 problems" {
		t.Errorf("%v: %v", r, r.Problems)
	}
	err := errors.Join(Check(filepath.Join(p.root, "bad.toml")).Problems...)
	if err == nil || !strings.HasSuffix(err.Error(), `gate "deployed": example 4: it should be blocked, and is allowed`) {
		t.Errorf("got %v", err)
	}
}

func TestCheckReadsContracts(t *testing.T) {
	const contract = "schema_version = 'contract.v1'\nstatus = 'draft'\n[[claim]]\nid = 'a'\nblock_reason = 'No.'\nclaim_regex = "
	p := newProject(t, map[string]string{
		".quellis/contracts/active.toml": "schema_version = 'contract.pointer.v1'\ntask_id = 'good'",
		".quellis/contracts/good.toml":   contract + "'(?<!not )done'",
		".quellis/contracts/bad.toml":    contract + "'(done'",
	})
	for name, want := range map[string]int{"active.toml": 0, "good.toml": 0, "bad.toml": 1} {
		if r := Check(filepath.Join(p.root, ".quellis/contracts", name)); len(r.Problems) != want {
			t.Errorf("%s: %v", name, r.Problems)
		}
	}
}

func TestAProjectsOwnWordsComeFirst(t *testing.T) {
	p := newProject(t, map[string]string{".quellis/packs/old.toml": oldPack})
	expect(t, p.bash("drop everything; npm publish"), "any-tool", "the core objects too")
}

func TestTheCoreIsAnOrdinaryPack(t *testing.T) {
	if r := Check("../pack/core/triggers.toml"); len(r.Problems) > 0 || r.Examples == 0 {
		t.Errorf("%v: %v", r, r.Problems)
	}
}
