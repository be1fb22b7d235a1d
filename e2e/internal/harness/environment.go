package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// environment holds nothing of the caller's but the way to its toolchains.
func environment(bin, home string, public bool) []string {
	env := []string{
		"PATH=" + searchPath(bin, public),
		"HOME=" + home,
		"LANG=C.UTF-8",
		"TERM=xterm",
		"GOTOOLCHAIN=local",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	// rustup's proxies look for the compiler under HOME.
	rustup := cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
	if _, err := os.Stat(rustup); err == nil && !public {
		env = append(env, "RUSTUP_HOME="+rustup)
	}
	return env
}

// searchPath puts bin first. A public path leaves out folders that only their
// owner can enter, since those turn "not found" into "permission denied".
func searchPath(bin string, public bool) string {
	dirs := filepath.SplitList(bin + ":" + os.Getenv("PATH"))
	if public {
		dirs = slices.DeleteFunc(dirs, private)
	}
	return strings.Join(dirs, ":")
}

func private(dir string) bool {
	for ; filepath.IsAbs(dir) && dir != "/"; dir = filepath.Dir(dir) {
		if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
			return true
		}
	}
	return false
}

// UseRegistry passes on the variables by which this machine reaches its
// package registries.
func (a *Account) UseRegistry() {
	for _, name := range []string{
		"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"NODE_EXTRA_CA_CERTS", "npm_config_registry", "NPM_CONFIG_REGISTRY", "GOPROXY", "GOSUMDB",
	} {
		if value, ok := os.LookupEnv(name); ok {
			a.Setenv(name, value)
		}
	}
}
