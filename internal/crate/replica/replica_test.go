package replica

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/snapshot"
	"example.com/crate/pkg/workspace"
)

var (
	must   = testtree.Must
	runGit = testtree.Git
	write  = testtree.Write
)

func planFor(t *testing.T, root string) *plan.Plan {
	t.Helper()
	w, err := workspace.At(root)
	must(t, err)
	return &plan.Plan{Workspace: root, Git: w.Git}
}

func copyOf(t *testing.T, p *plan.Plan) *Replica {
	t.Helper()
	r, err := Make(p, testtree.Dir(t)+"/copy", nil, nil, nil)
	must(t, err)
	return r
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func noCanary(t *testing.T, root string) {
	t.Helper()
	for path, entry := range testtree.Describe(t, root) {
		if strings.Contains(entry, "canary") {
			t.Errorf("%s holds the canary: %s", path, entry)
		}
	}
}

func TestWhatStaysOut(t *testing.T) {
	root := testtree.Dir(t)
	write(t, root, ".env.test", "tracked=1", ".gitignore", "node_modules\n")
	testtree.Commit(t, root)
	write(t, root,
		".clawcrateignore", "*.log\rold/\r", ".crateignore", "\ufeff# data\r\n\r\n/data/\r\n!keep.log\r\n!.env\r\n",
		".env", "canary", "app/.env.local", "canary", "app/.env", "-> ../vault.txt", "vault.txt", "canary",
		"a.log", "canary", "old/x", "canary", "data/x", "canary", "denied/x", "canary", "x/y.sqlite", "canary", "cred", "canary",
		".env.example", "", ".env.granted", "", "keep.log", "", "app/data/x", "", "node_modules/p/index.js", "")
	must(t, syscall.Mkfifo(root+"/fifo", 0o600))
	p := planFor(t, root)
	p.Filesystem = plan.Filesystem{
		Read: []string{root + "/.env.granted"}, Credentials: []string{root + "/cred"},
		Deny: []string{root + "/denied/**", root + "/**/*.sqlite"},
	}
	r := copyOf(t, p)
	noCanary(t, r.Root)
	equal(t, strings.Join(r.Excluded, " "), ".env a.log app/.env.local cred data denied old vault.txt x/y.sqlite")
	equal(t, runGit(t, r.Root, "status", "-s", "-uno"), "")
}

func TestIgnoreFileThatCannotBeReadStopsTheCopy(t *testing.T) {
	for _, files := range [][]string{{".crateignore", "\xff\xfed\x00a\x00"}, {".crateignore/", ""}, {".clawcrateignore", "-> nowhere"}} {
		root := testtree.Dir(t)
		write(t, root, files...)
		if _, err := Make(planFor(t, root), testtree.Dir(t), nil, nil, nil); err == nil || !strings.Contains(err.Error(), "crateignore") {
			t.Errorf("%q: %v", files, err)
		}
	}
}

func TestTimesAndHolesAreKept(t *testing.T) {
	root, stamp := testtree.Dir(t), time.Unix(1e9, 123456789)
	write(t, root, "dir/file", strings.Repeat("0123456789", 60000), "sparse", "start")
	must(t, os.Truncate(root+"/sparse", 64<<20))
	must(t, os.Chtimes(root+"/dir/file", stamp, stamp))
	must(t, os.Chtimes(root+"/dir", stamp, stamp))
	r := copyOf(t, planFor(t, root))
	for _, path := range []string{"/dir", "/dir/file"} {
		if info, err := os.Stat(r.Root + path); err != nil || !info.ModTime().Equal(stamp) {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	var st syscall.Stat_t
	must(t, syscall.Stat(r.Root+"/sparse", &st))
	if st.Size != 64<<20 || st.Blocks*512 > 32<<20 {
		t.Errorf("a sparse file of %d bytes takes %d blocks", st.Size, st.Blocks)
	}
	equal(t, testtree.Read(r.Root, "dir/file"), testtree.Read(root, "dir/file"))
}

func TestUnreadableEntriesAreNamed(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	root := testtree.Dir(t)
	write(t, root, "db/x", "", "file", "", "ok", "ok")
	must(t, os.Chmod(root+"/db", 0))
	must(t, os.Chmod(root+"/file", 0))
	r := copyOf(t, planFor(t, root))
	equal(t, strings.Join(r.Warnings, ""), "the replica lacks what could not be read: db, file")
	equal(t, testtree.Read(r.Root, "ok"), "ok")
}

// withCredentials puts a canary wherever people and tools keep one in a git folder.
func withCredentials(t *testing.T, gitDir string) {
	const url = "https://me:canary@example.com/r.git"
	write(t, gitDir, "config", testtree.Read(gitDir, "config")+`# token: canary
[remote "backup"]
	url = `+url+`
	pushurl = https://canary@example.com/r.git?sig=canary
	fetch = +refs/heads/*:refs/remotes/backup/*
[http "https://example.com/"]
	extraHeader = AUTHORIZATION: basic canary
[http]
	proxy = me:canary@proxy:3128
[url "https://canary@example.com/"]
	insteadOf = https://example.com/
[credential]
	helper = !echo password=canary
[github]
	Token = canary
[include]
	path = canary.inc
[user]
	signingKey = ABCD
`, "canary.inc", "", "credentials", url, "config.bak", url, "FETCH_HEAD", "0000\t\t"+url+"\n", "git-crypt/keys/default", "canary",
		"logs/HEAD", testtree.Read(gitDir, "logs/HEAD")+"pull "+url+" main: Fast-forward\n")
}

func TestGitWorksInEveryLayout(t *testing.T) {
	dir := testtree.Dir(t)
	main := dir + "/main"
	write(t, dir, "lib/lib.c", "", "main/a", "1")
	testtree.Commit(t, dir+"/lib")
	testtree.Commit(t, main)
	runGit(t, main, "submodule", "-q", "add", dir+"/lib", "lib")
	testtree.Commit(t, main)
	runGit(t, main, "worktree", "add", "-q", "-b", "topic", dir+"/linked")
	runGit(t, dir+"/linked", "submodule", "-q", "update", "--init")
	runGit(t, dir+"/linked", "commit", "-q", "--allow-empty", "-m", "topic")
	runGit(t, dir, "clone", "-q", "--bare", main, "bare.git")
	runGit(t, dir+"/bare.git", "worktree", "add", "-q", dir+"/of-bare")
	for _, gitDir := range []string{main + "/.git", main + "/.git/modules/lib", main + "/.git/worktrees/linked/modules/lib", dir + "/bare.git"} {
		withCredentials(t, gitDir)
	}
	view := func(root string) string {
		return runGit(t, root, "status", "-sb") + runGit(t, root, "log", "--format=%H") + runGit(t, root, "submodule", "status")
	}
	for _, tree := range []string{"main", "linked", "main/lib", "of-bare"} {
		root := dir + "/" + tree
		write(t, root, "staged", tree)
		runGit(t, root, "add", "staged")
		want := view(root)
		r := copyOf(t, planFor(t, root))

		// With the originals out of reach, the copy can only use its own folder.
		must(t, os.Rename(dir, dir+"-away"))
		t.Cleanup(func() { _ = os.Rename(dir+"-away", dir) })
		equal(t, view(r.Root), want)
		equal(t, runGit(t, r.Root, "rev-parse", "--git-common-dir", "--show-toplevel"), ".git\n"+r.Root+"\n")
		equal(t, runGit(t, r.Root, "config", "remote.backup.url")+runGit(t, r.Root, "config", "user.signingkey"), "https://example.com/r.git\nABCD\n")
		noCanary(t, r.Root)
		equal(t, strings.Join(append(r.Warnings, r.NewCommits(nil)...), ""), "")
		runGit(t, r.Root, "commit", "-qm", "in the replica")
		if got := r.NewCommits(nil); len(got) != 1 || got[0] != "" {
			t.Errorf("%s: new commits in %q", tree, got)
		}
		must(t, os.Rename(dir+"-away", dir))
	}
}

func TestLinkedWorkTreeInsideTheWorkspace(t *testing.T) {
	root := testtree.Dir(t)
	write(t, root, "a", "1")
	testtree.Commit(t, root)
	runGit(t, root, "worktree", "add", "-q", "trees/topic")
	r := copyOf(t, planFor(t, root))
	testtree.Remove(root)
	equal(t, runGit(t, r.Root+"/trees/topic", "status", "-sb"), "## topic\n")
	equal(t, runGit(t, r.Root+"/trees/topic", "count-objects"), "0 objects, 0 kilobytes\n")
	equal(t, strings.Join(r.Warnings, ""), "")
}

func TestAGitFileBringsNoOtherRepositoryIn(t *testing.T) {
	root, other := testtree.Dir(t), testtree.Dir(t)
	testtree.Commit(t, other)
	write(t, other, ".git/description", "canary")
	write(t, root, "file/.git", "gitdir: "+other+"/.git\n", "link/.git", "-> "+other+"/.git", "common/.git/commondir", other+"/.git",
		"inner/.git/description", "-> "+other+"/.git/description", "inner/.git/objects", "-> "+other+"/.git")
	r := copyOf(t, planFor(t, root))
	noCanary(t, r.Root)
	if len(r.Warnings) != 3 {
		t.Fatalf("warnings: %q", r.Warnings)
	}
}

func TestLoginsInAddresses(t *testing.T) {
	for in, want := range map[string]string{
		"git@example.com:a/b.git":         "git@example.com:a/b.git",
		"ssh://git@example.com:22/a":      "ssh://git@example.com:22/a",
		"ssh://git:pw@example.com/a":      "ssh://git@example.com/a",
		"HTTPS://a:p@ss@example.com/a@v1": "HTTPS://example.com/a@v1",
		"test@example.com":                "test@example.com",
	} {
		equal(t, withoutLogins(in), want)
	}
}

func FuzzCleanConfig(f *testing.F) {
	f.Add("[remote \"a\"]\n\turl = https://me:pw@example.com/\n[core]\nbare\n")
	f.Fuzz(func(t *testing.T, config string) {
		entries, err := gitconfig.Parse([]byte(config))
		if err != nil {
			return
		}
		cleaned, err := gitconfig.Parse(cleanConfig(entries))
		must(t, err)
		for _, e := range cleaned {
			if section, _, name := e.Parts(); dropsSetting(section, name) {
				t.Fatalf("%s is still there", e.Key)
			}
		}
	})
}

// rehome runs Rehome on all that fill writes into the replica.
func rehome(t *testing.T, r *Replica, fill func()) []string {
	before, err := snapshot.Take(r.Root, snapshot.Options{})
	must(t, err)
	fill()
	after, err := before.Again()
	must(t, err)
	_, warnings := r.Rehome(after, snapshot.Compare(before, after).Changes)
	return warnings
}

func TestPathsFollowAnEnvironmentBothWays(t *testing.T) {
	const site = "/lib/python3.12/site-packages/"
	environment := func(name, home string) []string {
		return []string{
			name + "/pyvenv.cfg", "command = python -m venv " + home + "/" + name,
			name + "/bin/tool", "#!" + home + "/" + name + "/bin/python\n" + home + "2 /x" + home,
			name + site + "app.pth", home,
			name + site + "app.dist-info/direct_url.json", `{"url": "file://` + home + `"}`,
			name + "-link", "-> " + home + "/src",
		}
	}
	root := testtree.Dir(t)
	write(t, root, append(environment("old", root), "bin/script", root)...)
	r := copyOf(t, planFor(t, root))
	equal(t, testtree.Read(r.Root, "old/bin/tool"), "#!"+r.Root+"/old/bin/python\n"+root+"2 /x"+root)
	equal(t, testtree.Read(r.Root, "bin/script"), root)

	equal(t, strings.Join(rehome(t, r, func() { write(t, r.Root, environment("new", r.Root)...) }), ""), "")
	for path, entry := range testtree.Describe(t, r.Root) {
		home := map[string]string{"old": r.Root, "new": root}[path[:3]]
		if entry[0] != 'd' && !strings.Contains(entry, home) {
			t.Errorf("%s should name %s: %s", path, home, entry)
		}
	}
}

func TestRealEnvironmentWorksAfterTheMove(t *testing.T) {
	root := testtree.Dir(t)
	r := copyOf(t, planFor(t, root))
	rehome(t, r, func() {
		if out, err := exec.Command("python3", "-m", "venv", "--without-pip", r.Root+"/.venv").CombinedOutput(); err != nil {
			t.Skipf("no python3 with venv: %v %s", err, out)
		}
		write(t, r.Root, ".venv/bin/where", "#!"+r.Root+"/.venv/bin/python\nimport sys; print(sys.prefix)\n")
		must(t, os.Chmod(r.Root+"/.venv/bin/where", 0o755))
	})
	must(t, os.Rename(r.Root+"/.venv", root+"/.venv"))
	out, _ := exec.Command("sh", "-c", `. "$0/.venv/bin/activate" && where`, root).CombinedOutput()
	equal(t, string(bytes.TrimSpace(out)), root+"/.venv")
}

func TestEnvironmentThatCannotBeMovedIsExplained(t *testing.T) {
	root := testtree.Dir(t) + "/my project"
	write(t, root, "a", "")
	r := copyOf(t, planFor(t, root))
	script := "#!" + r.Root + "/.venv/bin/python\n"
	warnings := rehome(t, r, func() { write(t, r.Root, ".venv/pyvenv.cfg", "", ".venv/bin/pip", script) })
	if len(warnings) != 1 || !strings.Contains(warnings[0], ".venv") || !strings.Contains(warnings[0], "spaces") {
		t.Fatalf("warnings: %q", warnings)
	}
	equal(t, testtree.Read(r.Root, ".venv/bin/pip"), script)
}

func TestLoginsInAGitFolderOfAnotherName(t *testing.T) {
	root := testtree.Dir(t)
	for name, setting := range map[string][]string{
		"login.git":  {"remote.origin.url", "https://me:" + "canary@example.com/r.git"},
		"header.git": {"http.extraHeader", "X-Key: canary"},
		"plain.git":  {"remote.origin.url", "ssh://git@example.com/r.git"},
	} {
		runGit(t, root, "init", "-q", "--bare", "--template=", name)
		runGit(t, root+"/"+name, "config", setting[0], setting[1])
	}
	r := copyOf(t, planFor(t, root))
	noCanary(t, r.Root)
	equal(t, strings.Join(r.Excluded, " "), "header.git/config login.git/config")
}
