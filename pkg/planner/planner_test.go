package planner_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/crate/cache"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/planner"
)

// A machine is a home folder with the project ~/src/app as the current folder.
type machine struct {
	testing.TB
	home string
}

// newMachine clears the environment, runs a script in the home folder and sets
// NAME=value pairs, in which ~ stands for that folder.
func newMachine(t testing.TB, script string, env ...string) machine {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name != "TMPDIR" {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	for _, entry := range append([]string{"HOME=~", "PATH=/usr/bin:/bin", "GIT_CONFIG_SYSTEM=/dev/null"}, env...) {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, strings.ReplaceAll(value, "~", home))
	}
	m := machine{t, home}
	m.sh(`put() { for f; do mkdir -p "$(dirname "$f")"; touch "$f"; chmod +x "$f"; done; }
		link() { mkdir -p "$(dirname "$1")"; ln -s "$HOME/$2" "$1"; }
		mkdir -p src/app; ` + script)
	t.Chdir(home + "/src/app")
	return m
}

func (m machine) sh(script string) string {
	m.Helper()
	cmd := exec.Command("/bin/sh", "-ec", "PATH=/usr/bin:/bin; "+script)
	cmd.Dir = m.home
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func (m machine) build(o planner.Options) *plan.Plan {
	m.Helper()
	p, err := planner.Build(o)
	if err != nil {
		m.Fatal(err)
	}
	return p
}

// expect checks space-separated paths, relative to the home folder.
func (m machine) expect(p *plan.Plan, readable, unreadable string) {
	m.Helper()
	f := p.Filesystem
	for want, paths := range map[bool]string{true: readable, false: unreadable} {
		for name := range strings.FieldsSeq(paths) {
			path := m.home + "/" + name
			if got := plan.WithinAny(path, slices.Concat(f.Read, f.Write)) && !plan.WithinAny(path, f.Credentials); got != want {
				m.Errorf("~/%s: readable is %v", name, got)
			}
		}
	}
}

func TestToolchains(t *testing.T) {
	for _, c := range []struct{ name, script, env, readable, unreadable string }{
		{"rustup", "put .cargo/bin/cargo .cargo/credentials.toml .rustup/toolchains/s/x", "PATH=~/.cargo/bin", ".cargo/bin/cargo .rustup/toolchains/s/x", ".cargo/credentials.toml"},
		{"moved cargo", "put c/bin/cargo c/credentials.toml r/x", "CARGO_HOME=~/c RUSTUP_HOME=~/r", "c/bin/cargo r/x", "c/credentials.toml"},
		{"nvm", "put .nvm/versions/node/v20/bin/node", "", ".nvm/versions/node/v20/lib/x", ""},
		{"pyenv, asdf and mise", "put .pyenv/x .asdf/x .local/share/mise/x .local/share/keyrings/k", "", ".pyenv/x .asdf/x .local/share/mise/x", ".local/share/keyrings/k"},
		{"unknown shims", "put .xenv/shims/x .xenv/versions/1/x", "PATH=~/.xenv/shims", ".xenv/versions/1/x", ""},
		{"sdkman", "put .sdkman/candidates/java/21/bin/java", "", ".sdkman/candidates/java/21/lib/x", ""},
		{"conda", "put c/bin/python c/conda-meta/h c/ssl/x", "PATH=~/c/bin", "c/ssl/x", ""},
		{"unpacked Go", "put t/go/bin/go t/go/pkg/tool/x t/go/src/x t/notes", "PATH=~/t/go/bin", "t/go/src/x", "t/notes"},
		{"virtual environment", "put py/bin/python3 py/lib/os.py v/bin/python v/lib/x; echo home = ~/py/bin >v/pyvenv.cfg", "VIRTUAL_ENV=~/v", "v/lib/x py/lib/os.py", ""},
		{"pipx", "put p/v/bin/tool p/v/pyvenv.cfg py/bin/python3 py/lib/os.py .local/share/x; link p/v/bin/python py/bin/python3; link .local/bin/tool p/v/bin/tool",
			"PATH=~/.local/bin", "p/v/lib/x py/lib/os.py", ".local/share/x"},
		{"global npm package", "put g/node_modules/a/cli.js g/x; link bin/a g/node_modules/a/cli.js", "PATH=~/bin", "g/node_modules/b/x", "g/x"},
		{"~/bin", "put bin/tool lib/x dotfiles/tool dotfiles/x; link bin/t dotfiles/tool; link bin/up dotfiles", "PATH=~/bin", "bin/tool dotfiles/tool", "lib/x dotfiles/x notes"},
		{"wide folders on PATH", "put .config/x", "PATH=~:~/..:/:~/.config:~/src:..", "", "notes .config/x src/other"},
		{"variables that name the home folder", "", "JAVA_HOME=~ GOROOT=~/src LD_LIBRARY_PATH=~", "", "notes src/other"},
		{"a project's bin", "put src/other/bin/x src/other/.env", "PATH=~/src/other/bin", "src/other/bin/x", "src/other/.env"},
		{"link to a credential", "put .ssh/id; link bin/k .ssh/id", "PATH=~/bin:~/.ssh", "", ".ssh/id"},
		{"links in the workspace", "put d/bin/x d/lib/x; link src/app/.venv/bin/python d/bin/x; link src/app/tools d/bin; echo home = ~/d/bin >src/app/.venv/pyvenv.cfg",
			"PATH=~/src/app/.venv/bin:~/src/app/tools VIRTUAL_ENV=~/src/app/.venv JAVA_HOME=~/src/app/tools", "", "d/bin/x d/lib/x"},
		{"link through the workspace", "put d/x; link src/app/x d/x; link bin/x src/app/x", "PATH=~/bin", "", "d/x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMachine(t, c.script, strings.Fields(c.env)...)
			p := m.build(planner.Options{Profile: "build"})
			m.expect(p, c.readable, c.unreadable)
			if want := []string{p.Cache.Dir, p.Workspace}; !slices.Equal(p.Filesystem.Write, want) {
				t.Errorf("writes %q", p.Filesystem.Write)
			}
		})
	}
}

