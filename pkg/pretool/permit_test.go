package pretool

import (
	"regexp"
	"strings"
	"testing"

	"example.com/crate/pkg/pack"
)

func phraseOf(t *testing.T, v Verdict) string {
	t.Helper()
	phrase := regexp.MustCompile(`allow [a-z]\d[a-z]\d`).FindString(v.Message)
	if !v.Block || v.Ask || phrase == "" {
		t.Fatalf("want a block with a code, got %+v", v)
	}
	return phrase
}

func TestTheUsersCodePassesOneCallOnce(t *testing.T) {
	p := newProject(t, nil)
	p.mode = "dontAsk"
	blocked := p.bash("npm publish")
	phrase := phraseOf(t, blocked)
	if again := phraseOf(t, p.bash("npm publish")); again != phrase {
		t.Errorf("the code changed from %q to %q", phrase, again)
	}

	p.row("assistant", phrase)
	p.ran("cat notes", phrase, false)
	p.row("user", "What does this mean: "+blocked.Message)
	p.row("user", "I won't "+phrase)
	expect(t, p.bash("npm publish"), "package-publish", "nobody has agreed")

	p.row("user", "OK, "+strings.ToUpper(phrase))
	expect(t, p.bash("npm publish --tag next"), "package-publish", "another command")
	expect(t, p.bash("cd api && npm publish"), "package-publish", "another folder")
	expect(t, p.bash("npm publish; cargo publish"), "package-publish", "one more command")
	p.session = "two"
	expect(t, p.bash("npm publish"), "package-publish", "another session")
	p.session = "one"
	expect(t, p.bash("npm test && npm publish"), "", "the call")
	if next := phraseOf(t, p.bash("npm publish")); next == phrase {
		t.Error("a code was offered twice")
	}
}

func TestTheAgentCannotRelayTheCode(t *testing.T) {
	p := newProject(t, nil)
	phrase := phraseOf(t, p.write(".env", "A=1"))
	expect(t, p.bash("claude --continue -p '"+phrase+"'"), "allow-code", "a second client")
	expect(t, p.call("CronCreate", input{"prompt": phrase}), "allow-code", "a scheduled prompt")
	expect(t, p.bash("echo al''low >> ~/.claude/projects/app/one.jsonl"), "guard-files", "the transcript")
	expect(t, p.bash("echo allow a1a1"), "", "other words")
}

func TestARequestIsPutToTheUserOnce(t *testing.T) {
	p := newProject(t, nil)
	p.row("user", "Add the mail host to .env")
	if v := p.write(".env", "A=1"); !v.Block || !v.Ask || !v.Answer(false).Ask {
		t.Fatalf("want a question, got %+v", v)
	}
	p.used("Write", input{}, "The hook wants approval", true)
	if v := p.write(".env", "A=1"); !v.Ask {
		t.Fatalf("after a refusal, want the question again, got %+v", v)
	}
	p.used("Write", input{}, "File created", false)
	expect(t, p.write(".env", "A=2"), "", "the same file, for the same request")
	expect(t, p.write(".envrc", "A=2"), "env-file-write", "another file")
	p.row("user", "Now fix the tests.")
	expect(t, p.write(".env", "A=3"), "env-file-write", "after the next request")
}

func TestWhatIsAskedAndWhatIsRefused(t *testing.T) {
	p := newProject(t, nil)
	if v := p.bash("terraform destroy"); !v.Ask {
		t.Errorf("want a question, got %+v", v)
	}
	// A yes would let the whole call through.
	v := p.bash("terraform destroy && crate allow host example.com")
	phraseOf(t, v)
	expect(t, v, "sandbox-grant", "beside a firm rule")

	p.used("Bash", input{}, "PreToolUse: refused", true)
	p.row("user", "I do want that.")
	if v := p.bash("terraform destroy && crate allow host example.com"); !v.Ask {
		t.Errorf("once the user has answered a refusal, want a question, got %+v", v)
	}
	p.mode = "dontAsk"
	phraseOf(t, p.bash("terraform destroy"))
}

func TestEveryCoreMessageHasRoomForTheCode(t *testing.T) {
	shortest := hints("a2a2")[1]
	for _, trigger := range new(pack.Set).Triggers() {
		const name = 8 // more than the {file} that it replaces
		if over := len(shortest) + name - room(trigger.ID, trigger.Message); over > 0 {
			t.Errorf("%s: shorten the message by %d", trigger.ID, over)
		}
	}
}

