package login

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"example.com/crate/internal/crate/credential"
)

var npmVariable = regexp.MustCompile(`\$\{(\w+)\??\}`)

// npm binds each registry that has a login in the user's .npmrc. The project's
// own file is not asked, since it could send a token anywhere.
func (f *finder) npm(kind *credential.Kind) error {
	settings, inside := f.npmSettings(kind)
	f.trust(settings["cafile"])
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		at := strings.LastIndexByte(key, ':')
		if !strings.HasPrefix(key, "//") || at < 0 || !slices.Contains([]string{"_authToken", "_auth", "_password"}, key[at+1:]) {
			continue
		}
		registry := key[:at]
		l, err := f.npmLogin(kind, settings, registry, key[at+1:])
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("%s: %w", registry, err))
		case l.secret.Pair == "":
			inside += registry + ":_authToken=" + l.StandIn + "\n"
		default:
			inside += registry + ":_auth=" + base64.StdEncoding.EncodeToString([]byte("crate:"+l.StandIn)) + "\n"
		}
	}
	if err := f.bound(kind, problems, "your .npmrc has no login; run npm login outside the sandbox"); err != nil {
		return err
	}
	f.Files["npmrc"] = inside
	f.Env["npm_config_userconfig"] = filepath.Join(f.Dir, "npmrc")
	f.Env["NPM_CONFIG_USERCONFIG"] = f.Env["npm_config_userconfig"]
	return nil
}

// npmSettings gives the user's settings, and their files' text without the logins.
func (f *finder) npmSettings(kind *credential.Kind) (settings map[string]string, stripped string) {
	settings = map[string]string{}
	for _, file := range f.read(kind.Files...) {
		for line := range strings.Lines(file.text) {
			key, value, _ := strings.Cut(line, "=")
			key = strings.TrimSpace(key)
			settings[key] = npmVariable.ReplaceAllStringFunc(unquote(strings.TrimSpace(value)), func(use string) string {
				return f.getenv(npmVariable.FindStringSubmatch(use)[1])
			})
			if key != "cafile" { // the run's own bundle includes it
				stripped += credential.Strip(strings.TrimRight(line, "\r\n") + "\n")
			}
		}
	}
	const prefix = "npm_config_"
	for _, entry := range f.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			settings[strings.Replace(name[len(prefix):], "REGISTRY", "registry", 1)] = value
		}
	}
	return settings, stripped
}

func (f *finder) npmLogin(kind *credential.Kind, settings map[string]string, registry, form string) (*Login, error) {
	// A login's key has no scheme, which only the registry's own setting tells.
	scheme := "https:"
	site, _, _ := strings.Cut(registry[len("//"):], "/")
	for key, value := range settings {
		if strings.HasSuffix(key, "registry") && strings.HasPrefix(value+"/", "http://"+site+"/") {
			scheme = "http:"
		}
	}
	host, err := credential.ParseHost(scheme + registry)
	if err != nil {
		return nil, err
	}
	host.Plain = host.Loopback()
	l := &Login{Kind: kind, Host: host}
	l.fetch = func() (Secret, error) {
		again, _ := f.npmSettings(kind)
		return npmSecret(again, registry, form)
	}
	secret, err := npmSecret(settings, registry, form)
	if err != nil {
		return nil, err
	}
	return l, f.bind(l, secret)
}

func npmSecret(settings map[string]string, registry, form string) (Secret, error) {
	value := settings[registry+":"+form]
	switch form {
	case "_auth":
		return decodePair(value)
	case "_password":
		password, err := base64.StdEncoding.DecodeString(value)
		if err != nil {
			return Secret{}, errors.New("_password is not in base64")
		}
		return pair(settings[registry+":username"], string(password)), nil
	}
	return Secret{Value: value}, nil
}
