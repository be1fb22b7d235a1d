package remote

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/pkg/plan"
)

var urls = map[string]string{
	"https://Example.com/team/app.git":        "https://example.com/team/app.git",
	"https://me:secret@example.com:8443/app/": "https://example.com:8443/app/",
	"https://token@example.com/app":           "https://example.com/app",
	"git@example.com:team/app.git":            "git@example.com:team/app.git",
	"work:/~odd":                              "work:/~odd",
	"work:/srv/app":                           "ssh://work/srv/app",
	"git+ssh://git@[::1]:2222/srv/app":        "ssh://git@[::1]:2222/srv/app",
	"ssh://example.com/~me/app":               "example.com:~me/app",
	"work:/srv/a b%41":                        "ssh://work/srv/a%20b%2541",

	"../app": "", "./a:b": "", "file:///srv/app": "", "git://example.com/app": "", "ext::sh -c id": "", "https://example.com/": "",
	"-oProxyCommand=id:app": "", "ssh://-x/app": "", "a;id@example.com:app": "", "example.com:-x": "", "https://example.com/a%0ab": "",
}

func TestParse(t *testing.T) {
	for raw, want := range urls {
		u, err := Parse(raw)
		if (err != nil) != (want == "") || err == nil && u.String() != want {
			t.Errorf("%s: got %s, %v; want %q", raw, u, err, want)
		}
	}
}

// A URL is stored as its String, which must still name the same repository.
func FuzzParse(f *testing.F) {
	for raw := range urls {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := Parse(raw)
		if err != nil {
			return
		}
		again, err := Parse(u.String())
		if err != nil || !again.Same(u) || again.Password != "" || strings.HasPrefix(u.String(), "-") {
			t.Errorf("%q became %q: %+v, %v", raw, u, again, err)
		}
	})
}

func TestRewritten(t *testing.T) {
	rules := []gitconfig.Entry{
		{Key: "url.https://a/.insteadof", Value: "x:"}, {Key: "url.https://b/.insteadof", Value: "x:team/"}, {Key: "url.git@c:.pushinsteadof", Value: "x:"},
	}
	if got := Rewritten("x:team/app", rules); !slices.Equal(got, []string{"https://b/app", "git@c:team/app"}) {
		t.Error(got)
	}
}

type world struct {
	testing.TB
	ledger Ledger
	top    string
}

func newWorld(t testing.TB) world {
	top, _ := filepath.EvalSymlinks(t.TempDir())
	return world{t, Open(state.Folder(t.TempDir())), top}
}

// add gives the repository at dir one more remote, and makes it first if need be.
func (w world) add(dir, name string) {
	cmd := exec.Command("sh", "-c", `git init -q "$1" && git -C "$1" remote add "$2" "h:$2"`, "sh", dir, name)
	cmd.Dir, cmd.Env = w.top, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatal(err, string(out))
	}
}

// run starts a run whose workspace is dir.
func (w world) run(dir string) (end func()) {
	root := filepath.Join(w.top, dir)
	end, err := w.ledger.Watch(&plan.Plan{Git: (*plan.Git)(git.At(root)), Filesystem: plan.Filesystem{Write: []string{root}}})
	if err != nil {
		w.Fatal(err)
	}
	return end
}

func (w world) expect(dir string, want ...string) {
	w.Helper()
	own, _, err := w.ledger.Settings(git.At(filepath.Join(w.top, dir)))
	if got := strings.ReplaceAll(strings.Join(Listed(own), " "), "h:", ""); err != nil || got != strings.Join(want, " ") {
		w.Errorf("%s has the remotes %q, %v; want %q", dir, got, err, want)
	}
}

func TestLedger(t *testing.T) {
	w := newWorld(t)
	w.add("app", "origin")
	w.add("app/old", "origin")
	w.add("app/known", "origin")
	w.run("app/known")()
	w.expect("app", "origin")

	first := w.run("app")
	w.add("app", "planted")
	w.add("app/new", "planted")
	w.add("app/known", "planted")
	w.expect("app", "origin")
	w.run("app")() // a second run, which finds it there from the start
	w.expect("app", "origin")
	first()

	w.add("app", "mine")
	w.run("app/new")()
	w.expect("app", "origin", "mine")
	w.expect("app/old", "origin")
	w.expect("app/known", "origin")
	w.expect("app/new")
}

func TestLedgerOfARepositoryFirstUsedDuringARunAboveIt(t *testing.T) {
	w := newWorld(t)
	w.add("app", "origin")
	w.add("app/part", "origin")
	end := w.run("app")
	w.run("app/part")()
	w.expect("app/part", "origin")
	w.add("app/part", "planted")
	for _, step := range []func(){func() {}, end, func() { w.run("app/part")() }} {
		step()
		if own, _, err := w.ledger.Settings(git.At(w.top + "/app/part")); err != nil || slices.Contains(Listed(own), "h:planted") {
			t.Errorf("%q, %v", Listed(own), err)
		}
	}
}

func TestLedgerAfterAKilledRun(t *testing.T) {
	w := newWorld(t)
	w.add("app", "origin")
	end := w.run("app")
	dir, _ := w.ledger.folder(git.At(w.top + "/app"))
	open, _ := os.ReadFile(runs(dir)[0])
	end()
	if err := os.WriteFile(dir+"/run-killed", open, 0o600); err != nil {
		t.Fatal(err)
	}
	w.add("app", "planted")
	w.expect("app", "origin")
	w.run("app")()
	w.add("app", "mine")
	w.expect("app", "origin", "mine")
}

func TestLedgerOutlastsABrokenConfig(t *testing.T) {
	w := newWorld(t)
	w.add("app", "origin")
	end := w.run("app")
	w.add("app", "planted")
	path := w.top + "/app/.git/config"
	whole, _ := os.ReadFile(path)
	_ = os.WriteFile(path, append(whole, "[broken"...), 0o600)
	end()
	_ = os.WriteFile(path, whole, 0o600)
	w.expect("app", "origin")
}

func BenchmarkWatch(b *testing.B) {
	w := newWorld(b)
	w.add("app", "origin")
	for b.Loop() {
		w.run("app")()
	}
}
