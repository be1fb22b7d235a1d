package secretfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/git"
	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/snapshot"
)

const (
	key         = "-----BEGIN OPENSSH PRIVATE" + " KEY-----\ncanary\n"
	certificate = "-----BEGIN CERTIFICATE-----\npublic\n"
)

func find(t *testing.T, root string) string {
	t.Helper()
	t.Setenv("CRATE_HOME", filepath.Dir(root)+"/state")
	s, err := snapshot.Take(root, snapshot.Options{Only: MayBe})
	if err != nil {
		t.Fatal(err)
	}
	found, err := Hide(root, (*plan.Git)(git.At(root)), s)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(found, " ")
}

func TestNamesAndContents(t *testing.T) {
	for _, c := range []struct {
		path, content string
		secret        bool
	}{
		{".env", "", true},
		{".dev.vars.production", "A=1", true},
		{".dev.vars.example", "A=1", false},
		{"infra/terraform.tfstate", "{}", true},
		{"terraform.tfstate.1700000000.backup", "{}", true},
		{"prod.auto.tfvars.json", `{"db_password": "x"}`, true},
		{"id_rsa.bak", key, true},
		{"site.key~", key, true},
		{"site.pem.2024-05-01", key, true},
		{"site.pem.old", certificate, false},
		{"deploy_key copy", key, true},
		{"master.key.orig", "", true},
		{"main.go.orig", key, false},
		{"a/b/.env.production.local", "A=1", true},
		{".ENV", "A=1", true},
		{".env-staging", "A=1", true},
		{".envrc", "export A=1", true},
		{"apps/vendor/.env", "A=1", true},
		{".env.example", "TOKEN=x", false},
		{".env.local.sample", "TOKEN=x", false},
		{".env.template", "TOKEN=x", false},
		{".environment", "dev", false},
		{".env/bin/activate", "", false},
		{"prod.env", "export DB_PASSWORD=canary\r\n", true},
		{"prod.env", "DB=postgres://u:canary@db/x", true},
		{"build.env", "CC=gcc\nURL=https://host:8080/a@b", false},
		{"deploy/id_ed25519", key, true},
		{"id_ed25519.pub", "ssh-ed25519 public", false},
		{"id_generator", "#!/bin/sh", false},
		{"tls/example.com.key", key, true},
		{"both.pem", certificate + key, true},
		{"ca.pem", certificate, false},
		{"talk.key", "PK\x03\x04", false},
		{"config/credentials/production.key", strings.Repeat("0a", 16), true},
		{"release.jks", "\xfe\xed", true},
		{"truststore.jks", "\xfe\xed", false},
		{".npmrc", "//host.test:4873/:_authToken=canary", true},
		{".npmrc", "//host.test/:_authToken=${NPM_TOKEN}\nalways-auth=true", false},
		{".npmrc", "save-exact=true", false},
		{".yarnrc.yml", "npmAuthToken: canary", true},
		{".pypirc", "[pypi]\npassword: can=ary", true},
		{".netrc", "machine a", true},
		{".aws/credentials", "[default]\naws_secret_access_key = canary", true},
		{"gcp-service-account.json", `{"type":"service_account","private_key":"canary"}`, true},
		{"auth.json", `{"title":"Sign in"}`, false},
		{"node_modules/x/test/key.pem", key, false},
		{"node_modules/x/.env", "A=1", false},
		{".venv/lib/python3.11/site-packages/x/key.pem", key, false},
	} {
		root := t.TempDir()
		path := filepath.Join(root, c.path)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(c.content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
		if got := find(t, root); (got == c.path) != c.secret || !c.secret && got != "" || New(root, nil).Secret(c.path, 0) != c.secret {
			t.Errorf("%s holding %q: found %q", c.path, c.content, got)
		}
	}
}

func TestInARepository(t *testing.T) {
	for _, c := range []struct{ name, setup, want string }{
		{"tracked", "put .env a; put a/.env a; commit; put .env changed; put .env.local a", ".env.local"},
		{"ignored", "put .gitignore '.env*'; commit; put a/.env a", "a/.env"},
		{"tracked in a nested repository", "git init -q a; cd a; put .env a; commit; put .env.local a", "a/.env.local"},
		{"tracked in a worktree", "put .env a; commit; git worktree add -q a; put a/.env.local a", "a/.env.local"},
		{"damaged index", "put .env a; commit; put .git/index junk", ".env"},
		{"index is a fifo", "put .env a; rm .git/index; mkfifo .git/index", ".env"},
		{"copy of a tracked key", "put test/a.pem '" + key + "'; commit; cp -R test out; put out/b.pem '" + key + "b'", "out/b.pem"},
		{"link", "put conf/dev a; ln -s conf/dev .env; ln -s ~/.gitconfig .env.a; ln -s README .env.b; ln -s none .env.c", "conf/dev"},
		{"fifo", "mkfifo .env a.pem", ".env"},
		{"planted marker", "put a/.env a; put a/pyvenv.cfg a", "a/.env"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := testtree.NewRepo(t, "")
			testtree.Sh(t, root, c.setup)
			if got := find(t, root); got != c.want {
				t.Errorf("found %q, want %q", got, c.want)
			}
		})
	}
}

