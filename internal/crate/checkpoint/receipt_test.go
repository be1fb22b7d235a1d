package checkpoint

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

type project struct {
	t    failer
	home string
	plan *plan.Plan
}

func newProject(t testing.TB, script string) *project {
	root, home := t.TempDir(), t.TempDir()
	t.Setenv("CRATE_HOME", home)
	t.Setenv("HOME", t.TempDir())
	git := filepath.Join(root, ".git")
	p := &project{t, home, &plan.Plan{Workspace: root, Git: &plan.Git{Dir: git, CommonDir: git}}}
	p.sh("git init -q . && git config user.name t && git config user.email t@example.test\n" + script)
	return p
}

func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.plan.Workspace
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) place() Place { return Place{p.home, p.plan.Workspace, p.plan.Git} }

// record plays a run, and returns it with the error of reading its receipt.
func (p *project) record(out string, protected bool, command func()) (*record.Run, *Receipt, error) {
	p.t.Helper()
	run, err := record.Start(p.plan.Workspace, out)
	must(p.t, err)
	defer run.Close()
	before, err := snapshot.Take(p.plan.Workspace, snapshot.Options{SkipIgnored: true})
	must(p.t, err)
	recorder, err := Begin(p.place(), Options{Run: run.ID, Before: before})
	must(p.t, err)
	command()
	after, err := before.Again()
	must(p.t, err)
	if !protected {
		must(p.t, Distrust(p.place()))
	}
	point, err := recorder.End("command", after)
	must(p.t, err)
	if protected {
		must(p.t, WriteReceipt(run, p.place(), point, Ran{Before: before, After: after}))
	}
	r, err := Read(run)
	return run, r, err
}

func (p *project) run(script string) *Receipt {
	p.t.Helper()
	_, r, err := p.record("", true, func() {
		if script != "" {
			p.sh(script)
		}
	})
	must(p.t, err)
	return r
}

func (p *project) changed(r *Receipt) ([]string, error) {
	c := NewChecker(p.home, p.plan.Workspace, p.plan.Git)
	defer c.Close()
	return c.Changed(r)
}

const sample = `mkdir src build vendor; echo one >src/a.c; echo two >src/b.c; echo v >vendor/v.c; echo o >build/o
printf 'build/\nvendor/\n*.log\n' >.gitignore; git add -A; git add -f vendor; git commit -qm start`

