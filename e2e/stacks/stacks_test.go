// Package stacks_test runs real build tools in the sandbox, against registries
// of its own.
package stacks_test

import (
	"testing"

	"example.com/crate/e2e/internal/harness"
)

func account(t *testing.T, programs ...string) *harness.Account {
	t.Parallel()
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	harness.NeedProgram(t, programs...)
	return harness.New(t)
}

// fetchThenBuild has the host download "one" and the install profile "two",
// then builds offline from both, and checks that the host's cache is as it was.
func fetchThenBuild(a *harness.Account, r *registry, hostCache, onHost, install, build string) {
	const list = `find "$HOME/$1" -type f -exec cksum {} + | sort`
	a.Sh(onHost).OK()
	a.Sh(`crate run --profile build -- sh -c "$1"`, build).OK().Says("one")
	a.Sh(list+" >~/before", hostCache).OK()
	a.Sh(`crate run --profile install -- sh -c "$1" && crate apply --yes`, install).OK()
	r.Close()
	a.Sh(`crate run --profile build -- sh -c "$1"`, build).OK().Says("one", "two")
	a.Sh(list+" | cmp - ~/before", hostCache).OK()
}

func TestGo(t *testing.T) {
	a, r := account(t, "go"), newRegistry(t)
	r.addGoModules("example.com/one", "example.com/two")
	a.Sh(`go env -w GOPROXY="$1" GOSUMDB=off GOFLAGS=-modcacherw`, r.URL).OK()
	a.Sh(`crate run --profile build -- go mod init example.com/app`).OK()
	fetchThenBuild(a, r, "go", "go get example.com/one@v1.0.0", "go get example.com/two@v1.0.0", "go build example.com/... && go list example.com/...")
	a.Sh(`crate run -- go get example.com/three`).Exits(1).Says("--profile install")
}

func TestNPM(t *testing.T) {
	a, r := account(t, "npm"), newRegistry(t)
	r.addNPMPackages()
	// The token makes crate hand npm a copy, which must still name the registry.
	a.Write("~/.npmrc", "registry="+r.URL+"\naudit=false\nupdate-notifier=false\n//other.example/:_authToken=canary\n")
	a.Write("package.json", `{"name": "app", "version": "1.0.0"}`)
	fetchThenBuild(a, r, ".npm", "npm install one", "npm install two", "npm ci && ls node_modules")
}

func TestCargo(t *testing.T) {
	a, r := account(t, "cargo", "cc"), newRegistry(t)
	r.addCrates()
	a.Write("~/.cargo/config.toml", cargoSource(r))
	a.Sh(`crate run --profile build -- cargo init --lib --name app`).OK()
	fetchThenBuild(a, r, ".cargo/registry", `echo 'one = "1"' >>Cargo.toml; cargo fetch`, `echo 'two = "1"' >>Cargo.toml; cargo fetch`, "cargo check -q && cargo tree")
}

func TestPythonEnvironmentOutsideTheWorkspace(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	harness.NeedProgram(t, "/usr/bin/python3")
	harness.EachUser(t, func(_ *testing.T, a *harness.Account) {
		a.Write("test_app.py", "import unittest, six\nclass T(unittest.TestCase):\n  def test(self): self.assertEqual(six.n, 6)\n")
		a.Sh(`/usr/bin/python3 -m venv --without-pip ~/env && . ~/env/bin/activate
			echo 'n = 6' >"$(echo ~/env/lib/*/site-packages)/six.py"
			crate run --profile build -- python -m unittest`).OK().Says("Ran 1 test")
	})
}
