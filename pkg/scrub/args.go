package scrub

import (
	"path"
	"slices"
	"strings"
)

// Args gives a command line with its secrets hidden, among them the word after
// a flag such as --password.
func (r *Redactor) Args(args []string) []string {
	out := make([]string, len(args))
	for i, secret := range flagValues(args) {
		out[i] = r.String(strings.TrimSuffix(args[i], secret))
		if secret != "" {
			out[i] += Marker
		}
	}
	return out
}

// WithArgs gives a Redactor that also knows the secrets in a command line,
// which the command may print with no label.
func (r *Redactor) WithArgs(args []string) *Redactor {
	found := slices.DeleteFunc(flagValues(args), func(secret string) bool { return secret == "" })
	for _, arg := range args {
		found = append(found, shapesOnly.find(arg)...)
	}
	if len(found) == 0 {
		return r
	}
	return &Redactor{values: append(found, r.values...)}
}

// flagValues gives, for each word, the end of it that the flag before marks as a secret.
func flagValues(args []string) []string {
	secrets := make([]string, len(args))
	curl := slices.ContainsFunc(args, func(arg string) bool { return path.Base(arg) == "curl" })
	for i := 1; i < len(args); i++ {
		switch flag := args[i-1]; {
		case !strings.HasPrefix(flag, "-") || strings.HasPrefix(args[i], "-"):
		case curl && (flag == "-u" || flag == "--user" || flag == "--proxy-user"):
			_, secrets[i], _ = strings.Cut(args[i], ":")
		case !strings.HasPrefix(flag, "--no-") && !strings.Contains(flag, "=") && secretLabel(flag):
			secrets[i] = args[i]
		}
	}
	return secrets
}
