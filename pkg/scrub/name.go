package scrub

import (
	"slices"
	"strings"

	"example.com/crate/internal/text"
)

// essential variables are never removed by the built-in rules, whatever they hold.
var essential = []string{
	"PATH", "HOME", "PWD", "OLDPWD", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "TMPDIR", "TZ", "LS_COLORS",
}

// harmlessNames sound like secrets and are not. Their values are still checked.
var harmlessNames = []string{
	"GIT_CONFIG_KEY_*", "NPM_PACKAGE_*DEPENDENCIES_*", "COREPACK_INTEGRITY_KEYS", "PASSWORD_STORE_DIR", "NSS_WRAPPER_PASSWD",
	"CARGO_REGISTRY_GLOBAL_CREDENTIAL_PROVIDERS", "CARGO_*_CREDENTIAL_PROVIDER", "GCM_CREDENTIAL_STORE",
}

// secretNames hold a credential, or lead to one, with no telling word.
var secretNames = []string{
	// Agents and key rings.
	"*_AUTH_SOCK", "*_AGENT_SOCK", "*_AGENT_SOCKET", "SSH_AGENT_PID", "GPG_AGENT_INFO", "GNOME_KEYRING_*",
	"DBUS_SESSION_BUS_ADDRESS", "KRB5CCNAME", "*_ASKPASS", "VSCODE_GIT_ASKPASS_*", "VSCODE_GIT_IPC_HANDLE",
	"BW_SESSION", "OP_SESSION_*", "FASTLANE_SESSION",
	// Clouds and services.
	"KUBECONFIG", "KUBECONFIG_*", "KUBE_CONFIG*", "DOCKER_AUTH_CONFIG", "REGISTRY_AUTH_FILE", "PGPASSFILE", "SSHPASS",
	"IDENTITY_HEADER", "AZURE_*_CONNECTION_STRING", "AZURE_CLIENT_CERTIFICATE*", "ARM_CLIENT_CERTIFICATE*",
	"*_SERVICE_ACCOUNT_JSON", "*_KEYFILE_JSON", "OTEL_EXPORTER_OTLP*_HEADERS", "*_WEBHOOK_URL", "*_WEBHOOK",
	"*_AUTH_HEADER", "*_AUTH_IDENT", "CI_JOB_JWT_*",
}

// keyKinds make the word KEY a secret wherever it stands.
var keyKinds = []string{
	"API", "ACCESS", "SECRET", "PRIVATE", "ACCOUNT", "MASTER", "SIGNING", "ENCRYPTION", "LICENSE", "DEPLOY", "AUTH",
}

// aboutSecrets end the name of a setting that concerns a token or key, such as TOKEN_URL.
var aboutSecrets = []string{
	"URL", "URI", "ENDPOINT", "HOST", "NAME", "TYPE", "ALGORITHM", "FORMAT", "PREFIX", "ALIAS", "DIR", "MODE",
	"LIMIT", "BUDGET", "COUNT", "SIZE", "LENGTH", "TTL", "TIMEOUT", "EXPIRY", "EXPIRATION", "LIFETIME",
	"BINDING", "BINDINGS", "DELAY", "OPTS",
}

// secretName reports whether a variable's name marks it as a secret. The value
// only settles doubtful names: MAX_TOKENS=4096 is a number.
func secretName(name, value string) bool {
	upper := strings.ToUpper(name)
	switch {
	case matchesAny(harmlessNames, upper):
		return false
	case matchesAny(secretNames, upper):
		return true
	case upper == "GPG_KEY" || upper == "GPG_KEYS":
		// Container images use these for the public fingerprints of their sources.
		return slices.ContainsFunc(strings.Fields(value), func(s string) bool {
			return !hexDigits.all(s) || len(s) != 8 && len(s) != 16 && len(s) != 40
		})
	case text.ContainsAny(upper, "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY", "PRIVATEKEY", "ACCESSKEY"):
		return true
	}
	w := words(name)
	// A number at the end only tells two of a kind apart: API_KEY_2.
	for len(w) > 1 && digits.all(w[len(w)-1]) {
		w = w[:len(w)-1]
	}
	if len(w) == 0 {
		return false
	}
	last := w[len(w)-1]
	isKey := func(word string) bool { return word == "KEY" || word == "KEYS" }
	isToken := func(word string) bool { return text.EndsInAny(word, "TOKEN", "TOKENS") }
	switch {
	case slices.ContainsFunc(w, isKey) && !slices.ContainsFunc(w, isToken) && public(w):
		return false
	case last == "KEY" || text.EndsInAny(last, "TOKEN", "AUTHKEY", "SSHKEY", "PRIVKEY", "STOREPASS", "KEYPASS"):
		return true
	case slices.Contains([]string{"PASS", "PW", "PAT", "PSK", "PASSCODE"}, last):
		return len(value) > 1 && (digits.all(value) || !setting(value))
	case last == "PWD": // MYSQL_PWD, but not a shell's copy of its folder
		return !strings.HasPrefix(value, "/")
	case setting(value) || value == "":
		return false
	case slices.Contains([]string{"AUTH", "AUTHORIZATION", "BEARER", "COOKIE", "CREDS", "JWT", "MNEMONIC", "SALT"}, last):
		return true
	}
	return (slices.ContainsFunc(w, isKey) || slices.ContainsFunc(w, isToken)) && !slices.Contains(aboutSecrets, last) && !digits.all(value)
}

// public reports whether a key is one that is meant to be published.
func public(w []string) bool {
	i := slices.Index(w, "KEY")
	return i > 0 && slices.Contains([]string{"PUBLIC", "PUB", "PUBLISHABLE"}, w[i-1]) ||
		len(w) > 1 && w[1] == "PUBLIC" && slices.Contains([]string{"NEXT", "NUXT", "EXPO"}, w[0]) && !slices.Contains(w, "PRIVATE")
}

// words splits a name, in upper case, at punctuation, at the humps of
// camelCase and before a number.
func words(name string) (w []string) {
	upper := []byte(name) // only ASCII changes, so that the offsets hold
	for i, b := range upper {
		if 'a' <= b && b <= 'z' {
			upper[i] -= 'a' - 'A'
		}
	}
	all, start := string(upper), 0
	w = make([]string, 0, 6)
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && alnum.has(name[i])
		hump := letter && i > start && (capitals.has(name[i]) && !capitals.has(name[i-1]) || digits.has(name[i]) && !digits.has(name[i-1]))
		if letter && !hump {
			continue
		}
		if i > start {
			w = append(w, all[start:i])
		}
		start = i
		if !hump {
			start++
		}
	}
	return w
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

// matches compares a whole name with a pattern in which only * is special.
func matches(pattern, name string) bool {
	part, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, part)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		part, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
	}
}
