package login

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"example.com/crate/internal/crate/credential"
)

type cargoRegistry struct {
	Index    string `toml:"index"`
	Token    string `toml:"token"`
	Provider any    `toml:"credential-provider"` // a command line, or a list of its words
}

// cargo binds each registry of the user's that has a sparse index and a token.
func (f *finder) cargo(kind *credential.Kind) error {
	registries, err := f.cargoRegistries(kind)
	if err != nil {
		return err
	}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(registries)) {
		site, sparse := strings.CutPrefix(registries[name].Index, "sparse+")
		fetch := func() (Secret, error) {
			again, _ := f.cargoRegistries(kind)
			return f.cargoSecret(again[name])
		}
		secret, err := fetch()
		if !sparse || err == nil && secret.Value == "" {
			continue
		}
		l := &Login{Kind: kind, fetch: fetch}
		if err == nil {
			l.Host, err = credential.ParseHost(site)
		}
		if err == nil {
			err = f.bind(l, secret)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", strings.ToLower(name), err))
			continue
		}
		prefix := "CARGO_REGISTRIES_" + name
		f.Env[prefix+"_INDEX"], f.Env[prefix+"_TOKEN"] = registries[name].Index, l.StandIn
		f.Env[prefix+"_CREDENTIAL_PROVIDER"] = "cargo:token"
	}
	return f.bound(kind, problems, "no sparse registry in Cargo's settings has a token; run cargo login --registry NAME outside the sandbox")
}

// cargoRegistries gives the registries by their names as Cargo's variables spell them.
func (f *finder) cargoRegistries(kind *credential.Kind) (map[string]cargoRegistry, error) {
	all := map[string]cargoRegistry{}
	add := func(name string, r cargoRegistry) {
		name = strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		old := all[name]
		if r.Provider == nil {
			r.Provider = old.Provider
		}
		all[name] = cargoRegistry{cmp.Or(r.Index, old.Index), cmp.Or(r.Token, old.Token), r.Provider}
	}
	for _, file := range f.read(kind.Files...) {
		var settings struct {
			Registries map[string]cargoRegistry `toml:"registries"`
			HTTP       struct{ CAInfo string }  `toml:"http"`
		}
		// The decoder's own error could quote a token.
		if _, err := toml.Decode(file.text, &settings); err != nil {
			return nil, fmt.Errorf("%s is not valid; cargo can say where", file.path)
		}
		f.trust(settings.HTTP.CAInfo)
		for name, r := range settings.Registries {
			add(name, r)
		}
	}
	for _, entry := range f.Environ {
		variable, value, _ := strings.Cut(entry, "=")
		rest, ours := strings.CutPrefix(variable, "CARGO_REGISTRIES_")
		if name, ok := strings.CutSuffix(rest, "_INDEX"); ours && ok {
			add(name, cargoRegistry{Index: value})
		} else if name, ok := strings.CutSuffix(rest, "_TOKEN"); ours && ok {
			add(name, cargoRegistry{Token: value})
		}
	}
	return all, nil
}

func (f *finder) cargoSecret(r cargoRegistry) (Secret, error) {
	var words []string
	switch provider := r.Provider.(type) {
	case string:
		words = strings.Fields(provider)
	case []any:
		for _, word := range provider {
			words = append(words, fmt.Sprint(word))
		}
	}
	if len(words) > 1 && words[0] == "cargo:token-from-stdout" {
		return f.Tools.secret([]string{"CARGO_REGISTRY_INDEX_URL=" + r.Index}, words[1:]...)
	}
	return Secret{Value: r.Token}, nil
}