func TestChanged(t *testing.T) {
	for script, want := range map[string]string{
		"true":                                 "",
		"echo ONE >src/a.c":                    "src/a.c",
		"echo ONE >src/a.c; echo one >src/a.c": "",
		"touch src/a.c":                        "",
		"git commit -qm x --allow-empty":       "",
		"echo x >build/o; echo x >a.log":       "",
		"echo x >a.log; git add -f a.log":      "a.log",
		"echo w >vendor/v.c":                   "vendor/v.c",
		"rm src/a.c; echo n >src/c.c":          "src/a.c src/c.c",
		"chmod +x src/b.c":                     "src/b.c",
		"rm -r src; ln -s build src":           "src src/a.c src/b.c",
		"rm src/a.c; mkfifo src/a.c":           "src/a.c",
		"cp -p src/a.c t; echo ONE >src/a.c; touch -r t src/a.c; rm t":         "src/a.c",
		"echo ONE >src/a.c; git update-index --assume-unchanged src/a.c":       "src/a.c",
		"echo src >>.git/info/exclude; git rm -rq --cached src; echo >src/a.c": "src/a.c",
	} {
		p := newProject(t, sample)
		r := p.run("")
		p.sh(script)
		got, err := p.changed(r)
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: changed %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestEdits(t *testing.T) {
	p := newProject(t, sample+"; sleep 0.05")
	p.run("")
	r := p.run("echo one >src/a.c; echo TWO >src/b.c; echo >src/c.c; echo >build/p; echo >x.log")
	want := []Edit{{Path: "src/a.c", Same: true}, {Path: "src/b.c"}, {Path: "src/c.c", Created: true}}
	if !slices.Equal(r.Edits, want) {
		t.Errorf("edits %v, want %v", r.Edits, want)
	}
}

// A command writes an index that gives the tested file the id of other content.
func TestForgedIndex(t *testing.T) {
	forge := func(p *project) {
		path := filepath.Join(p.plan.Git.Dir, "index")
		index, err := os.ReadFile(path)
		must(t, err)
		var good, bad []byte
		_, err = fmt.Sscanf(p.sh("git hash-object src/a.c; echo bad | git hash-object --stdin"), "%x\n%x", &good, &bad)
		must(t, err)
		must(t, os.WriteFile(path, []byte(strings.Replace(string(index), string(good), string(bad), 1)), 0o600))
	}
	for _, earlier := range []bool{false, true} {
		p := newProject(t, sample+"; sleep 0.02")
		_, r, err := p.record("", !earlier, func() { p.sh("sleep 0.02"); forge(p) })
		if earlier {
			r, err = p.run(""), nil
		}
		must(t, err)
		p.sh("echo bad >src/a.c")
		if got, _ := p.changed(r); !slices.Equal(got, []string{"src/a.c"}) {
			t.Errorf("forged in an earlier run: %v: changed %q", earlier, got)
		}
	}
}

func TestUnprotected(t *testing.T) {
	p := newProject(t, sample)
	honest := p.run("")
	if _, _, err := p.record("", false, func() {}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an unprotected run's receipt: %v", err)
	}
	if _, err := p.changed(honest); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a receipt that the command could have written: %v", err)
	}
}

func TestReplacedLogs(t *testing.T) {
	p := newProject(t, sample)
	out := t.TempDir()
	run, _, err := p.record(out, true, func() {})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(out, record.StdoutFile), []byte("1 passed"), 0o600))
	if _, err := Read(run); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("Read: %v", err)
	}
}

func TestLargeFileIsNotRead(t *testing.T) {
	p := newProject(t, sample)
	p.run("")
	r := p.run("dd if=/dev/zero of=big bs=1 count=1 seek=100000000000 2>/dev/null")
	if got, _ := p.changed(r); got != nil {
		t.Errorf("changed %q", got)
	}
	p.sh("echo >>big")
	if got, _ := p.changed(r); !slices.Equal(got, []string{"big"}) {
		t.Errorf("changed %q", got)
	}
}

// many changes make for a new listing.
const many = 200

func TestNewListing(t *testing.T) {
	p := newProject(t, sample+"; mkdir out; echo >out/x")
	first := p.run("")
	r := p.run(fmt.Sprintf("echo out >>.gitignore; for i in $(seq %d); do echo $i >src/$i; done", many+1))
	p.sh("echo 0 >src/7; echo new >out/x")
	if got, _ := p.changed(r); r.Listing == first.Listing || !slices.Equal(got, []string{"src/7"}) {
		t.Errorf("listing %s after %s, changed %q", r.Listing, first.Listing, got)
	}
}

// Many changes are merged with the listing and with the files laid over it.
func TestManyChanges(t *testing.T) {
	p := newProject(t, sample+"; mkdir m; for f in a b c d; do echo >$f; echo >z$f; done")
	p.run("")
	p.run("echo 1 >a; rm b; echo 1 >za; rm zb; echo >e")
	r := p.run(fmt.Sprintf("echo 2 >a; echo >b; rm c e; echo 2 >zc; for i in $(seq %d); do echo $i >m/$i; done", 2*many))
	if got, err := p.changed(r); len(got) > 0 || err != nil {
		t.Fatalf("changed %q, %v", got, err)
	}
	p.sh("echo 1 >a; echo >c; rm d m/99; echo >za; echo >zb; touch zc zd")
	if got, _ := p.changed(r); !slices.Equal(got, []string{"a", "c", "d", "m/99", "za", "zb"}) {
		t.Errorf("changed %q", got)
	}
}

