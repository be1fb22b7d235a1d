package pretool

import (
	"bytes"
	"strings"
	"testing"

	"example.com/crate/internal/quellis/memory"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/snapshot"
)

// diff really runs a script and returns what it changed.
func (p *project) diff(script string) *snapshot.Diff {
	p.t.Helper()
	before, err := snapshot.Take(p.root, snapshot.Options{})
	p.must(err)
	p.sh(script)
	after, err := before.Again()
	p.must(err)
	return snapshot.Compare(before, after)
}

func TestChanges(t *testing.T) {
	const migration = "echo 'ALTER TABLE a ADD b int;' > migrations/002.sql"
	for script, id := range map[string]string{
		"echo A=1 > .env":                             "env-file-write",
		"rm .env.local":                               "env-file-write",
		migration:                                     "migration-backfill",
		migration + "; git add -A":                    "migration-backfill",
		"echo b >> auth/a.go":                         "auth-rationale",
		"echo 'b // ADR-3' >> auth/a.go":              "",
		"echo '  ' >> auth/a.go":                      "",
		"echo '// b' >> db.ts":                        "",
		"echo 'sql`${b}`' >> db.ts":                   "sql-tagged-template",
		"touch auth/a.go .env.test; rm db.ts":         "",
		"git mv auth/a.go auth/b.go":                  "",
		"git checkout -q other":                       "",
		"git checkout -q other -- .":                  "",
		"git pull -q --ff-only . other":               "",
		"git merge -q --no-ff -m m other":             "",
		"git merge -q --no-ff --no-commit other":      "",
		"git merge -q --squash other":                 "",
		"git merge -q --squash other; rm .env.local":  "env-file-write",
		"rm .env.test":                                "env-file-write",
		"git checkout -q other; echo c >> payment.go": "money-failing-test",

		migration + "; sleep 0.05; git add -A; git commit -qm b":                       "migration-backfill",
		`echo '{"dependencies": {"jose": "2", "zod": "1"}}' > package.json`:            "",
		`echo '{"dependencies": {"jose": "1", "passport": "1"}}' > package.json`:       "auth-library",
		"mkdir -p node_modules/a/auth; cd node_modules/a; echo a | tee .env auth/a.js": "",
		"echo secrets >> secrets.yaml":                                                 "secrets-yaml",
	} {
		p := newProject(t, map[string]string{
			"auth/a.go": "// rationale: from last year\na\n", "migrations/001.sql": "DROP TABLE a;\n", "db.ts": "sql`${a}`\n", ".env.test": "A=1\n",
			"package.json": `{"dependencies": {"jose": "1"}}`, ".gitignore": ".env\n.env.local\n", ".env.local": "A=1", ".quellis/packs/old.toml": oldPack,
		})
		p.commit()
		p.sh("git checkout -qb other; echo c | tee -a auth/a.go payment.go migrations/003.sql; git rm -q .env.test; git add -A; git commit -qm c; git checkout -q main")
		var document bytes.Buffer
		p.must(p.diff(script).Write(&document))
		v, err := Changes(&document, ".")
		p.must(err)
		expect(t, v, id, script)
	}
}

func TestChangesWithoutGitOrStats(t *testing.T) {
	p := newProject(t, map[string]string{"migrations/1.sql": "DROP TABLE a;"})
	v, err := Changes(strings.NewReader(`{"schema": "fs-diff.v1", "changes": [{"path": "migrations/1.sql", "kind": "created"}]}`), p.root)
	p.must(err)
	expect(t, v, "migration-backfill", "a hand-written diff")

	v, err = Changes(strings.NewReader(`{"changes": [{"path": ".env", "kind": "created"}]}`), p.root)
	p.must(err)
	expect(t, v, "env-file-write", "a file that is no longer there")
}

func TestEachChangeIsToldOnce(t *testing.T) {
	p := newProject(t, nil)
	p.commit()
	j := Judge{Set: pack.Load(p.root), Session: memory.Scratch()}
	const script = "mkdir -p migrations; echo x | tee -a .env migrations/1.sql"
	for _, id := range []string{"env-file-write", "migration-backfill", ""} {
		expect(t, j.Changes(p.diff(script)), id, "the same files again")
	}
}
