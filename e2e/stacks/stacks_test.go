// Package stacks_test runs real build tools in the sandbox, against registries
// of its own.
package stacks_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// A registry serves the packages "one" and "two" until it is closed.
type registry struct {
	*httptest.Server
	files map[string]string
}

func newRegistry(t *testing.T) *registry {
	r := &registry{files: map[string]string{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if content, ok := r.files[req.URL.Path]; ok {
			fmt.Fprint(w, content)
		} else {
			http.NotFound(w, req)
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func tarball(pairs ...string) string {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	w := tar.NewWriter(z)
	for i := 0; i < len(pairs); i += 2 {
		_ = w.WriteHeader(&tar.Header{Name: pairs[i], Mode: 0o644, Size: int64(len(pairs[i+1]))})
		fmt.Fprint(w, pairs[i+1])
	}
	_, _ = w.Close(), z.Close()
	return b.String()
}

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
	for _, name := range []string{"one", "two"} {
		var b bytes.Buffer
		z := zip.NewWriter(&b)
		w, _ := z.Create("example.com/" + name + "@v1.0.0/a.go")
		fmt.Fprint(w, "package ", name)
		_ = z.Close()
		at := "/example.com/" + name + "/@v/v1.0.0"
		r.files[at+".zip"], r.files[at+".mod"], r.files[at+".info"] = b.String(), "module example.com/"+name, `{"Version":"v1.0.0"}`
	}
	a.Sh(`go env -w GOPROXY="$1" GOSUMDB=off GOFLAGS=-modcacherw`, r.URL).OK()
	a.Sh(`crate run --profile build -- go mod init example.com/app`).OK()
	fetchThenBuild(a, r, "go", "go get example.com/one@v1.0.0", "go get example.com/two@v1.0.0", "go build example.com/... && go list example.com/...")
	a.Sh(`crate run -- go get example.com/three`).Exits(1).Says("--profile install")
}

func TestNPM(t *testing.T) {
	a, r := account(t, "npm"), newRegistry(t)
	for _, name := range []string{"one", "two"} {
		manifest := fmt.Sprintf(`"name": %q, "version": "1.0.0"`, name)
		at := "/" + name + "/-/" + name + "-1.0.0.tgz"
		r.files[at] = tarball("package/package.json", "{"+manifest+"}")
		sum := sha512.Sum512([]byte(r.files[at]))
		r.files["/"+name] = fmt.Sprintf(`{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": {%s, "dist": {"tarball": %q, "integrity": "sha512-%s"}}}}`,
			name, manifest, r.URL+at, base64.StdEncoding.EncodeToString(sum[:]))
	}
	// The token makes crate hand npm a copy, which must still name the registry.
	a.Write("~/.npmrc", "registry="+r.URL+"\naudit=false\nupdate-notifier=false\n//other.example/:_authToken=canary\n")
	a.Write("package.json", `{"name": "app", "version": "1.0.0"}`)
	fetchThenBuild(a, r, ".npm", "npm install one", "npm install two", "npm ci && ls node_modules")
}

func TestCargo(t *testing.T) {
	a, r := account(t, "cargo", "cc"), newRegistry(t)
	r.files["/config.json"] = fmt.Sprintf(`{"dl": %q}`, r.URL)
	for _, name := range []string{"one", "two"} {
		crate := tarball(name+"-1.0.0/Cargo.toml", fmt.Sprintf("[package]\nname = %q\nversion = '1.0.0'\nedition = '2021'", name), name+"-1.0.0/src/lib.rs", "")
		r.files["/"+name+"/1.0.0/download"] = crate
		r.files["/3/"+name[:1]+"/"+name] = fmt.Sprintf(`{"name": %q, "vers": "1.0.0", "deps": [], "features": {}, "cksum": "%x"}`, name, sha256.Sum256([]byte(crate)))
	}
	a.Write("~/.cargo/config.toml", "[source.crates-io]\nreplace-with = 'own'\n[source.own]\nregistry = 'sparse+"+r.URL+"/'\n")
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
