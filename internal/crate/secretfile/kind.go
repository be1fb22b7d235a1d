package secretfile

import (
	"path"
	"slices"
	"strings"

	"example.com/crate/internal/text"
)

// A kind says what, beyond its name, makes a file a secret.
type kind int

const (
	ordinary   kind = iota
	always          // nothing
	keyStore        // nothing, but builds copy test stores about
	privateKey      // a key's armour, as opposed to a certificate's
	settings        // a value for a name such as "token"
)

// kindOf runs on every name in a workspace, so it is all switches.
func kindOf(name string) kind {
	if name == "" {
		return ordinary
	}
	ext := strings.ToLower(path.Ext(name))
	if name[0] != '.' && slices.Contains([]string{".js", ".ts", ".go", ".py", ".c", ".h", ".rs", ".java", ".md"}, ext) {
		return ordinary
	}
	name = strings.ToLower(name)
	k := kindByName(name, ext)
	if k == ordinary {
		if original := copiedFrom(name, ext); original != "" {
			k = kindOf(original)
		}
	}
	if k != ordinary && isExample(name) {
		return ordinary
	}
	return k
}

// copiedFrom gives the name of the file that a person or an editor made this a
// backup of, or "": id_rsa.bak, site.key~, site.key.2024-05-01.
func copiedFrom(name, ext string) string {
	switch ext {
	case ".bak", ".backup", ".old", ".orig", ".save", ".saved", ".copy", ".prev", ".swp", ".txt":
		return strings.TrimSuffix(name, ext)
	}
	if len(ext) > 1 && ext[1] <= '9' && strings.Trim(ext, ".-_0123456789") == "" {
		return strings.TrimSuffix(name, ext)
	}
	for _, end := range [...]string{"~", "_bak", "-bak", "_backup", "-backup", "_old", "-old", " copy"} {
		if original, ok := strings.CutSuffix(name, end); ok {
			return original
		}
	}
	return ""
}

func kindByName(name, ext string) kind {
	if rest, ok := strings.CutPrefix(name, ".env"); ok {
		rest = strings.TrimPrefix(rest, "rc")
		if rest == "" || rest[0] < 'a' || rest[0] > 'z' {
			return always
		}
		return settings
	}
	if strings.HasPrefix(name, ".dev.vars") {
		return always
	}
	switch name {
	case ".netrc", "_netrc", ".git-credentials", ".pgpass", ".vault-token", ".vault_pass", ".htpasswd", "master.key":
		return always
	case ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", ".pypirc", "pip.conf", ".my.cnf", ".s3cfg", ".boto",
		".dockercfg", ".terraformrc", ".sentryclirc", ".flaskenv", "auth.json", "kubeconfig", ".secrets",
		"credentials", "credentials.json", ".credentials.json", "credentials.toml",
		"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml":
		return settings
	}
	switch ext {
	case ".p12", ".pfx", ".jks", ".keystore":
		if name != "debug.keystore" && !strings.Contains(name, "trust") {
			return keyStore
		}
	case ".tfstate": // it holds every secret of the resources, under any name
		return always
	case ".pem", ".key", ".p8", ".ppk":
		return privateKey
	case ".env", ".tfvars", ".kubeconfig":
		return settings
	case ".json":
		if text.ContainsAny(name, "service-account", "service_account", "serviceaccount", "client_secret", "adminsdk", "-credentials", "_credentials", ".tfvars.") {
			return settings
		}
	case "":
		if strings.HasPrefix(name, "id_") || text.EndsInAny(name, "_rsa", "_ed25519", "_ecdsa", "_key", "-key") {
			return privateKey
		}
	}
	return ordinary
}

func isExample(name string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		switch word {
		case "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema":
			// example.com.key is a real site's key.
			return !text.EndsInAny(name, ".pem", ".key", ".p12", ".pfx")
		}
	}
	return false
}

func holdsPrivateKey(content string) bool {
	return text.ContainsAny(content, "PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "PuTTY-User-Key-File", "AGE-SECRET-KEY-") ||
		// Rails keeps a bare key for each environment's credentials.
		len(strings.TrimSpace(content)) == 32 && strings.Trim(content, "0123456789abcdef\r\n") == ""
}

// holdsCredential looks for NAME=value or NAME: value with a telling name and
// a literal value, or for a URL with a password. "${NPM_TOKEN}" is no secret.
func holdsCredential(text string) bool {
	for field := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == '\n' || r == ',' || r == '{' }) {
		if _, rest, ok := strings.Cut(field, "://"); ok {
			authority, _, _ := strings.Cut(rest, "/")
			if user, _, ok := strings.Cut(authority, "@"); ok && strings.Contains(user, ":") && !strings.Contains(user, "$") {
				return true
			}
		}
		name, value, ok := strings.Cut(field, "=")
		if before, after, colon := strings.Cut(field, ":"); colon && (!ok || tellingName(before)) {
			name, value = before, after
		}
		value = strings.Trim(value, "\"' \t\r}")
		if tellingName(name) && value != "" && value[0] != '$' && value != "true" && value != "false" {
			return true
		}
	}
	return false
}

func tellingName(name string) bool {
	name = strings.TrimRight(name, "\"' \t")
	return text.ContainsAny(name, "token", "secret", "password", "passwd", "authident") ||
		text.EndsInAny(name, "key", "auth", "_pass", "key-data", "github.com")
}