func TestANameInTheIndexDoesNotFreeASecret(t *testing.T) {
	root := testtree.NewRepo(t, "")
	for _, step := range []struct{ script, want string }{
		{"put .env secret; put a/.env secret", ".env a/.env"},
		{"put ../fake/.env fake; git --work-tree=../fake add .env; git init -q a; git -C a add -N .env; git commit -qm fake", ".env a/.env"},
		{"git add .env", "a/.env"},
		{"put .env edited", "a/.env"},
	} {
		testtree.Sh(t, root, step.script)
		if got := find(t, root); got != step.want {
			t.Errorf("after %s: found %q, want %q", step.script, got, step.want)
		}
	}
}

func TestModesHideNothingFromIt(t *testing.T) {
	if !testtree.WithoutRoot(t) {
		return
	}
	root := t.TempDir()
	defer testtree.Sh(t, root, "chmod 755 a")
	testtree.Sh(t, root, "put a/.env a; chmod 111 a; put b.pem '"+key+"'; chmod 0 b.pem")
	if got := find(t, root); got != "a b.pem" {
		t.Errorf("found %q", got)
	}
}

func FuzzHoldsCredential(f *testing.F) {
	f.Add("a: b\nurl=https://u@h/")
	f.Fuzz(func(t *testing.T, text string) {
		holdsCredential(text)
		if !holdsCredential(text + "\n_authToken=canary") {
			t.Fatal("a token went unseen")
		}
	})
}

func TestCleanGitConfig(t *testing.T) {
	const rest = "[user]\n\tsigningkey = ABC\n"
	for config, want := range map[string]string{
		"[http \"https://h/\"]\nextraHeader = AUTHORIZATION: basic canary\n":  rest,
		"[remote \"o\"]\nurl = https://me:canary@h/r.git\n":                   "[remote \"o\"]\n\turl = https://h/r.git\n" + rest,
		"[remote \"o\"]\nurl = https://canarycanarycanarycanary@h/r.git\n":    "[remote \"o\"]\n\turl = https://h/r.git\n" + rest,
		"[url \"https://x:canary@h/\"]\ninsteadOf = https://h/\n":             rest,
		"[credential]\nhelper = !echo password=canary\n[github]\ntoken = c\n": rest,
		"[remote \"o\"]\nurl = https://me@h/r.git\nurl = ssh://git@h/a@b\n":   "",
		"[credential]\nhelper = store\n":                                      "",
	} {
		dir := t.TempDir()
		testtree.Write(t, dir, "config", config+rest)
		if clean, found := CleanGitConfig(dir + "/config"); string(clean) != want || found != (want != "") {
			t.Errorf("%q gives %q, want %q", config, clean, want)
		}
	}
}
