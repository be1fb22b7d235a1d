//go:build linux

package credentials

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// A forge serves repositories through git http-backend, and as much of GitHub's API as gh needs.
type forge struct {
	*company
	site *harness.Account

	mu sync.Mutex
	// changes lists what reached the API and was not a read.
	changes []string
	// large holds the files of Git LFS, by their URL's path.
	large sync.Map
}

func newForge(t *testing.T) *forge {
	f := &forge{company: newCompany(t), site: harness.New(t)}
	git, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{
		"GIT_PROJECT_ROOT=" + f.site.Project, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me", "GIT_CONFIG_NOSYSTEM=1",
	}}
	f.serve(t, ":443", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !loggedIn(w, r, canary) {
			return
		}
		body, _ := io.ReadAll(r.Body) // CGI needs its length
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		switch {
		case r.Host == "api.github.com" || strings.HasPrefix(r.URL.Path, "/api/"):
			f.api(w, r, body)
		case strings.Contains(r.URL.Path, "/info/lfs/"):
			f.lfs(w, r, body)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	return f
}

// create makes repositories with the branches trunk, which is the default, and old.
func (f *forge) create(names ...string) {
	f.site.Sh(`set -e; seed=$(mktemp -d -p ~); git -C $seed init -q -b trunk; git -C $seed commit -q --allow-empty -m one
		echo 1 > $seed/file; git -C $seed add .; git -C $seed commit -qm two; git -C $seed branch old
		for name; do git clone -q --bare $seed $name.git; done`, names...).OK()
}

// member is an account with a stored login and a clone.
func (f *forge) member(t *testing.T, url string) *harness.Account {
	a := f.employee(t)
	a.Write("~/.git-credentials", "https://me:"+canary+"@git.example.test\nhttps://me:"+canary+"@github.com\n")
	a.Sh(`git config --global credential.helper store && git clone -q "$1" .`, url).OK()
	return a
}

func (f *forge) ref(repository, name string) string {
	return f.site.Run("git", "-C", repository+".git", "rev-parse", "-q", "--verify", name).Stdout
}

func (f *forge) changed() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.changes)
}

// api gives the repository NAME the id R_NAME, and its pull requests and issues N_NAME.
func (f *forge) api(w http.ResponseWriter, r *http.Request, body []byte) {
	var call struct {
		Query     string
		Variables struct {
			Name, Repo, ID string
			Input          json.RawMessage
		}
	}
	_ = json.Unmarshal(body, &call)
	name := call.Variables.Name + call.Variables.Repo
	if strings.Contains(call.Query, "mutation") || r.Method != http.MethodGet && call.Query == "" {
		f.mu.Lock()
		f.changes = append(f.changes, r.Method+" "+r.URL.Path+" "+string(body))
		f.mu.Unlock()
	}
	w.Header().Set("Content-Type", "application/json")
	item := fmt.Sprintf(`{"__typename":"PullRequest","id":"N_%[1]s","number":7,"state":"OPEN","mergeStateStatus":"CLEAN","url":"https://github.com/team/%[1]s/pull/7"}`, name)
	for _, answer := range [][2]string{
		{"RepositoryOfNode", `{"node":{"repository":{"id":"R_` + strings.TrimPrefix(call.Variables.ID, "N_") + `"}}}`},
		{"createPullRequest", `{"createPullRequest":{"pullRequest":{"id":"N_app","url":"https://github.com/team/app/pull/7"}}}`},
		{"createIssue", `{"createIssue":{"issue":{"id":"N_app","url":"https://github.com/team/app/issues/8"}}}`},
		{"addComment", `{"addComment":{"commentEdge":{"node":{"url":"https://github.com/team/app/pull/7#issuecomment-1"}}}}`},
		{"PullRequestByNumber", `{"repository":{"pullRequest":` + item + `}}`},
		{"pullRequests(", `{"repository":{"pullRequests":{"nodes":[]},"defaultBranchRef":{"name":"trunk"}}}`},
		{"repository(", `{"repository":{"id":"R_` + name + `","name":"` + name + `","owner":{"login":"team"},"hasIssuesEnabled":true,"viewerPermission":"WRITE","defaultBranchRef":{"name":"trunk"}}}`},
		{"viewer", `{"viewer":{"login":"me"}}`},
		{"{", `{}`},
	} {
		if strings.Contains(call.Query, answer[0]) {
			fmt.Fprintf(w, `{"data":%s}`, answer[1])
			return
		}
	}
	fmt.Fprint(w, `{"login":"me"}`)
}

// serveSSH starts OpenSSH's server for the user git, and gives an ssh command that can log in.
// The server runs as an ordinary user, since the namespace has no second one for it to drop to.
func (f *forge) serveSSH(t *testing.T) string {
	s := f.site
	s.Write("~/passwd", "root:x:0:0::/nonexistent:/bin/sh\ngit:x:4242:4242::"+s.Project+":/bin/sh\n")
	s.Write("~/sshd_config", fmt.Sprintf("Port 2222\nHostKey %[1]s/host\nAuthorizedKeysFile %[1]s/id.pub\nStrictModes no\nUsePAM no\nPidFile none\nAcceptEnv GIT_PROTOCOL\n", s.Home))
	s.Sh(`cd && mount --bind passwd /etc/passwd && ssh-keygen -qt ed25519 -N '' -f host && ssh-keygen -qt ed25519 -N '' -f id &&
		echo "forge $(cat host.pub)" > known`).OK()
	server := s.Command("unshare", "--map-user=4242", "--map-group=4242", sshd, "-De", "-f", s.Path("~/sshd_config"))
	log, write, err := os.Pipe()
	must(t, err)
	server.Stderr = write
	must(t, server.Start())
	must(t, write.Close())
	t.Cleanup(func() { _ = server.Wait() })
	first := make([]byte, 200)
	if n, _ := log.Read(first); !strings.Contains(string(first[:n]), "listening") {
		t.Fatalf("sshd: %s", first[:n])
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return "ssh -F " + s.Write("~/ssh_config", fmt.Sprintf(
		"Host work\nHostName git.example.test\nPort 2222\nHost *\nHostKeyAlias forge\nIdentityFile %[1]s/id\nUserKnownHostsFile %[1]s/known\n", s.Home))
}

const sshd = "/usr/sbin/sshd"
