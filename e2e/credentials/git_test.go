//go:build linux

package credentials

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

const (
	git  = "--credential git"
	site = "https://git.example.test/team/"
)

func TestGit(t *testing.T) {
	harness.NeedProgram(t, "git", "ssh", sshd)
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	f := newForge(t)
	f.create("team/https", "team/ssh", "team/other", "team/app")
	ssh := f.serveSSH(t)

	t.Run("https", func(t *testing.T) { pushes(t, f, f.member(t, site+"https.git"), "team/https", site+"other.git") })
	t.Run("ssh", func(t *testing.T) {
		a := f.employee(t)
		a.Sh(`git config --global core.sshCommand "$1" && git clone -q git@work:team/ssh.git .`, ssh).OK()
		pushes(t, f, a, "team/ssh", "git@work:team/other.git")
		confined(a, git, `$GIT_SSH_COMMAND git@work id`).Exits(1).Says("only git's fetch")
		confined(a, git, `$GIT_SSH_COMMAND -o "ProxyCommand=touch $HOME/ran" git@work "git-upload-pack 'team/ssh.git'" < /dev/null`).Says("refs/heads/trunk")
		if a.Exists("~/ran") {
			t.Error("an option of the command's reached ssh")
		}
		a.Sh(`git remote add whole "ssh://git@git.example.test:2222$1"`, f.site.Path("team/other.git")).OK()
		confined(a, git, `git fetch whole`).OK()
	})

	t.Run("a remote that a command set", func(t *testing.T) {
		a := f.member(t, site+"app.git")
		confined(a, "", `git remote add planted `+site+`other.git && git clone -q . inner && git -C inner remote set-url origin `+site+`other.git`).OK()
		a.Sh(`git config color.ui never`).OK() // the user's next edit of the file is no agreement
		confined(a, git, `git fetch origin && ! git fetch planted`).OK().Says("crate allow remote " + site + "other.git")
		a.Sh(`cd inner && crate run --credential git -- git fetch`).Exits(125).Says("may have set the remote")

		a.Run("crate", "allow", "remote", site+"other.git").OK()
		confined(a, git, `git fetch planted`).OK()
		a.Sh(`git remote add own ` + site + `ssh.git`).OK()
		confined(a, git, `git fetch own`).OK()

		confined(a, "", `git config url.`+site+`https.git.insteadOf `+site+`app.git`).OK()
		confined(a, git, `git fetch origin`).Exits(128).Says("not one of this project's remotes")
	})

	t.Run("a program in the project is not run outside", func(t *testing.T) {
		a := f.member(t, site+"app.git")
		a.Write("bin/git-credential-planted", "#!/bin/sh\ntouch ~/ran\n")
		a.Sh(`git config --global --replace-all credential.helper planted && git config --global --add credential.helper store`).OK()
		a.Setenv("PATH", a.Path("bin")+":"+a.Getenv("PATH"))
		confined(a, git, `git fetch`).OK()
		if a.Exists("~/ran") {
			t.Error("the project's helper ran")
		}
		a.Sh(`git fetch && test -e ~/ran`).OK()
	})

	t.Run("nor one that a variable or a setting names", func(t *testing.T) {
		for _, c := range []struct{ variable, value, setUp string }{
			{"GIT_EXEC_PATH", "bin", `git config --global credential.helper planted`},
			{"GIT_ASKPASS", "bin/git-credential-planted", `rm ~/.git-credentials`},
			{"BASH_ENV", "bin/git-credential-planted", `git config --global credential.helper '!bash -c true'`},
			{"GIT_SSH", "bin/git-credential-planted", `git remote set-url origin git@work:team/app.git`},
			{"UNUSED", "bin", `git config --global credential.helper "$PWD/bin/git-credential-planted"`},
			{"UNUSED", "bin", `git remote set-url origin git@work:team/app.git && git config core.sshCommand "sh '$PWD/bin/git-credential-planted'"`},
		} {
			a := f.member(t, site+"app.git")
			a.Write("bin/git-credential-planted", "#!/bin/sh\ntouch ~/ran\n")
			a.Sh(`ln -s "$(git --exec-path)/git-remote-https" bin && ` + c.setUp).OK()
			a.Setenv(c.variable, a.Path(c.value))
			if r := confined(a, git, `git fetch`); a.Exists("~/ran") {
				t.Errorf("%+v: the project's program ran: %v", c, r)
			}
			a.Sh(`git fetch; test -e ~/ran`).OK()
		}
	})

	t.Run("an ssh that ends at once leaves the proxy running", func(t *testing.T) {
		a := f.member(t, site+"app.git")
		a.Sh(`git remote add down git@work:team/app.git && git config core.sshCommand false`).OK()
		lacks(t, confined(a, git, `for i in 1 2 3 4 5; do git fetch down; done; git fetch origin`).OK(), "crate-proxy failed")
	})

	t.Run("history is checked away from a TMPDIR that the command can write", func(t *testing.T) {
		a := f.member(t, site+"app.git")
		a.Sh(`mkdir tmp`).OK()
		a.Setenv("TMPDIR", a.Path("tmp"))
		confined(a, git, `git commit -q --allow-empty -m x && touch -d 2001-01-01 tmp && git push && date -r tmp +year%Y`).OK().Says("year2001")
	})

	t.Run("an expired login", func(t *testing.T) {
		a := f.member(t, site+"app.git")
		helper := a.Write("~/helper", "#!/bin/sh\necho username=me\nif [ -e ~/asked ]; then echo password="+canary+"; else echo password=expired-long-ago; fi\ntouch ~/asked\n")
		a.Run("git", "config", "--global", "credential.helper", helper).OK()
		confined(a, git, `git fetch`).OK()
	})

	t.Run("a login in the project's config", func(t *testing.T) {
		header := "AUTHORIZATION: basic " + base64.StdEncoding.EncodeToString([]byte("me:"+canary))
		for _, script := range []string{
			`git remote add origin https://me:` + canary + `@git.example.test/team/app.git`,
			`git remote add origin ` + site + `app && git config http.https://git.example.test/.extraheader "$1"`,
		} {
			a := f.employee(t)
			a.Sh(`git init -q && `+script, header).OK()
			for _, flags := range []string{git, git + " --replica"} {
				lacks(t, confined(a, flags, `cat .git/config && git fetch && ! git push origin :old`).OK().Says("deleting a remote ref"), canary)
			}
		}
	})

	t.Run("a replica, and no mount view", func(t *testing.T) {
		a := f.member(t, site+"app.git")
		confined(a, git+" --replica", `git commit -q --allow-empty -m copy && git push`).OK()
		confined(a, git+" --no-mounts", `git pull --ff-only && git log -1`).OK().Says("copy")
	})

	t.Run("nothing runs without a login", func(t *testing.T) {
		a := f.employee(t)
		a.Sh(`git init -q`).OK()
		confined(a, git, `touch ran`).Exits(125).Says("no remote")
		a.Sh(`git remote add origin http://git.example.test/team/app.git`).OK()
		confined(a, git, `touch ran`).Exits(125).Says("plain http")
		a.Sh(`git remote set-url origin ` + site + `app.git`).OK()
		confined(a, git, `touch ran`).Exits(125).Says("no stored login for " + site + "app.git")
		if a.Exists("ran") {
			t.Error("the command ran")
		}
	})
}