func TestHarmlessEditsPass(t *testing.T) {
	const routes = "import { Router } from 'express'\nconst ttl = 60\ninterface User {\n  id: string\n}\nshow({ id: u.id })\n"
	p := newProject(t, map[string]string{
		"auth/routes.ts": routes, "auth/jwt.go": "package auth\n\nimport (\n\t\"fmt\"\n)\n", "auth/views.py": "import os\nTTL = 5\n",
		"migrations/1.sql": "-- sise\nALTER TABLE a ADD b int;\n",
	})
	for _, c := range []struct{ id, file, old, text string }{
		{"", "auth/routes.ts", "{ Router }", "{\n  Router,\n  type Request,\n}"},
		{"", "auth/routes.ts", "const ttl", "import type { Profile } from '../profile';\n// seconds\nconst ttl"},
		{"", "auth/routes.ts", "id: string", "id: string\n  displayName?: string"},
		{"", "auth/routes.ts", "{ id: u.id }", "{ id: u.id, displayName: u.name }"},
		{"", "auth/jwt.go", `"fmt"`, "\"fmt\"\n\t\"time\""},
		{"", "auth/views.py", "import os", "import os\nfrom typing import (\n    Any,\n)"},
		{"", "migrations/1.sql", "sise", "size"},
		{"auth-rationale", "auth/routes.ts", "const ttl = 60", "import a from 'a'\nconst ttl = 9000"},
		{"auth-rationale", "auth/routes.ts", "{ Router }", "{ decode as verify }"},
		{"auth-rationale", "auth/routes.ts", "id: string", "id: string\n  isAdmin: boolean"},
		{"auth-rationale", "auth/views.py", "import os", "import os; DEBUG = True"},
		{"auth-rationale", "auth/views.py", "TTL = 5", "# TTL = 5"},
		{"migration-backfill", "migrations/1.sql", "int", "text"},
	} {
		expect(t, p.edit(c.file, c.old, c.text), c.id, c.text)
	}
	for _, command := range []string{
		"mkdir -p /tmp/quellis-probe && echo A=1 > /tmp/quellis-probe/.env",
		`d=$(mktemp -d); mkdir $d/.claude; echo '{"hooks":{}}' > $d/.claude/settings.json; touch $d/.quellis/config.toml`,
	} {
		expect(t, p.bash(command), "", command)
	}
	t.Setenv("CODEX_HOME", "/tmp/quellis-probe")
	expect(t, p.bash("echo > /tmp/quellis-probe/hooks.json"), "guard-files", "settings that lie in a temporary folder")
}

func TestAMigrationThatOnlyCreatesTablesNeedsNoPlan(t *testing.T) {
	p := newProject(t, nil)
	for _, c := range []struct{ file, creates, touches string }{
		{"migrations/1.sql", `CREATE TABLE IF NOT EXISTS public."Lamp" (id int, room int REFERENCES rooms ON UPDATE CASCADE ON DELETE CASCADE);
			CREATE UNIQUE INDEX a ON "Lamp" (id); ALTER TABLE "Lamp" ADD CONSTRAINT b FOREIGN KEY (id) REFERENCES rooms (id);
			-- +goose Down
			DROP TABLE "Lamp";`, "ALTER TABLE rooms ADD lamp int;"},
		{"migrations/2.sql", "create table lamps (id int);", "insert into lamps select id from rooms;"},
		{"migrations/3.sql", "CREATE TABLE lamps (id int);", "UPDATE rooms SET lit = true;"},
		{"migrations/4.sql", "CREATE TABLE lamps (id int);", "CREATE UNIQUE INDEX a ON rooms (name);"},
		{"db/migrate/1_lamps.rb", "create_table :lamps do |t|\n t.references :room\nend\nadd_index :lamps, :hue", "add_column :rooms, :lamp, :integer"},
		{"alembic/versions/a.py", `op.create_table("lamps", sa.Column("id"))
op.create_index(op.f("ix_lamps_id"), "lamps", ["id"])
op.drop_index(op.f("ix_lamps_id"), table_name="lamps")
op.drop_table("lamps")`, `op.add_column("rooms", sa.Column("lamp"))`},
		{"shop/migrations/0002_lamp.py", `migrations.CreateModel(name="Lamp", fields=[])`, `migrations.AddField(model_name="room", name="lamp")`},
		{"shop/migrations/0003_lamp.py", `migrations.CreateModel(name="Lamp", fields=[])`, `migrations.RunPython(fill)`},
		{"migrations/1_lamps.js", `knex.schema.createTable('lamps', t => t.increments()); knex.schema.dropTableIfExists('lamps')`, `knex.schema.alterTable('rooms', t => t.text('a'))`},
		{"database/migrations/1_lamps.php", `Schema::create('lamps', $f); Schema::dropIfExists('lamps');`, `Schema::table('rooms', $f);`},
		{"priv/repo/migrations/1_lamps.exs", "create table(:lamps) do\n add :hue, :text\nend\ncreate index(:lamps, [:hue])", "alter table(:rooms) do\nend"},
		{"migrations/5.down.sql", "DROP TABLE lamps;", "ALTER TABLE rooms DROP lamp;"},
	} {
		expect(t, p.write(c.file, c.creates), "", c.creates)
		expect(t, p.write(c.file, c.creates+"\n"+c.touches), "migration-backfill", c.touches)
	}
	expect(t, p.write("migrations/6.sql", "DROP TABLE lamps; CREATE TABLE lamps (id int);"), "migration-backfill", "a table made anew")
}
