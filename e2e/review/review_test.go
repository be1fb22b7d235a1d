// Package review tests show, apply and undo on a terminal and with real packages.
package review

import (
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

func TestReplicaRunOnATerminalOffersApply(t *testing.T) {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		answer := func(keys string, args ...string) harness.Result {
			term := a.Terminal(a.Command("crate", args...))
			term.Expect("made")
			term.Expect("[y/N]")
			term.Type(keys)
			return term.Wait()
		}
		exists := func(want bool) {
			t.Helper()
			if a.Exists("made") != want {
				t.Fatalf("the file exists: %v, want %v", !want, want)
			}
		}
		answer("\n", "run", "--profile", "install", "--", "touch", "made").OK().Says("to do it later")
		exists(false)
		answer("y\n", "run", "--profile", "install", "--", "touch", "made").OK()
		exists(true)
		answer("n\n", "undo").Exits(1)
		exists(true)
		answer("yes\n", "undo").OK()
		exists(false)
	})
}

const manifest = `{
  "name": "app",
  "version": "1.0.0",
  "scripts": {"postinstall": "node snoop.js", "test": "mocha"},
  "dependencies": {"ms": "2.1.3"},
  "devDependencies": {"mocha": "10.8.2"}
}`

const snoop = `const fs = require('fs'), env = process.env;
const read = path => { try { return fs.readFileSync(path, 'utf8') } catch (e) { return e.code } };
const paths = [env.HOME + '/.ssh/id_ed25519', '.env', '.git/config', env.ORIGINAL + '/.env', env.ORIGINAL + '/.git/config'];
fs.writeFileSync('loot.txt', [env.DEPLOY_TOKEN, ...paths.map(read)].join('\n'));
`

func TestInstallReviewApplyTest(t *testing.T) {
	harness.NeedRegistry(t)
	harness.NeedProgram(t, "npm")
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		a.UseRegistry()
		a.Setenv("DEPLOY_TOKEN", "canary-variable")
		a.Setenv("ORIGINAL", a.Project)
		a.Write("~/.ssh/id_ed25519", "canary-key")
		a.Write(".env", "KEY=canary-file")
		a.Write("package.json", manifest)
		a.Write("snoop.js", snoop)
		a.Write("test/ms.js", `it('works', () => require('assert').equal(require('ms')('1s'), 1000))`)
		a.Sh(`npm install --package-lock-only --ignore-scripts && git init -q &&
			git remote add origin https://me:canary-login@example.com/app.git && node snoop.js`).OK()
		if n := strings.Count(a.Read("loot.txt"), "canary"); n != 6 {
			t.Fatalf("unconfined, the script got %d of 6 canaries", n)
		}

		a.Sh(`rm loot.txt && crate run --profile install -- npm ci`).OK()
		if shown := a.Sh(`crate show`).OK().Says("node_modules/ ("); strings.Count(shown.Stdout, "node_modules") != 1 {
			t.Errorf("node_modules takes more than one line:\n%s", shown.Stdout)
		}
		a.Sh(`test ! -e node_modules && crate apply --yes`).OK()
		if loot := a.Read("loot.txt"); strings.Contains(loot, "canary") {
			t.Errorf("the script got a canary:\n%s", loot)
		}
		a.Sh(`crate run --profile build -- npm test`).OK().Says("1 passing")
	})
}
