package gitconfig

import (
	"slices"
	"strings"
	"testing"
)

func TestWhichSettingsRun(t *testing.T) {
	check := func(want bool, settings string) {
		for line := range strings.Lines(settings) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			if (Entry{Key: key, Value: value}).Runs() != want {
				t.Errorf("%s=%s: want %v", key, value, want)
			}
		}
	}
	check(true, `core.fsmonitor=./x
		core.sshcommand=x
		includeif.gitdir:a.b.path=x
		filter.a.b.smudge=x
		diff.a.command=x
		credential.https://a.test.helper=x
		gpg.ssh.program=x
		gpg.ssh.defaultkeycommand=x
		sendemail.tocmd=x
		hook.lint.command=x
		pager.log=x
		alias.a=!x
		alias.a=-c core.pager=x log
		alias.a=rebase -x x
		alias.a=log --o"u"tput=/x
		submodule.a.update=!x
		remote.a.url=ext::sh -c x
		url.ext::x.insteadof=https://
		protocol.allow=always
		protocol.ext.allow=always
		lfs.customtransfer.a.path=x`)
	check(false, `core.fsmonitor=true
		core.bare=false
		user.email=a@a.test
		remote.a.url=ssh://[::1]/a
		remote.a.fetch=+refs/heads/*:refs/remotes/a/*
		branch.a.merge=refs/heads/a
		submodule.a.update=rebase
		submodule.a.path=a
		pager.log=off
		alias.lg=log --graph --oneline
		protocol.file.allow=always
		commit.gpgsign=true`)
}

func FuzzRepair(f *testing.F) {
	f.Add("[core]\npager = a\n[include]\npath = a\npath = b\n", "[include] path = b\npath = a\n[user]name = \\\n[core]\npager = b\\")
	f.Fuzz(func(t *testing.T, before, now string) {
		repaired, ok := Repair(before, now, Entry.Runs)
		if !ok {
			return
		}
		running := func(text string) (lines []string) {
			entries, _ := Parse([]byte(text))
			entries = slices.DeleteFunc(entries, func(e Entry) bool { return !e.Runs() })
			slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
			for _, e := range entries {
				lines = append(lines, e.Key+"="+e.Value)
			}
			return lines
		}
		if !slices.Equal(running(before), running(repaired)) {
			t.Fatalf("repaired to %q", repaired)
		}
	})
}
