package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/gateway/policy"
	"example.com/crate/internal/crate/login"
	"example.com/crate/internal/git"
	"example.com/crate/pkg/record"
)

// judgeGit holds a request over https to the login's repository, and a push to its refs.
func (x *exchange) judgeGit() error {
	l, path := x.login, x.r.URL.Path
	if !isRemoteOf(l, path) {
		scheme, host := x.origin()
		repository, _, _ := strings.Cut(path, "/info/")
		return notARemote((&url.URL{Scheme: scheme, Host: host, Path: strings.TrimSuffix(repository, "/git-receive-pack")}).String())
	}
	if err := x.checkRules(); err != nil {
		return err
	}
	if strings.HasSuffix(path, "/git-upload-pack") {
		x.use.Action, x.use.Detail = record.UseFetch, l.Remote.String()
	}
	repository, pushes := strings.CutSuffix(path, "/git-receive-pack")
	if !pushes {
		return nil
	}
	if x.r.Header.Get("Content-Encoding") != "" {
		return refusal("a compressed push is not passed on")
	}
	push, err := policy.ReadPush(x.r.Body)
	if err != nil {
		return err
	}
	if len(push.Refs) > 0 { // git first tries the login with a push of nothing
		x.use.Action, x.use.Detail, x.use.Refs = record.UsePush, l.Remote.String(), push.Refs
	}
	reasons := x.site.gateway.judgePush(l.Kind, push, func() (string, error) { return x.defaultBranch(repository) })
	if len(reasons) > 0 {
		x.use.Reason = firstReason(reasons)
		_, _ = io.Copy(io.Discard, x.r.Body) // git reads no answer until it has sent the pack
		x.w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
		_, _ = x.w.Write(push.Refusal(reasons))
		return errAnswered
	}
	x.r.Body = readCloser{io.MultiReader(bytes.NewReader(push.Raw), x.r.Body), x.r.Body.Close}
	x.outcome = func(answer []byte) { x.use.Refs = push.Outcome(answer) }
	return nil
}

func isRemoteOf(l *login.Login, path string) bool {
	return l.Kind.Finder == "git" && slices.ContainsFunc(l.Repositories, func(name string) bool { return strings.HasPrefix(path, "/"+name+"/") })
}

// preferRemote serves git's requests for a remote under that remote's login,
// though they hold another stand-in for the host. Git LFS asks a helper by the
// host alone. With a recent curl, git first reads the netrc that pip and go are given.
func (x *exchange) preferRemote() {
	if x.login == nil || isRemoteOf(x.login, x.r.URL.Path) {
		return
	}
	finder := x.login.Kind.Finder
	fromNetrc := (finder == "go" || finder == "urls") && strings.HasPrefix(x.r.UserAgent(), "git/")
	if finder != "git" && !fromNetrc {
		return
	}
	at := slices.IndexFunc(x.site.logins, func(l *login.Login) bool { return isRemoteOf(l, x.r.URL.Path) })
	if at >= 0 {
		x.login = x.site.logins[at]
	}
}

func notARemote(address string) error {
	return fmt.Errorf("%.200s is not one of this project's remotes; the user can add it with: crate allow remote URL", address)
}

// defaultBranch asks the host, since the project's own idea of it is the command's to change.
func (x *exchange) defaultBranch(repository string) (string, error) {
	s := x.site
	s.mu.Lock()
	branch := s.branches[x.login]
	s.mu.Unlock()
	if branch != "" {
		return branch, nil
	}
	refs, err := x.ask(http.MethodGet, (&url.URL{Path: repository}).EscapedPath()+"/info/refs?service=git-upload-pack", nil)
	if err != nil {
		return "", err
	}
	defer refs.Close()
	branch, err = policy.DefaultBranch(refs)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.branches[x.login] = branch
	return branch, err
}

// judgePush gives the reason for each ref that may not be changed so. A server
// checks that a ref still has the old id, so that id can be believed.
func (g *Gateway) judgePush(kind *credential.Kind, push *policy.Push, defaultBranch func() (string, error)) map[string]string {
	defaultBranch = sync.OnceValues(defaultBranch)
	reasons := map[string]string{}
	for _, ref := range push.Refs {
		deletes := policy.IsZero(ref.New)
		switch {
		case deletes && !kind.Allows(credential.Delete):
			reasons[ref.Name] = "deleting a remote ref is not allowed" + lift(kind, credential.Delete)
			continue
		case kind.Allows(credential.Rewrite), !deletes && (policy.IsZero(ref.Old) || ref.Old == ref.New):
			continue
		}
		branch, err := defaultBranch()
		// Without an answer, any ref may be the one. With no HEAD, the usual names are.
		guarded := err != nil || strings.EqualFold(ref.Name, branch) ||
			branch == "" && slices.Contains([]string{"refs/heads/main", "refs/heads/master"}, ref.Name)
		if !guarded {
			continue
		}
		switch descends, known := g.descends(ref.New, ref.Old); {
		case descends && !deletes:
		case err != nil:
			reasons[ref.Name] = fmt.Sprintf("this may rewrite the default branch, whose name the remote did not tell: %.200s", err.Error())
		case known || deletes:
			reasons[ref.Name] = "rewriting the default branch is not allowed" + lift(kind, credential.Rewrite)
		default:
			reasons[ref.Name] = "this may rewrite the default branch, since the project's repository lacks these commits; push from there, or to another branch"
		}
		if len(reasons) > 0 {
			break // one walk through history is enough to refuse the push
		}
	}
	return reasons
}

func lift(kind *credential.Kind, a credential.Ability) string {
	return fmt.Sprintf("; the user can add %q to %s.allow in crate/credentials.toml", a, kind.Name)
}

func firstReason(reasons map[string]string) string {
	name := slices.Min(slices.Collect(maps.Keys(reasons)))
	return name + ": " + reasons[name]
}

// descends reports whether old is among the ancestors of tip, and whether the
// project has tip at all. The command wrote these objects, but each is checked
// against its id, so it cannot make up a history.
func (g *Gateway) descends(tip, old string) (descends, known bool) {
	const mostCommits, largestCommit = 200_000, 4 << 20
	repo := (*git.Repo)(g.config.Plan.Git)
	if g.config.Root != g.config.Plan.Workspace || repo == nil {
		repo = git.At(g.config.Root)
	}
	if repo == nil {
		return false, false
	}
	objects, err := repo.Objects(g.writable...)
	if err != nil {
		return false, false
	}
	defer objects.Close()
	seen := map[string]bool{tip: true}
	for queue := []string{tip}; len(queue) > 0 && len(seen) < mostCommits && !seen[old] && g.running.Err() == nil; queue = queue[1:] {
		kind, data, err := objects.Read(queue[0], largestCommit)
		if err != nil && !errors.Is(err, git.ErrMissing) {
			break
		}
		if err != nil || kind != "commit" {
			continue
		}
		known = true
		for _, parent := range policy.Parents(data) {
			if !seen[parent] {
				seen[parent], queue = true, append(queue, parent)
			}
		}
	}
	return seen[old], known
}
