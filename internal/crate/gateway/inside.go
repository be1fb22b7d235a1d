package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/crate/internal/crate/gateway/sidecar"
	"example.com/crate/internal/crate/login"
)

// Names in the gateway's folder.
const (
	bundleFile = "certificates.pem"
	javaFile   = "certificates.jks"
	// addressFile tells git's helpers the proxy's port and the key.
	addressFile = "address"
)

// writeFiles fills the folder that the command reads. It holds no secret, and no key of a certificate.
func (g *Gateway) writeFiles() (err error) {
	g.Reads = []string{g.dir}
	files := maps.Clone(g.found.Files)
	if g.authority != nil {
		certificates := g.trusted()
		files[bundleFile], files[javaFile] = string(bundle(certificates)), string(javaStore(certificates))
	}
	if g.found.Git != nil {
		program := g.config.Helper
		if program == "" {
			program, err = sidecar.FindProgram()
		}
		if err != nil {
			return err
		}
		g.Reads = append(g.Reads, program)
		files[addressFile] = fmt.Sprintln(g.proxy.Port(), g.key)
		err = cmp.Or(os.Symlink(program, filepath.Join(g.dir, login.SSHHelper)), os.Symlink(program, filepath.Join(g.dir, login.SignHelper)))
	}
	for name, content := range files {
		path := filepath.Join(g.dir, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	return err
}

// Env gives environ, the command's otherwise finished environment, with the
// proxy's settings, the stand-ins and the certificates.
func (g *Gateway) Env(environ []string) []string {
	env := map[string]string{}
	hide := g.standIns()
	for _, entry := range login.WithGitConfig(g.proxy.Env(environ), g.found.GitConfig) {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = hide.Replace(value) // a grant of variables may have let a secret through
	}
	// A settings file may name the variable that held a login, as ${NPM_TOKEN}.
	for _, entry := range g.config.Environ {
		name, value, _ := strings.Cut(entry, "=")
		for _, l := range g.found.Logins {
			if value == l.Secret().Value && len(value) >= shortestHidden {
				env[name] = l.StandIn
				break
			}
		}
	}
	maps.Copy(env, g.found.Env)
	if g.authority != nil {
		for _, name := range []string{
			"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "npm_config_cafile",
			"REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE", "DENO_CERT",
		} {
			env[name] = filepath.Join(g.dir, bundleFile)
		}
		delete(env, "NPM_CONFIG_CAFILE")
		delete(env, "CODEX_CA_CERTIFICATE") // it would outrank SSL_CERT_FILE
		env["JAVA_TOOL_OPTIONS"] += ` -Djavax.net.ssl.trustStore="` + filepath.Join(g.dir, javaFile) + `"`
	}
	// Seatbelt cannot redirect a connection, so there loopback must go through the proxy.
	if runtime.GOOS == "darwin" && len(g.Redirects) > 0 {
		env["NO_PROXY"], env["no_proxy"], env["npm_config_noproxy"] = "0.0.0.0", "0.0.0.0", "0.0.0.0"
	}

	list := make([]string, 0, len(env))
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return list
}

// standIns replaces each secret with its stand-in.
func (g *Gateway) standIns() *strings.Replacer {
	var pairs []string
	for _, l := range g.found.Logins {
		for _, value := range l.Secret().Values() {
			if len(value) >= shortestHidden {
				pairs = append(pairs, value, l.StandIn)
			}
		}
	}
	return strings.NewReplacer(pairs...)
}
