package stacks_test

import (
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// views are the flags for a run with the mount view, where there is one, and without.
var views = []string{"--profile=build", "--no-mounts"}

func cargoSource(r *registry) string {
	return "[source.crates-io]\nreplace-with = 'own'\n[source.own]\nregistry = 'sparse+" + r.URL + "/'\n"
}

func TestPrivateGoModulesStayPrivate(t *testing.T) {
	a, r := account(t, "go"), newRegistry(t)
	r.addGoModules("example.com/Corp/one")
	a.Sh(`go env -w GOPROXY="$1" GOSUMDB=off GOFLAGS=-modcacherw
		go mod init example.com/app && go get example.com/Corp/one@v1.0.0 && go env -w GOPRIVATE=example.com/Corp`, r.URL).OK()
	r.asked.Clear()
	port := r.URL[strings.LastIndex(r.URL, ":")+1:]
	for _, view := range views {
		a.Sh(`crate run $1 --allow-port $2 -- go build example.com/Corp/one`, view, port).OK()
		a.Sh(`crate run $1 --allow-port $2 -- env GOVCS='*:off' go mod download example.com/Corp/secret.git@v1.0.0`, view, port).Exits(1).Says("GOVCS")
	}
	for path := range r.asked.Range {
		t.Errorf("the proxy was asked for %s", path)
	}
}

func TestCargoBeneathTheHomeFolderReadsItsSettingsOnce(t *testing.T) {
	a := account(t, "cargo", "cc")
	a.Sh(`cargo new -q --lib ~/src/app`).OK()
	a.Cwd = a.Path("~/src/app")
	for _, login := range []string{"", "[registry]\ntoken = 'canary-token'\n"} {
		a.Write("~/.cargo/config.toml", "[build]\nrustflags = ['--cfg', 'once']\n"+login)
		for _, flag := range append(views, "--replica") {
			got := a.Sh(`rm -rf target; crate run $1 -- sh -c 'cargo check -v 2>&1; cat ~/.cargo/config.toml $CARGO_HOME/config.toml'`, flag)
			if strings.Count(got.Stdout, "--cfg once") != 1 || !strings.Contains(got.Stdout, "Finished") || strings.Contains(got.Stdout, "canary") {
				t.Errorf("%s with %q: %s", flag, login, got)
			}
		}
	}
}

func TestCertificatesThatSettingsNameAreReadable(t *testing.T) {
	a := account(t, "npm")
	a.Write("~/.npmrc", "\ufeffcafile = ~/certs/npm.crt\r\n")
	a.Write("~/.config/pip/pip.conf", "[global]\ncert = "+a.Path("~/certs/pip.crt")+"\n")
	a.Write("~/.cargo/config.toml", "[http]\ncainfo = \""+a.Path("~/certs/cargo.crt")+"\"\n")
	for _, name := range []string{"npm", "pip", "cargo", "other"} {
		a.Write("~/certs/"+name+".crt", name+" is readable\n")
	}
	a.Write("package.json", `{"scripts": {"show": "cd ~/certs && cat npm.crt pip.crt cargo.crt && ! cat other.crt"}}`)
	a.Sh(`crate run -- npm run -s show`).OK().Says("npm is", "pip is", "cargo is")
}

func TestALoginInUVsSettingsLeavesTheProjectsAlone(t *testing.T) {
	harness.NeedRegistry(t)
	a := account(t, "uv")
	a.Write("~/.config/uv/uv.toml", "compile-bytecode = true\n[[index]]\nurl = 'https://me:canary-pass@index.example/simple'\n")
	a.Write("~/.config/git/config", "[alias]\nhello = !echo from the mirror\n")
	a.Write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\n[tool.uv]\nresolution = 'lowest'\n")
	got := a.Sh(`crate run -- sh -c 'uv sync --show-settings && git hello'`).OK().Says("Lowest", "compile_bytecode: true", "index.example", "from the mirror")
	if strings.Contains(got.Stdout, "canary") {
		t.Error("the login was shown")
	}
}

func TestPNPMOnTheHostAndConfinedInTurn(t *testing.T) {
	harness.NeedRegistry(t)
	for _, version := range []string{"10", "11", "12"} {
		t.Run(version, func(t *testing.T) {
			a, r := account(t, "npm"), newRegistry(t)
			r.addNPMPackages()
			a.UseRegistry()
			a.Sh(`npm install -s --prefix ~/tools "pnpm@$1"`, version).OK()
			a.Setenv("PATH", a.Path("~/tools/node_modules/.bin")+":"+a.Getenv("PATH"))
			a.Setenv("npm_config_registry", r.URL)
			a.Write("~/.npmrc", "registry="+r.URL+"\nupdate-notifier=false\n")
			a.Write("~/.config/pnpm/config.yaml", "fetchTimeout: 20000\n")
			a.Write("~/.config/pnpm/auth.ini", "//other.example/:_authToken=canary-token\n")
			a.Write("package.json", `{"name": "app", "version": "1.0.0"}`)
			a.Sh(`pnpm add one`).OK()
			for _, view := range views {
				a.Sh(`crate run $1 -- pnpm remove one && pnpm add one`, view).OK()
				a.Sh(`rm -r node_modules && crate run $1 -- pnpm install --frozen-lockfile && test -f node_modules/one/package.json`, view).OK()
				a.Sh(`pnpm add two && pnpm remove two && crate run $1 -- true`, view).OK().Says("no files changed")
			}
			for _, view := range []string{"", "--no-mounts"} {
				a.Sh(`crate run $1 --profile install -- pnpm add two && crate apply --yes && pnpm remove two`, view).OK()
			}
			port := r.URL[strings.LastIndex(r.URL, ":")+1:]
			a.Sh(`crate run --allow-host 127.0.0.1 --allow-port $1 -- pnpm add two && pnpm remove two`, port).OK()
		})
	}
}

func TestYarnReachesALoopbackRegistryBesideAnAllowedHost(t *testing.T) {
	harness.NeedRegistry(t)
	a, r := account(t, "npm"), newRegistry(t)
	r.addNPMPackages()
	a.UseRegistry()
	a.Sh(`npm install -s --prefix ~/tools @yarnpkg/cli-dist@4`).OK()
	a.Setenv("PATH", a.Path("~/tools/node_modules/.bin")+":"+a.Getenv("PATH"))
	a.Write(".yarnrc.yml", "npmRegistryServer: "+r.URL+"\nunsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\n")
	a.Write("package.json", `{"name": "app"}`)
	port := r.URL[strings.LastIndex(r.URL, ":")+1:]
	a.Sh(`crate run --allow-host api.example --allow-port $1 -- yarn add one`, port).OK()
	a.Sh(`crate run --allow-host 127.0.0.1 -- yarn add two`).OK()
}