func TestSystemSecretsAreNotGranted(t *testing.T) {
	p := newMachine(t, "").build(planner.Options{})
	for _, path := range []string{"/etc/shadow", "/etc/ssh/key", "/etc/ssl/private/key", "/etc/environment", "/tmp/x", "/var/log/x", "/run/x"} {
		if plan.WithinAny(path, p.Filesystem.Read) {
			t.Errorf("%s is readable", path)
		}
	}
}

func TestDetection(t *testing.T) {
	for files, want := range map[string]string{
		"notes.txt": "safe", "go.mod": "build go", "Cargo.toml package.json Makefile": "build c node rust",
		"pom.xml": "build java", "requirements.txt": "build python", "web/package.json api/go.mod": "build go node",
	} {
		t.Run(want, func(t *testing.T) {
			p := newMachine(t, "cd src/app; mkdir .git; put "+files).build(planner.Options{})
			if got := strings.Join(append([]string{p.Profile}, p.Stacks...), " "); got != want {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestNamedGrants(t *testing.T) {
	m := newMachine(t, "put .ssh/id .aws/config .cargo/credentials.toml d/x e/x src/app/.env; link src/app/out d; link safe e")
	p := m.build(planner.Options{Profile: "build", Read: []string{"out", ".env", "../../safe"}, Write: []string{"out/new", "~/gone/x", ".envrc", "~/made", "~/file.txt"}})
	m.expect(p, "e/x", "d/x gone/y notes")
	if len(p.Warnings) != 4 || !slices.Equal(p.Filesystem.Create, []string{m.home + "/made"}) || !slices.Contains(p.Filesystem.Read, p.Workspace+"/.env") || !slices.Contains(p.Filesystem.Write, p.Workspace+"/.envrc") {
		t.Errorf("%q\n%v", p.Warnings, p.Filesystem)
	}

	p = m.build(planner.Options{Read: []string{"~", "~/.aws"}})
	m.expect(p, "d/x .aws/config", ".ssh/id .cargo/credentials.toml .local/state/crate/runs")
	if len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], ".aws is a credential") {
		t.Errorf("%q", p.Warnings)
	}
}

func TestDenyGlobsBecomeAbsolute(t *testing.T) {
	m := newMachine(t, `put 'd[1]/x'; echo "filesystem = {read = ['~/d[1]'], deny = ['**/*.pem', 'data', '~/e/*.db']}" >p.toml`)
	got := strings.ReplaceAll(strings.Join(m.build(planner.Options{Profile: "~/p.toml"}).Filesystem.Deny, " "), m.home, "~")
	if want := `~/d\[1\]/**/*.pem ~/src/app/**/*.pem ~/src/app/data ~/e/*.db`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestWorktreeGetsTheCommonFolder(t *testing.T) {
	m := newMachine(t, "git init -q main; git -C main -c user.name=a -c user.email=a@b commit -q --allow-empty -m a; git -C main worktree add -q ../src/app")
	for profile, want := range map[string][2]bool{"safe": {true, false}, "build": {false, true}, "install": {false, false}} {
		f := m.build(planner.Options{Profile: profile}).Filesystem
		if got := [2]bool{slices.Contains(f.Read, m.home+"/main/.git"), slices.Contains(f.Write, m.home+"/main/.git")}; got != want {
			t.Errorf("%s: read and write are %v", profile, got)
		}
	}
}

func TestGitConfig(t *testing.T) {
	m := newMachine(t, `put dot/ignore dot/other
		printf '[include]\n\tpath = dot/name\n[core]\n\texcludesFile = ~/dot/ignore\n[includeIf "gitdir:~/"] path = ~/src/app/own\n' >.gitconfig
		printf '[user]\n\tname = Dana\n[include]\n\tpath = ../.gitconfig.local\n' >dot/name
		printf '[user]\n\temail = dana@example.com\n' >.gitconfig.local
		printf '[include]\n\tpath = ~/dot/other\n' >src/app/own`)
	p := m.build(planner.Options{})
	m.expect(p, ".gitconfig dot/name .gitconfig.local dot/ignore", "dot/other")

	m.sh(`printf '[github]\n\ttoken = CANARY\n' >>.gitconfig.local`)
	p = m.build(planner.Options{})
	m.expect(p, "dot/ignore", ".gitconfig.local")
	if err := cache.Prepare(p); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", p.Environment.Set["GIT_CONFIG_GLOBAL"])
	got := m.sh("rm .gitconfig .gitconfig.local dot/name; git config --list")
	if !strings.Contains(got, "user.name=Dana") || !strings.Contains(got, "user.email=dana@") || strings.Contains(got, "CANARY") {
		t.Errorf("git reads:\n%s", got)
	}
}

func TestAPlanHoldsNoSecret(t *testing.T) {
	m := newMachine(t, "echo //r.example/:_authToken=CANARY >.npmrc; echo 'a.password=CANARY' >x; mkdir .gradle; mv x .gradle/gradle.properties",
		"GOPROXY=https://dana:CANARY@p.example", "MAVEN_OPTS=-Xmx1g -Dhttp.proxyPassword=CANARY", "API_TOKEN=CANARY")
	p := m.build(planner.Options{Profile: "build", Hosts: []string{"p.example"}, Env: []string{"API_TOKEN"}})
	m.expect(p, "", ".npmrc .gradle/gradle.properties")
	var out bytes.Buffer
	_ = p.Write(&out)
	if strings.Contains(out.String(), "CANARY") {
		t.Error(&out)
	}
	if set := p.Environment.Set; !strings.HasSuffix(set["GOPROXY"], ",https://p.example") || !strings.HasPrefix(set["MAVEN_OPTS"], "-Xmx1g ") || set["npm_config_userconfig"] == "" {
		t.Error(set)
	}
}

func TestCachesFollowTheProfile(t *testing.T) {
	m := newMachine(t, "", "GOCACHE=/mine")
	safe, install := m.build(planner.Options{Profile: "safe"}), m.build(planner.Options{Profile: "install"})
	if safe.Cache != nil || len(safe.Filesystem.Write) > 0 || !strings.HasPrefix(safe.Environment.Set["GOCACHE"], plan.TempVar) {
		t.Errorf("safe: %+v", safe)
	}
	if set := install.Environment.Set; !paths.Within(set["GOCACHE"], install.Cache.Dir) || set["GOPROXY"] != "" || set["CARGO_NET_OFFLINE"] != "" {
		t.Errorf("install: %v", set)
	}
	for _, name := range []string{"YARN_ENABLE_GLOBAL_CACHE", "MISE_TRUSTED_CONFIG_PATHS"} {
		if install.Environment.Set[name] == "" || safe.Environment.Set[name] != "" {
			t.Errorf("%s is for replicas alone", name)
		}
	}
	if set := m.build(planner.Options{Env: []string{"GOCACHE"}}).Environment.Set; set["GOCACHE"] != "" {
		t.Errorf("--env GOCACHE was overridden with %s", set["GOCACHE"])
	}
	if got := m.sh("ls -A . src/app"); strings.Join(strings.Fields(got), " ") != ".: src src/app:" {
		t.Errorf("planning made files:\n%s", got)
	}
}

func TestGradleIsShownOnlyACacheThatExists(t *testing.T) {
	m := newMachine(t, "put .gradle/caches/other")
	if got := m.build(planner.Options{}).Environment.Set["GRADLE_RO_DEP_CACHE"]; got != "" {
		t.Errorf("with no modules: %q", got)
	}
	m.sh("mkdir .gradle/caches/modules-2")
	if got := m.build(planner.Options{}).Environment.Set["GRADLE_RO_DEP_CACHE"]; got != m.home+"/.gradle/caches" {
		t.Errorf("with modules: %q", got)
	}
}

func TestNoCacheInsideTheWorkspace(t *testing.T) {
	p := newMachine(t, "", "CRATE_HOME=~/src/app/state").build(planner.Options{Profile: "build"})
	if p.Cache != nil || len(p.Warnings) != 1 || !slices.Contains(p.Filesystem.Credentials, p.Workspace+"/state") {
		t.Errorf("%+v", p)
	}
}

func BenchmarkBuild(b *testing.B) {
	m := newMachine(b, "put src/app/go.mod .gitconfig .cargo/bin/cargo .local/bin/tool", "PATH=~/.local/bin:~/.cargo/bin:/usr/bin")
	b.ReportAllocs()
	for b.Loop() {
		m.build(planner.Options{Profile: "build"})
	}
}
