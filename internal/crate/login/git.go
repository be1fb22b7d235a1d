package login

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/remote"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/text"
)

// The programs in Options.Dir that git runs in the sandbox. The caller provides them.
const (
	SSHHelper  = "crate-ssh"
	SignHelper = "crate-sign"
)

// Git does, outside the sandbox, the parts of git's work that need the user's keys.
type Git struct {
	Kind *credential.Kind
	// SSH lists the project's remotes that are reached over ssh.
	SSH []remote.URL

	project *project
	// ssh is the user's command line for ssh, as a shell reads it.
	ssh string
	// dir is Options.Dir.
	dir string
}

func (f *finder) git(kind *credential.Kind) error {
	p, err := f.project()
	if err != nil {
		return err
	}
	g := &Git{Kind: kind, project: p, dir: f.Dir, ssh: cmp.Or(f.Tools.Getenv("GIT_SSH_COMMAND"), p.get("core.sshcommand"))}
	g.ssh = cmp.Or(g.ssh, text.ShellWord(cmp.Or(f.Tools.Getenv("GIT_SSH"), "ssh")))
	for _, name := range []string{"GIT_SSH_COMMAND", "GIT_SSH"} {
		if f.getenv(name) != f.Tools.Getenv(name) {
			f.warnOfWritable("$" + name)
		}
	}

	// The user's own helpers cannot work inside, and would complain.
	f.setGit("credential.helper", "")
	var problems []error
	for _, u := range p.remotes {
		if u.Scheme == "ssh" {
			g.SSH = append(g.SSH, u)
		} else if err := f.gitLogin(kind, p, u); err != nil {
			problems = append(problems, err)
		}
	}
	if len(g.SSH) > 0 || g.signs() {
		f.warnOf(kind, problems)
	} else {
		const none = "this project has no remote over https or ssh, and git has no signing key; add one with git remote add"
		err = f.bound(kind, problems, none)
	}
	if err != nil && !f.optional {
		return cmp.Or(append(p.unagreed, err)...)
	}
	for _, err := range p.unagreed {
		f.warn("%v", err)
	}

	f.Git = g
	f.Env["GIT_SSH_COMMAND"], f.Env["GIT_SSH_VARIANT"] = text.ShellWord(filepath.Join(f.Dir, SSHHelper)), "ssh"
	f.Env["GIT_TERMINAL_PROMPT"], f.Env["GIT_ASKPASS"] = "0", ""
	for _, key := range []string{"gpg.program", "gpg.openpgp.program", "gpg.x509.program", "gpg.ssh.program"} {
		f.setGit(key, filepath.Join(f.Dir, SignHelper))
	}
	// The key is chosen outside. Git only needs to think that there is one, and
	// its copy of the user's settings may have lost the line.
	if p.get("gpg.format") == "ssh" && p.get("user.signingkey")+p.get("gpg.ssh.defaultkeycommand") != "" {
		f.setGit("user.signingkey", "outside-the-sandbox")
	}
	return nil
}

func (f *finder) setGit(key, value string) {
	f.GitConfig = append(f.GitConfig, gitconfig.Entry{Key: key, Value: value})
}

// helperFor is a credential helper that answers with a stand-in.
func helperFor(url string, l *Login) gitconfig.Entry {
	answer := text.ShellWord("username="+l.secret.publicUser()) + " " + text.ShellWord("password="+l.StandIn)
	return gitconfig.Entry{Key: "credential." + url + ".helper", Value: `!f() { printf '%s\n' ` + answer + "; }; f"}
}

func (f *finder) gitLogin(kind *credential.Kind, p *project, u remote.URL) error {
	site := u.Scheme + "://" + u.Authority()
	host, err := credential.ParseHost(site)
	if err != nil {
		return err
	}
	tools := p.tools
	if f.optional { // nobody asked for a dialog
		tools = tools.with("GIT_ASKPASS=", "SSH_ASKPASS=")
	}
	l := &Login{Kind: kind, Host: host, Remote: u, Repositories: []string{u.Repository(), u.Repository() + ".git"}}
	l.fetch = func() (Secret, error) { return f.gitSecret(tools, u) }
	secret, err := l.fetch()
	if err == nil {
		err = f.bind(l, secret)
	}
	if err != nil {
		f.Anonymous = append(f.Anonymous, host)
		return fmt.Errorf("git has no stored login for %s; set up a credential helper, then push once outside the sandbox", u)
	}
	for _, repository := range l.Repositories {
		f.GitConfig = append(f.GitConfig, helperFor(site+"/"+repository, l))
	}
	// For any other repository there, git is then told why it is refused.
	f.laterGit = append(f.laterGit, helperFor(site, l))
	return nil
}