// Whatever is written between and after runs, each receipt tells exactly the
// files whose content differs now.
func TestChangedProperty(t *testing.T) {
	t.Setenv("CRATE_HOME", t.TempDir())
	must(t, flag.Set("rapid.seed", "1"))
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(base, "")
		must(t, err)
		p := &project{t, os.Getenv("CRATE_HOME"), &plan.Plan{Workspace: root}}
		tree := map[string]string{}
		past := map[*Receipt]map[string]string{}
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			path := rapid.SampledFrom([]string{"a/b", "a.b", "a-", "a/c/d", "a0", "b", ""}).Draw(t, "path")
			if path == "" {
				past[p.run("")] = maps.Clone(tree)
				continue
			}
			full := filepath.Join(root, path)
			tree[path] = rapid.SampledFrom([]string{"", "x", "y", "zz"}).Draw(t, "text")
			if tree[path] == "" {
				must(t, os.RemoveAll(full))
				continue
			}
			must(t, errors.Join(os.MkdirAll(filepath.Dir(full), 0o700), os.WriteFile(full, []byte(tree[path]), 0o600)))
		}
		for r, then := range past {
			got, err := p.changed(r)
			must(t, err)
			for path := range tree {
				if slices.Contains(got, path) != (then[path] != tree[path]) {
					t.Fatalf("changed %q from %v to %v", got, then, tree)
				}
			}
		}
	})
}

func TestGlobalIgnore(t *testing.T) {
	for _, setUp := range []string{
		"mkdir -p ~/.config/git; echo '*.swp' >~/.config/git/ignore",
		"echo '*.swp' >~/mine; git config --global core.excludesFile '~/mine'",
	} {
		t.Setenv("XDG_CONFIG_HOME", "")
		p := newProject(t, sample+"; "+setUp)
		r := p.run("echo >src/.b.c.swp")
		p.sh("echo >src/.a.c.swp; echo >src/c.c")
		if got, _ := p.changed(r); !slices.Equal(got, []string{"src/c.c"}) || r.Edits != nil {
			t.Errorf("%s: changed %q, edits %v", setUp, got, r.Edits)
		}
	}
}

// The release kept a listing of git's ids, and no content.
func TestReleasedReceipt(t *testing.T) {
	p := newProject(t, sample)
	var listing []byte
	for _, path := range []string{".gitignore", "src/a.c", "src/b.c", "vendor/v.c"} {
		info, err := os.Stat(filepath.Join(p.plan.Workspace, path))
		must(t, err)
		listing = append(le.AppendUint64(listing, uint64(info.Size())), make([]byte, 16)...)
		listing = le.AppendUint32(le.AppendUint16(le.AppendUint16(listing, 0o100644), 40), uint32(len(path)))
		listing = append(listing, p.sh("git hash-object "+path)+path...)
	}
	dir := filepath.Join(record.WorkspaceDir(p.home, p.plan.Workspace), "trees")
	must(t, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "old.v1"), listing, 0o600)))
	r := &Receipt{Tree: Tree{Listing: "old.v1", Format: "sha1", Files: []File{{Path: "src/b.c"}}}}
	p.sh("rm src/b.c; touch src/a.c; echo >x.log")
	if got, err := p.changed(r); got != nil || err != nil {
		t.Errorf("changed %q, %v", got, err)
	}
	p.sh("echo ONE >src/a.c; echo >src/b.c; echo w >vendor/v.c")
	if got, _ := p.changed(r); !slices.Equal(got, []string{"src/a.c", "src/b.c", "vendor/v.c"}) {
		t.Errorf("changed %q", got)
	}
}

func FuzzStoredFiles(f *testing.F) {
	e := &entry{path: "a", Version: Version{Exists: true}}
	f.Add(appendEntry(nil, e))
	f.Add(appendStep(nil, &Step{Seq: 1, Changes: []Change{{Path: "a", After: e.Version}}})[stepHeader:])
	f.Add((&head{Repository: "/r"}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		n := 0
		for c := (&listing{sorted: data}).from(""); c.head.Exists; c.next() {
			n++
			if n*entryHeader > len(data) {
				t.Fatal("more entries than records")
			}
		}
		step := &Step{}
		if step.decode(data) && len(step.Changes)*2*versionSize > len(data) {
			t.Fatal("more changes than records")
		}
		decodeSteps(data, 0)
		(&head{}).decode(data)
	})
}
