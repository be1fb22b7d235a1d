package stacks_test

import (
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// fingerprint lists the files beneath a folder of the home, with their times.
const fingerprint = `cd && find "$@" -printf '%p %s %T@\n' | sort`

func goProject(a *harness.Account, r *registry) {
	r.addGoModules("example.com/one")
	a.Write("app.go", "package app\n\nimport _ \"example.com/one\"\n")
	a.Sh(`go env -w GOPROXY="$1" GOSUMDB=off GOFLAGS=-modcacherw
		git init -q && go mod init example.com/app && go get example.com/one@v1.0.0 && go build
		git add -A && git commit -qm first`, r.URL).OK()
}

// compiled gives the packages that a confined go build compiles.
func compiled(a *harness.Account, flags string) string {
	return strings.Join(strings.Fields(a.Sh(`crate run $1 -- sh -c 'go build -v 2>&1 | grep -v ^go:; go build'`, flags).OK().Stdout), " ")
}

func TestGoCompilesNothingThatTheHostHas(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "a mount view")
	harness.NeedProgram(t, "go")
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		goProject(a, newRegistry(t))
		before := a.Sh(fingerprint, "go", ".cache/go-build").OK().Stdout
		if got := compiled(a, ""); got != "" {
			t.Errorf("compiled %q again", got)
		}
		// Without a view the dependency has another path, but the standard library does not.
		if got := compiled(a, "--no-mounts"); got != "example.com/one" {
			t.Errorf("with no view, compiled %q", got)
		}
		a.Sh(`git worktree add -q ~/second`).OK()
		a.Cwd = a.Path("~/second")
		if got := compiled(a, "--no-mounts"); got != "example.com/app" {
			t.Errorf("a second worktree compiled %q", got)
		}
		a.Sh(`crate run -- sh -c 'echo x >"$(go env GOMODCACHE)/planted"'`).OK()
		if after := a.Sh(fingerprint, "go", ".cache/go-build").OK().Stdout; after != before {
			t.Errorf("the host's caches changed:\n%s\nto\n%s", before, after)
		}
	})
}

func TestTheHostsBuildCacheCannotBeBrowsed(t *testing.T) {
	a := account(t, "go")
	goProject(a, newRegistry(t))
	const list = `ls ~/.cache/go-build/00`
	a.Sh(list).OK()
	a.Sh(`crate run --no-mounts -- sh -c "$1"`, list).Exits(2).Says("Permission denied")
}

func TestALinkInTheCacheWidensNoCover(t *testing.T) {
	a := account(t, "go")
	harness.Need(t, harness.HasMountView(), "a mount view")
	goProject(a, newRegistry(t))
	a.Write(a.Outside+"/download/key", "canary")
	for _, name := range []string{"$GOMODCACHE/cache", "$GOMODCACHE", "$GOPATH"} {
		a.Sh(`crate run --no-mounts -- sh -c "rm -rf $1 && ln -s $2 $1"`, name, a.Outside).OK()
		got := a.Sh(`crate run -- sh -c 'cat "$1"/download/key ~/go/pkg/mod/download/key ~/go/pkg/mod/cache/download/key; echo ran' sh "$1"`, a.Outside).Says("ran")
		if strings.Contains(got.Stdout, "canary") {
			t.Errorf("a link at %s opened another folder", name)
		}
	}
}

func TestCargoKeepsWhatTheHostCompiled(t *testing.T) {
	a, r := account(t, "cargo", "cc"), newRegistry(t)
	harness.Need(t, harness.HasMountView(), "a mount view")
	r.addCrates()
	a.Write("~/.cargo/config.toml", cargoSource(r))
	a.Write("~/.cargo/bin/tool", "#!/bin/sh\necho from the host\n")
	a.Setenv("PATH", a.Path("~/.cargo/bin")+":"+a.Getenv("PATH"))
	a.Sh(`cargo init --lib --name app && echo 'one = "1"' >>Cargo.toml && cargo check`).OK()
	for _, command := range []string{"crate run -- cargo check -v", "cargo check -v"} {
		a.Sh(command).OK().Says("Fresh one", "Fresh app")
	}
	a.Sh(`crate run -- sh -c 'tool && ! touch ~/.cargo/bin/git'`).OK().Says("from the host")
}