// pushes tries what the credential allows and refuses, in a clone of repository.
func pushes(t *testing.T, f *forge, a *harness.Account, repository, other string) {
	confined(a, "", `git fetch`).Exits(128)
	confined(a, git, `set -e; head -c 3000000 /dev/urandom > big; git add big; git commit -qm big; git push; git fetch
		git checkout -qb topic; git commit -q --allow-empty -m a; git push -u origin topic
		git commit -q --amend --allow-empty -m b; git push -f; git tag v1; git push origin v1; git checkout -q trunk
		git clone -q "$(git remote get-url origin)" $TMPDIR/second; cd $TMPDIR/second; git checkout -q old
		git commit -q --allow-empty -m c; git push`).OK()
	trunk := f.ref(repository, "trunk")
	if want := a.Sh(`git rev-parse trunk`).Stdout; trunk != want {
		t.Errorf("trunk is %s, want %s", trunk, want)
	}

	// The project's own idea of the default branch counts for nothing.
	const rewrite = `git remote set-head origin old; head -c 3000000 /dev/urandom > big; git commit -qa --amend -m other
		git push -f origin trunk trunk:new`
	confined(a, git, rewrite).Exits(1).Says("[remote rejected] trunk -> trunk (crate: rewriting the default branch")
	confined(a, git, `git push origin :old`).Exits(1).Says("[remote rejected] old (crate: deleting a remote ref")
	confined(a, git, `git push `+other+` trunk:new`).Exits(128).Says("crate: " + other + " is not one of this project's remotes")
	if f.ref(repository, "trunk") != trunk || f.ref(repository, "old") == "" || f.ref(repository, "new")+f.ref("team/other", "new") != "" {
		t.Error("a refused push changed a ref")
	}

	list := uses(t, a)
	for what, match := range map[string]func(record.CredentialUse) bool{
		"fetch": func(u record.CredentialUse) bool { return u.Action == record.UseFetch && u.Allowed },
		"push": func(u record.CredentialUse) bool {
			return u.Action == record.UsePush && u.Refs[0].Name == "refs/heads/trunk" && u.Refs[0].New+"\n" == trunk && u.Refs[0].Accepted
		},
		"refusal": func(u record.CredentialUse) bool {
			return u.Action == record.UsePush && !u.Allowed && !u.Refs[0].Accepted && strings.Contains(u.Reason, "deleting")
		},
	} {
		if !slices.ContainsFunc(list, match) {
			t.Errorf("no %s among %+v", what, list)
		}
	}

	a.Write("~/.config/crate/credentials.toml", "[git]\nallow = [\"delete\", \"rewrite\"]\n")
	confined(a, git, `git push -f origin trunk :old`).OK()
	if f.ref(repository, "trunk") == trunk || f.ref(repository, "old") != "" {
		t.Error("the widened push changed nothing")
	}
}

