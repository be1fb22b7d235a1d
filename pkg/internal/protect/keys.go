package protect

import (
	"slices"
	"strings"

	"example.com/crate/pkg/internal/gitconfig"
)

func isInclude(e gitconfig.Entry) bool {
	section, _, name := e.Parts()
	return name == "path" && (section == "include" || section == "includeif")
}

// runs reports whether a setting makes git, or git-lfs, run a program or include
// a file. The list is from git-config(1); a subsection never matters.
func runs(e gitconfig.Entry) bool {
	section, subsection, name := e.Parts()
	switch section + "." + name {
	case "include.path", "includeif.path", "init.templatedir",
		"core.hookspath", "core.sshcommand", "core.gitproxy", "core.askpass", "core.editor", "core.pager",
		"core.alternaterefscommand", "sequence.editor", "interactive.difffilter", "gc.recentobjectshook",
		"diff.external", "diff.textconv", "diff.tool", "diff.guitool", "merge.driver", "merge.tool", "merge.guitool",
		"difftool.path", "mergetool.path", "browser.path", "man.path", "man.viewer", "web.browser", "help.browser",
		"filter.clean", "filter.smudge", "filter.process", "credential.helper", "gpg.program",
		"remote.uploadpack", "remote.receivepack", "remote.vcs", "uploadpack.packobjectshook",
		"imap.tunnel", "sendemail.smtpserver", "instaweb.httpd", "instaweb.browser", "instaweb.modulepath",
		"hook.event", "lfs.path", "lfs.args", "lfs.clean", "lfs.smudge", "lfs.standalonetransferagent":
		return true
	case "core.fsmonitor":
		return !isBool(e)
	case "submodule.update":
		return strings.HasPrefix(e.Value, "!")
	case "protocol.allow":
		return e.Value != "never" && !slices.Contains([]string{"file", "git", "http", "https", "ssh"}, subsection)
	case "remote.url", "remote.pushurl", "submodule.url", "branch.remote", "branch.pushremote", "remote.pushdefault":
		return namesHelper(e.Value)
	case "url.insteadof", "url.pushinsteadof":
		return namesHelper(subsection)
	case "pull.twohead", "pull.octopus", "branch.mergeoptions":
		return strings.Contains(e.Value, "/") // a strategy is run as git-merge-NAME
	}
	switch section {
	case "alias":
		return !isPlainAlias(e.Value)
	case "pager":
		return !isBool(e)
	}
	// diff.X.command, difftool.X.cmd, sendemail.toCmd, gpg.ssh.defaultKeyCommand and the like.
	return strings.HasSuffix(name, "cmd") || strings.HasSuffix(name, "command")
}

func isBool(e gitconfig.Entry) bool {
	return slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off", "0", "1"}, strings.ToLower(e.Value))
}

// namesHelper reports whether url is "HELPER::ADDRESS", as in "ext::sh -c ...".
func namesHelper(url string) bool {
	helper, _, ok := strings.Cut(url, "::")
	return ok && !strings.ContainsAny(helper, "/[")
}

// isPlainAlias accepts shorthands such as "checkout -b". Besides "!", an alias
// can run a program through "-c core.pager=...", "rebase -x" and many more.
func isPlainAlias(value string) bool {
	command, options, _ := strings.Cut(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(value), " ")
	plain := []string{"add", "blame", "branch", "checkout", "commit", "diff", "log", "reset", "restore", "show", "stash", "status", "switch", "tag"}
	return slices.Contains(plain, command) && !strings.Contains(options, "--ou") // --output writes any file
}

// repairConfig returns now with the settings that count made as they were in
// before. It reports false if that takes the whole of the old file.
func repairConfig(before, now string, counts func(gitconfig.Entry) bool) (string, bool) {
	was, _ := gitconfig.Parse([]byte(before))
	is, err := gitconfig.Parse([]byte(now))
	if err != nil {
		return "", false
	}
	remove, add := configChanges(was, is, counts)
	if len(remove)+len(add) == 0 {
		return now, true
	}
	repaired := gitconfig.Append(gitconfig.Remove([]byte(now), remove), add)
	if is, err = gitconfig.Parse(repaired); err != nil {
		return "", false
	}
	remove, add = configChanges(was, is, counts)
	// With nothing else changed, the old bytes are the tidier result.
	others, othersBack := configChanges(was, is, func(gitconfig.Entry) bool { return true })
	return string(repaired), len(remove)+len(add) == 0 && len(others)+len(othersBack) > 0
}

// configChanges gives the entries to remove from is, and those to add at its
// end, for each key that counts to have its old values in their old order.
func configChanges(was, is []gitconfig.Entry, counts func(gitconfig.Entry) bool) (remove, add []gitconfig.Entry) {
	missing := map[string][]gitconfig.Entry{}
	for _, e := range was {
		if counts(e) {
			missing[e.Key] = append(missing[e.Key], e)
		}
	}
	for _, e := range is {
		if want := missing[e.Key]; len(want) > 0 && want[0].Value == e.Value && want[0].Bare == e.Bare {
			missing[e.Key] = want[1:]
		} else if counts(e) {
			remove = append(remove, e)
		}
	}
	for _, e := range was {
		if want := missing[e.Key]; len(want) > 0 && want[0] == e {
			add, missing[e.Key] = append(add, e), want[1:]
		}
	}
	return remove, add
}