// gitSecret looks where git does: in the URL, an extra header, netrc, and then the helpers.
func (f *finder) gitSecret(tools Tools, u remote.URL) (Secret, error) {
	if u.Password != "" {
		return pair(u.User, u.Password), nil
	}
	header, _ := tools.output("", "git", "config", "--get-urlmatch", "http.extraheader", u.String())
	if words := strings.Fields(header); len(words) == 3 && strings.EqualFold(words[0]+words[1], "authorization:basic") {
		return decodePair(words[2])
	}
	if secret, ok := f.netrc().find(u.Host); ok {
		return secret, nil
	}
	ask := "url=" + u.String() + "\n"
	if u.User != "" && !strings.ContainsAny(u.User, "\n\r") {
		ask += "username=" + u.User + "\n"
	}
	out, err := tools.output(ask, "git", "credential", "fill")
	if err != nil && len(u.User) >= shortestToken {
		return pair(u.User, ""), nil
	}
	answer := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		key, value, _ := strings.Cut(line, "=")
		answer[key] = value
	}
	secret := pair(answer["username"], answer["password"])
	if seconds, err := strconv.ParseInt(answer["password_expiry_utc"], 10, 64); err == nil {
		secret.Expires = time.Unix(seconds, 0)
	}
	return secret, err
}

func decodePair(encoded string) (Secret, error) {
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	user, password, found := strings.Cut(string(decoded), ":")
	if err != nil || !found {
		return Secret{}, errors.New("a stored login is not USER:PASSWORD in base64")
	}
	return pair(user, password), nil
}

// Connect prepares the user's ssh to run one of git's services on a remote.
// The protocol is what git asked for in GIT_PROTOCOL.
func (g *Git) Connect(ctx context.Context, u remote.URL, service, protocol string) *exec.Cmd {
	// ssh takes the first value of an option, so the user's own command line still wins.
	argv := []string{"/bin/sh", "-c", g.ssh + ` "$@"`, "ssh",
		"-o", "ForwardAgent=no", "-o", "ForwardX11=no", "-o", "ClearAllForwardings=yes", "-o", "RequestTTY=no", "-o", "EscapeChar=none"}
	tools := g.project.tools
	if slices.Contains([]string{"version=1", "version=2"}, protocol) {
		argv, tools = append(argv, "-o", "SendEnv=GIT_PROTOCOL"), tools.with("GIT_PROTOCOL="+protocol)
	}
	if u.Port != 0 {
		argv = append(argv, "-p", strconv.Itoa(int(u.Port)))
	}
	quoted := "'" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(u.Path) + "'"
	return tools.Command(ctx, append(argv, strings.TrimPrefix(u.User+"@", "@")+u.Host, service+" "+quoted)...)
}

// hostName gives the name that an alias in the user's ssh config stands for.
func hostName(tools Tools, u remote.URL) string {
	if u.Scheme != "ssh" {
		return u.Authority()
	}
	out, _ := tools.output("", "ssh", "-G", u.Host)
	for line := range strings.SplitSeq(out, "\n") {
		if name, ok := strings.CutPrefix(line, "hostname "); ok {
			return strings.ToLower(name)
		}
	}
	return u.Host
}

// DefaultBranch asks an ssh remote for the ref that its HEAD names, which is "" in an empty repository.
func (g *Git) DefaultBranch(ctx context.Context, u remote.URL) (string, error) {
	out, err := g.project.tools.outputUntil(ctx, "", "git", "ls-remote", "--symref", "--", u.String(), "HEAD")
	for line := range strings.SplitSeq(out, "\n") {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "ref:" && words[2] == "HEAD" {
			return words[1], nil
		}
	}
	return "", err
}