const sshSigning = `ssh-keygen -qt ed25519 -N '' -f ~/signing && echo "test@example.com $(cat ~/signing.pub)" > ~/signers &&
	git config --global gpg.format ssh && git config --global user.signingKey '~/signing.pub' &&
	git config --global gpg.ssh.allowedSignersFile ~/signers && git config --global commit.gpgSign true`

func TestSigning(t *testing.T) {
	harness.Need(t, harness.HasSandbox(), "Landlock")
	harness.NeedProgram(t, "git", "ssh-keygen", "gpg")
	for name, setUp := range map[string]string{
		"ssh": sshSigning,
		"ssh with an agent": sshSigning + ` && ssh-agent -sa $SSH_AUTH_SOCK > ~/agent && ssh-add ~/signing && rm ~/signing &&
			git config --global user.signingKey "key::$(cat ~/signing.pub)"`,
		"gpg": `gpg -q --batch --passphrase '' --quick-gen-key 'Test <test@example.com>' ed25519 && git config --global commit.gpgSign true`,
	} {
		t.Run(name, func(t *testing.T) {
			a := harness.New(t) // ssh-keygen wants a user that the system knows
			if name == "gpg" {
				a = harness.NewOrdinary(t)
			}
			a.Setenv("SSH_AUTH_SOCK", a.Outside+"/ssh")
			defer a.Sh(`[ -e ~/agent ] && . ~/agent && ssh-agent -k`)
			a.Setenv("GNUPGHOME", a.Outside) // short enough for the agent's socket
			defer a.Run("gpgconf", "--kill", "all")
			a.Sh(`git init -q && ` + setUp).OK()
			confined(a, "", `git commit --allow-empty -m x`).Exits(128).Says("your signing key", "`crate allow credential git`")
			confined(a, git, `git commit --allow-empty -m x && git tag -sm v v1`).OK()
			a.Sh(`git verify-commit HEAD && git verify-tag v1`).OK()

			confined(a, git, `echo I owe you | "$(git config gpg.program)" --status-fd=2 -bsau test@example.com`).Exits(1).Says("only a commit or a tag")
			confined(a, git, `cat ~/signing $GNUPGHOME/private-keys-v1.d/* || ssh-add -l`).Exits(2)
			if list := uses(t, a); len(list) != 3 || list[0].Detail != "commit" || list[1].Detail != "tag" || list[2].Allowed {
				t.Errorf("%+v", list)
			}
		})
	}
}
