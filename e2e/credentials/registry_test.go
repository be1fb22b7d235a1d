//go:build linux

package credentials

import (
	"encoding/base64"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// registry lies on the company's private network.
const registry = "packages.corp.test"

// publish fills the current folder with one package for each tool, and a Go module in git. The
// npm package's install script prints all that it can find.
const publish = `set -e
mkdir package && echo '{"name":"@team/dep","version":"1.0.0","scripts":{"install":"env; cat $npm_config_userconfig ~/.npmrc; echo fetched"}}' > package/package.json
mkdir @team && tar czf dep.tgz package
echo '{"name":"@team/dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"@team/dep","version":"1.0.0","hasInstallScript":true,
	"dist":{"tarball":"https://` + registry + `/dep.tgz"}}}}' > @team/dep

mkdir -p simple/fetched fetched-1.dist-info && touch fetched-1.dist-info/RECORD
printf 'Metadata-Version: 2.1\nName: fetched\nVersion: 1\n' > fetched-1.dist-info/METADATA
printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > fetched-1.dist-info/WHEEL
python3 -m zipfile -c simple/fetched/fetched-1-py3-none-any.whl fetched-1.dist-info

mkdir -p fe/tc fetched-1.0.0/src dl/fetched/1.0.0 && touch fetched-1.0.0/src/lib.rs
printf '[package]\nname = "fetched"\nversion = "1.0.0"\n' > fetched-1.0.0/Cargo.toml && tar czf dl/fetched/1.0.0/download fetched-1.0.0
echo '{"dl":"https://` + registry + `/dl","api":"https://` + registry + `","auth-required":true}' > config.json
printf '{"name":"fetched","vers":"1.0.0","deps":[],"features":{},"cksum":"%.64s"}\n' "$(sha256sum < dl/fetched/1.0.0/download)" > fe/tc/fetched

mkdir -p example.test/dep/@v && echo '{"Version":"v1.0.0"}' > example.test/dep/@v/v1.0.0.info
echo 'module example.test/dep' > example.test/dep/@v/v1.0.0.mod
python3 -c 'import zipfile; zipfile.ZipFile("example.test/dep/@v/v1.0.0.zip", "w").writestr("example.test/dep@v1.0.0/page", "fetched")'

mkdir -p team/parent/1 && echo '<project><modelVersion>4.0.0</modelVersion><groupId>team</groupId><artifactId>parent</artifactId>
	<version>1</version><packaging>pom</packaging></project>' > team/parent/1/parent-1.pom`

const (
	npmInstall = `echo '{"name":"app","version":"1.0.0"}' > package.json && npm install --no-audit --foreground-scripts @team/dep`
	pipInstall = `python3 -m venv $TMPDIR/v && $TMPDIR/v/bin/pip download --no-input --retries 0 fetched`
	pom        = `<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
		<parent><groupId>team</groupId><artifactId>parent</artifactId><version>1</version><relativePath/></parent></project>`
	mirror = `<mirrors><mirror><id>team</id><mirrorOf>*</mirrorOf><url>https://` + registry + `/</url></mirror></mirrors>`
)

// Each script downloads, and prints "fetched". Each refused one tries to publish.
var registries = []struct {
	name, program, kind string
	slow                bool
	files               map[string]string
	env                 []string
	script, refused     string
}{
	{
		name: "npm", program: "npm", kind: "npm", script: npmInstall, refused: "npm publish --registry https://" + registry,
		files: map[string]string{"~/.npmrc": "@team:registry=https://" + registry + "/\r\n//" + registry + "/:_authToken=${NPM_TOKEN}\r\n"},
		env:   []string{"NPM_TOKEN=" + canary},
	},
	{
		name: "npm with a password and a cafile", program: "npm", kind: "npm", slow: true, script: npmInstall,
		files: map[string]string{"~/.npmrc": "registry=https://" + registry + "/\ncafile=~/company.pem\n//" + registry + "/:username=me\n" +
			"//" + registry + "/:_password=\"" + base64.StdEncoding.EncodeToString([]byte(canary)) + "\"\n"},
		env: []string{"SSL_CERT_FILE=", "GIT_SSL_CAINFO="},
	},
	{
		name: "pip", program: "python3", kind: "pip", slow: true, script: pipInstall,
		files: map[string]string{"~/.config/pip/pip.conf": "[global]\nindex-url = https://me:" + canary + "@" + registry + "/simple\n"},
	},
	{
		name: "uv with netrc", program: "uv", kind: "pip", slow: true, script: `uv pip install --target out fetched`,
		files: map[string]string{"~/.netrc": "machine " + registry + "\n  login me\n  password " + canary + "\n"},
		env:   []string{"UV_DEFAULT_INDEX=https://" + registry + "/simple"},
	},
	{
		name: "cargo", program: "cargo", kind: "cargo",
		script:  `cargo init -q --vcs none --name app && cargo add --registry my-team fetched && cargo fetch`,
		refused: `cargo yank --registry my-team fetched@1.0.0`,
		files: map[string]string{
			"~/.cargo/config.toml":      "[registries.my-team]\nindex = \"sparse+https://" + registry + "/\"\n",
			"~/.cargo/credentials.toml": "[registries.my-team]\ntoken = \"Bearer " + canary + "\"\n",
		},
	},
	{
		name: "go", program: "go", kind: "go",
		script: `go mod download example.test/dep@v1.0.0 && cat "$(go env GOMODCACHE)/example.test/dep@v1.0.0/page"`,
		files:  map[string]string{"~/.config/go/env": "GOSUMDB=off\nGOFLAGS=-modcacherw\nGOPROXY=https://me:" + canary + "@" + registry + "\n"},
	},
	{
		name: "maven", program: "mvn", kind: "maven", slow: true, script: `mvn -B validate && echo fetched`,
		files: map[string]string{"pom.xml": pom, "~/.m2/settings.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>
			<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">` + mirror +
			`<servers><server><id>team</id><username>me</username><password>` + canary + `</password></server></servers></settings>`},
	},
}

func TestRegistries(t *testing.T) {
	harness.NeedProgram(t, "python3")
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	c, site := newCompany(t), harness.New(t)
	site.Sh(publish).OK()
	var changed atomic.Bool
	c.serve(t, ":443", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if loggedIn(w, r, canary) {
			changed.CompareAndSwap(false, r.Method != http.MethodGet && r.Method != http.MethodHead)
			http.FileServer(http.Dir(site.Project)).ServeHTTP(w, r)
		}
	}))
	for _, tool := range registries {
		t.Run(tool.name, func(t *testing.T) {
			if tool.slow {
				harness.NeedRegistry(t)
			}
			harness.NeedProgram(t, tool.program)
			a := c.employee(t)
			if tool.kind == "maven" && strings.Contains(a.Run("mvn", "-v").Stdout, "Maven 3.8") {
				t.Skip("Maven reads MAVEN_ARGS from 3.9 on")
			}
			flags := "--credential " + tool.kind
			confined(a, flags, tool.script).Exits(125).Says("credential " + tool.kind + ": ")
			for name, content := range tool.files {
				a.Write(name, content)
			}
			a.Env = append(a.Env, tool.env...)
			lacks(t, confined(a, flags, tool.script).OK().Says("fetched"), canary)
			if tool.refused != "" {
				r := confined(a, flags, tool.refused)
				if own, _, _ := strings.Cut(r.Stderr, "crate-exec:"); r.Code == 0 || !strings.Contains(own, "does not allow") || changed.Load() {
					t.Errorf("want the tool to say why it was refused: %v", r)
				}
			}
			if list := uses(t, a); len(list) == 0 || list[0].Kind != tool.kind {
				t.Errorf("%+v", list)
			}
		})
	}
}

func TestPrivateGoModule(t *testing.T) {
	harness.NeedProgram(t, "git", "go")
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	f := newForge(t)
	f.create("team/app", "team/library")
	a := f.member(t, site+"app.git")
	a.Write("~/.netrc", "machine git.example.test login me password "+canary+"\nmachine other.example.test login me password unrelated\n")
	a.Setenv("GOPRIVATE", "git.example.test/team")
	confined(a, "--credential git --credential go", `GOFLAGS=-modcacherw go mod download git.example.test/team/library.git@trunk && git push origin trunk:new`).OK()
	confined(a, "--credential git --credential go", `git push `+site+`library.git trunk:new`).Exits(128).Says("does not allow")
	confined(a, "--credential go", `cat $NETRC; ! grep other $NETRC`).OK().Says("git.example.test")
}
