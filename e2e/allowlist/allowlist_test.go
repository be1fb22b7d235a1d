//go:build linux

package allowlist

import (
	"archive/zip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// publish fills the current folder with a page, a git repository, an npm
// package and a Cargo index, each holding the word "fetched".
const publish = `set -e
echo fetched > page
git init -q src && cp page src && git -C src add . && git -C src commit -qm one
git clone -q --bare src repo.git && git -C repo.git update-server-info

mkdir package && cp page package && echo '{"name":"dep","version":"1.0.0"}' > package/package.json && tar czf dep.tgz package
echo '{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"dep","version":"1.0.0",
	"dist":{"tarball":"https://good.example.test/dep.tgz"}}}}' > dep

mkdir -p example.test/dep/@v && echo '{"Version":"v1.0.0"}' > example.test/dep/@v/v1.0.0.info
echo 'module example.test/dep' > example.test/dep/@v/v1.0.0.mod

mkdir -p fe/tc && echo '{"dl":"https://good.example.test/dl"}' > config.json
printf '{"name":"fetched","vers":"1.0.0","deps":[],"features":{},"cksum":"%064d"}\n' 0 > fe/tc/fetched`

// Each script fetches from $HOST and prints "fetched".
var tools = []struct{ program, script string }{
	{"curl", `curl -fsS "http://$HOST/page" && curl -fsS "https://$HOST/page"`},
	{"git", `git clone -q "https://$HOST/repo.git" "$HOST" && cat "$HOST/page"`},
	{"npm", `npm install --registry "https://$HOST" --no-audit --no-update-notifier --fetch-retries 0 --prefix "$HOST" dep && cat "$HOST/node_modules/dep/page"`},
	{"go", `GOPROXY="https://$HOST" GOSUMDB=off go mod download example.test/dep@v1.0.0 && cat "$(go env GOMODCACHE)/example.test/dep@v1.0.0/page"`},
	{"python3", `python3 -m pip download --disable-pip-version-check --retries 0 --no-deps "https://$HOST/fetched-1-py3-none-any.whl"`},
	{"cargo", `mkdir "$HOST" && cd "$HOST" && cargo init -q --vcs none --name app && echo 'fetched = { version = "1", registry = "own" }' >> Cargo.toml &&
		CARGO_NET_RETRY=0 CARGO_REGISTRIES_OWN_INDEX="sparse+https://$HOST/" cargo generate-lockfile && cat Cargo.lock`},
	{"java", `java Get.java "http://$HOST/page"`},
	{"node", `node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)' "https://$HOST/page"`},
}

const getJava = `class Get { public static void main(String[] a) throws Exception { java.net.URI.create(a[0]).toURL().openStream().transferTo(System.out); } }`

// oldProxies are settings that a user has for the world outside the sandbox.
var oldProxies = map[string]string{
	"~/.gitconfig": "[http]\nproxy = http://127.0.0.1:9\n",
	".npmrc":       "https-proxy=http://127.0.0.1:9\n",
}

func TestAllowedHosts(t *testing.T) {
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	site := harness.New(t)
	site.Sh(publish).OK()
	writeZip(t, site.Path("example.test/dep/@v/v1.0.0.zip"), "example.test/dep@v1.0.0/", "page", "fetched\n")
	writeZip(t, site.Path("fetched-1-py3-none-any.whl"), "fetched-1.dist-info/",
		"METADATA", "Metadata-Version: 2.1\nName: fetched\nVersion: 1\n", "WHEEL", "Wheel-Version: 1.0\n")
	certificate := serve(t, site.Project)
	account := func(t *testing.T) *harness.Account {
		t.Parallel()
		a := harness.New(t)
		path := a.Write("ca.pem", certificate)
		for name := range strings.FieldsSeq("SSL_CERT_FILE CURL_CA_BUNDLE GIT_SSL_CAINFO NODE_EXTRA_CA_CERTS PIP_CERT CARGO_HTTP_CAINFO") {
			a.Setenv(name, path)
		}
		return a
	}

	for _, tool := range tools {
		t.Run(tool.program, func(t *testing.T) {
			harness.NeedProgram(t, tool.program)
			a := account(t)
			if tool.program == "node" && a.Run("node", "--use-env-proxy", "-e", "").Code != 0 {
				t.Skip("fetch reads the proxy variables from Node 22.21 on")
			}
			a.Write("Get.java", getJava)
			for name, content := range oldProxies {
				a.Write(name, content)
			}
			refused(t, confined(a, "other.example.test", tool.script, "good.example.test"), "--allow-host other.example.test")
			if got := confined(a, "good.example.test", tool.script, "good.example.test").OK(); !strings.Contains(got.Stdout, "fetched") {
				t.Error(got)
			}
			expectAudit(t, a, `"target":"other.example.test:`, `"allowed":false`, `"allowed":true,"reason":"matches good.example.test"`)
		})
	}

	t.Run("the proxy is the only way out", func(t *testing.T) {
		a := account(t)
		for _, script := range []string{`curl -fsS --noproxy '*' "http://$HOST/page"`, `curl -fsS --noproxy '*' http://` + public + `/page`} {
			a.Sh("HOST=good.example.test; " + script).OK().Says("fetched")
			if got := confined(a, "good.example.test", script, "good.example.test", public); got.Code == 0 {
				t.Error(got)
			}
		}
	})

	t.Run("a private address must be allowed too", func(t *testing.T) {
		a := account(t)
		const script = `curl -fsS "https://$HOST/page"`
		confined(a, "other.example.test", script, "*.example.test").OK()
		refused(t, confined(a, "intranet.example.test", script, "*.example.test"), "--allow-host "+private)
		confined(a, "intranet.example.test", script, "*.example.test", private).OK().Says("fetched")
	})

	t.Run("loopback", func(t *testing.T) {
		harness.NeedProgram(t, "node")
		a := account(t)
		const ownServer = `node -e 'require("http").createServer((_, r) => r.end("own")).listen(0, function () {
			require("child_process").exec("curl -fsS http://localhost:" + this.address().port, (_, out) => { console.log(out); this.close() }) })'`
		if got := confined(a, "", ownServer, "good.example.test").OK(); got.Stdout != "own\n" {
			t.Error(got)
		}
		for _, script := range []string{`curl -fsS http://127.0.0.1/page`, `curl -fsS --noproxy '' http://localhost/page`} {
			refused(t, confined(a, "", script, "localhost"), "127.0.0.1")
			confined(a, "", script, "localhost", "127.0.0.1").OK().Says("fetched")
		}
	})
}

// confined runs script with $HOST set and those hosts allowed.
func confined(a *harness.Account, host, script string, allowed ...string) harness.Result {
	args := []string{"run", "--profile", "install", "--direct"}
	for _, host := range allowed {
		args = append(args, "--allow-host", host)
	}
	return a.Run("crate", append(args, "--", "env", "HOST="+host, "sh", "-c", script)...)
}

// refused checks that the command failed, and that the report's advice holds text.
func refused(t *testing.T, got harness.Result, text string) {
	t.Helper()
	_, report, _ := strings.Cut(got.Stderr, "crate-exec: denied")
	if got.Code == 0 || !strings.Contains(report, text) {
		t.Errorf("want a refusal with %q: %v", text, got)
	}
}

func expectAudit(t *testing.T, a *harness.Account, texts ...string) {
	t.Helper()
	files, err := filepath.Glob(a.Path("~/.local/state/crate/runs/*/audit.ndjson"))
	must(t, err)
	a.Run("grep", append([]string{"network_decision"}, files...)...).OK().Says(texts...)
}

// writeZip takes names, each followed by its content.
func writeZip(t *testing.T, path, folder string, files ...string) {
	f, err := os.Create(path)
	must(t, err)
	defer f.Close()
	archive := zip.NewWriter(f)
	for i := 0; i < len(files); i += 2 {
		w, err := archive.Create(folder + files[i])
		must(t, err)
		_, err = w.Write([]byte(files[i+1]))
		must(t, err)
	}
	must(t, archive.Close())
}
