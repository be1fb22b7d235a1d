//go:build linux

package credentials

import (
	"slices"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

func TestGitHub(t *testing.T) {
	harness.NeedProgram(t, "git", "gh", "ssh-keygen")
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	f := newForge(t)
	f.create("team/app")
	const gh = "--credential gh"
	for branch, host := range map[string]string{"hosted": "github.com", "enterprise": "git.example.test"} {
		t.Run(branch, func(t *testing.T) {
			a := f.member(t, "https://"+host+"/team/app.git")
			confined(a, gh, `touch ran`).Exits(125).Says("no login for "+host, "gh auth login")

			a.Write("~/.config/gh/config.yml", "version: \"1\"\n")
			a.Write("~/.config/gh/hosts.yml", host+":\n  user: me\n  oauth_token: "+canary+"\n")
			a.Write("notes", "the $(body)\n")
			a.Sh(sshSigning+` && git checkout -qb $1 && git push -qu origin $1 && echo 2 > file`, branch).OK()
			before := len(f.changed())
			a.Sh(`crate run --profile build --credential git --credential gh -- sh -c 'git commit -am x && git push && gh pr create --title t --body "$(cat notes)"'`).
				OK().Says("/team/app/pull/7")
			a.Sh(`git verify-commit "$1"`, strings.TrimSpace(f.ref("team/app", branch))).OK()

			r := confined(a, gh, `gh auth token --hostname `+host+` && gh pr comment 7 --body hi && gh issue create --title t --body b &&
				gh api --hostname `+host+` repos/team/other && gh api --hostname `+host+` repos/team/app/issues/7/comments -f body=hi`).OK()
			lacks(t, r, canary)
			a.Setenv("GH_HOST", host)
			for script, why := range map[string]string{
				`gh pr merge 7 --merge --admin`:                        "does not allow mergePullRequest",
				`gh pr review 7 --approve`:                             "approving a pull request",
				`gh pr comment 7 -R team/other --body hi`:              "not one of this project's remotes",
				`gh issue create -R team/other --title t --body b`:     "not one of this project's remotes",
				`gh repo delete team/app --yes`:                        "does not allow DELETE",
				`gh repo edit --description d`:                         "does not allow PATCH",
				`gh api -X PUT repos/team/app/actions/secrets/A`:       "does not allow PUT",
				`gh api repos/team/app/pulls/../../other/pulls -f a=b`: "dot segment",
			} {
				if r := confined(a, gh, script).Exits(1); !strings.Contains(strings.Split(r.Stderr, "crate-exec:")[0], why) {
					t.Errorf("gh does not say %q: %v", why, r)
				}
			}
			if changes := f.changed()[before:]; len(changes) != 4 || !strings.Contains(changes[0], "the $(body)") {
				t.Errorf("the API got %q", changes)
			}
			if !slices.ContainsFunc(uses(t, a), func(u record.CredentialUse) bool {
				return u.Action == record.UsePullRequest && u.URL == "https://github.com/team/app/pull/7"
			}) {
				t.Errorf("no pull request among %+v", uses(t, a))
			}

			confined(a, gh, `gh pr status && gh pr diff 7 && gh pr review 7 --comment --body ok && gh pr ready 7 --undo && gh pr close 7`).OK()

			a.Write("~/.config/crate/credentials.toml", "[gh.mutations]\nmergePullRequest = \"pullRequestId\"\n")
			confined(a, gh, `gh pr merge 7 --merge`).OK()
		})
	}
}

func TestAnAgentPushesAndOpensAPullRequestWithNoFlag(t *testing.T) {
	harness.NeedProgram(t, "git", "gh")
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	f := newForge(t)
	f.create("team/app")
	a := f.member(t, "https://github.com/team/app.git")
	a.Write("~/.config/gh/config.yml", "version: \"1\"\n")
	a.Write("~/.config/gh/hosts.yml", "github.com:\n  user: me\n  oauth_token: "+canary+"\n")
	r := a.Run("crate", "agent", "--", "sh", "-c",
		`git checkout -qb work && echo 2 > file && git commit -qam x && git push -qu origin work && gh pr create --title t --body b && gh auth token`)
	lacks(t, r.OK().Says("/team/app/pull/7", "logins that it can use and not read"), canary)
	a.Run("crate", "report").Says("work", "/team/app/pull/7")
}
