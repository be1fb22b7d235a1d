package agent

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

// servePublic serves at the public address of the test's own network.
func servePublic(t *testing.T, handler http.Handler) (port string) {
	listener, err := net.Listen("tcp", harness.PublicAddress+":0")
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndex(server.URL, ":")+1:]
}

func TestItInstallsFromTheRegistryThatTheUsersToolNames(t *testing.T) {
	harness.NeedProgram(t, "npm", "node")
	if !harness.OwnNetwork(t, harness.PublicAddress+" packages.test other.test\n") {
		return
	}
	w := settle(t, harness.New(t))
	w.Write("~/package/package.json", `{"name": "dep", "version": "1.0.0"}`)
	w.Write("~/package/index.js", `console.log("dep is loaded")`)
	w.Sh("rm ~/bin/npm && tar -C ~ -czf ~/dep.tgz package").OK()
	port := servePublic(t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			http.ServeFile(out, r, w.Path("~/dep.tgz"))
			return
		}
		fmt.Fprintf(out, `{"name": "dep", "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": {"name": "dep", "version": "1.0.0", "dist": {"tarball": "http://%s/dep.tgz"}}}}`, r.Host)
	}))
	w.Write("~/.npmrc", "registry=http://packages.test:"+port+"\naudit=false\n")
	w.Write(".npmrc", "@mine:registry=http://other.test:"+port+"\n")
	w.Write("package.json", "{}")
	w.play(`run 'echo "require(\"dep\")" > main.js && npm install dep && node main.js; echo "offline[$npm_config_prefer_offline]"'
run 'curl -fsS http://other.test:`+port+`/dep'`).OK().
		Says("registries: http://packages.test:"+port, "dep is loaded", "offline[]", "crate allow host other.test")
}

func TestAToolIsAskedAgainOnlyWhenItsSettingsChange(t *testing.T) {
	w := newWorld(t)
	w.Write("~/bin/go", "#!/bin/sh\necho asked >> ~/asked\necho \"$GOPROXY\"\n")
	w.Setenv("GOPROXY", "https://user:canary-password@one.test/go,direct")
	w.never(w.play("").OK().Says("registries: one.test"), "canary-password")
	w.play("").OK()
	w.Setenv("GOPROXY", "https://two.test")
	w.play("").OK().Says("registries: two.test")
	if asked := w.Read("~/asked"); asked != "asked\nasked\n" {
		t.Errorf("go was asked %d times, want 2", strings.Count(asked, "\n"))
	}
}

func TestAHostIsAllowedWhileItRuns(t *testing.T) {
	if !harness.OwnNetwork(t, harness.PublicAddress+" docs.test\n") {
		return
	}
	w := settle(t, harness.New(t))
	port := servePublic(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served") }))
	try := "run 'curl -fsS http://docs.test:" + port + "/'\n"
	day := w.start(w.command(try + awaitFile("allowed") + try))
	day.expect("`crate allow host docs.test` in another terminal; then try again")
	w.Sh(`crate allow host docs.test && touch allowed`).OK()
	day.expect("served")
	day.wait()
	if got := eventsOf[record.Granted](w); len(got) != 1 || got[0].Value != "docs.test" {
		t.Errorf("granted: %+v", got)
	}
}
