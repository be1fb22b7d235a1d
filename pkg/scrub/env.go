// Package scrub keeps secrets out of a command's environment and out of text.
//
// Env removes variables by name and by value. The Redactor that it returns
// hides their values, and anything else shaped like a secret, in strings,
// command lines and streams.
package scrub

import (
	"net/url"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
)

// Result is a scrubbed environment.
type Result struct {
	// Kept holds NAME=value entries, in their order.
	Kept []string
	// Removed holds the sorted names whose values were withheld.
	Removed []string
	// Redactor hides those values, and the secrets that the rules let through.
	Redactor *Redactor
}

type variable struct {
	name, value string
	// parts are the secrets inside the value, such as a URL's password.
	parts []string
	// secret is the built-in rules' verdict, whether or not they are on.
	secret bool
	remove bool
}

// Env applies the built-in rules and the Remove and Keep patterns to environ.
// Adding rules.Set is left to the caller, who knows the temp folder.
func Env(environ []string, rules plan.Environment) Result {
	vars := classify(environ)
	var values []string
	for _, v := range vars {
		v.remove = (v.secret && !rules.KeepSecrets || matchesAny(rules.Remove, v.name)) && !matchesAny(rules.Keep, v.name)
		if (v.secret || v.remove) && !ownFolder(vars, v.value) {
			values = append(append(values, v.value), v.parts...)
		}
	}
	renamed := closeGitConfigGaps(vars)

	var result Result
	for _, v := range vars {
		if v.remove {
			result.Removed = append(result.Removed, v.name)
		}
		switch entry, ok := renamed[v.name]; {
		case ok:
			result.Kept = append(result.Kept, entry)
		case !v.remove:
			result.Kept = append(result.Kept, v.name+"="+v.value)
		case !matchesAny(rules.Remove, v.name):
			if address, ok := bareIndex(v); ok {
				result.Kept = append(result.Kept, v.name+"="+address)
			}
		}
	}
	slices.Sort(result.Removed)
	result.Removed = slices.Compact(result.Removed)
	result.Redactor = &Redactor{values: values}
	return result
}

// Forecast fills in rules.Kept and rules.Removed for environ.
func Forecast(environ []string, rules *plan.Environment) {
	rules.Kept, rules.Removed = nil, Env(environ, *rules).Removed
	for _, entry := range environ {
		name, _, ok := strings.Cut(entry, "=")
		if _, removed := slices.BinarySearch(rules.Removed, name); ok && !removed {
			rules.Kept = append(rules.Kept, name)
		}
	}
	slices.Sort(rules.Kept)
	rules.Kept = slices.Compact(rules.Kept)
}

func classify(environ []string) (vars []*variable) {
	var known []string
	for _, entry := range environ {
		name, value, ok := strings.Cut(entry, "=")
		if !ok {
			continue
		}
		v := &variable{name: name, value: value}
		vars = append(vars, v)
		if slices.Contains(essential, name) {
			continue
		}
		v.parts = shapesOnly.find(value)
		for _, part := range v.parts {
			if decoded, err := url.PathUnescape(part); err == nil && decoded != part {
				v.parts = append(v.parts, decoded)
			}
		}
		v.secret = len(v.parts) > 0 || secretName(name, value) || encodedKey(value)
		if v.secret && len(value) >= 12 && value[0] != '/' && random([]byte(value)) {
			known = append(known, value)
		}
	}
	markGitSecrets(vars)
	// A secret is no less one for being copied under a plain name.
	for _, v := range vars {
		if !v.secret && !slices.Contains(essential, v.name) {
			v.secret = text.ContainsAny(v.value, known...)
		}
	}
	return vars
}

// encodedKey reports whether value is a private key that the shapes miss: cut
// short, or in base64 as CI settings often hold one.
func encodedKey(value string) bool {
	if strings.HasPrefix(value, "LS0tLS1CRUdJT") { // "-----BEGIN"
		head := value[:min(len(value), 64)]
		// "PRIVATE" at each of the three offsets.
		return text.ContainsAny(head, "UFJJVkFU", "UklWQVRF", "SVZBVEUg")
	}
	return strings.HasPrefix(value, "PuTTY-User-Key-File-") || strings.Contains(value, "PRIVATE KEY") && strings.Contains(value, pemBegin)
}

// ownFolder reports whether value is the home or current folder or one above
// them, which every log is full of.
func ownFolder(vars []*variable, value string) bool {
	return strings.HasPrefix(value, "/") && slices.ContainsFunc(vars, func(v *variable) bool {
		return (v.name == "HOME" || v.name == "PWD") && paths.Within(v.value, value)
	})
}

// packageIndexes name where packages come from. With one removed, a tool would
// quietly fetch a private package's name from the public index instead.
var packageIndexes = []string{
	"GOPROXY", "PIP_*INDEX_URL", "UV_*INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX",
	"NPM_CONFIG_*REGISTRY", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER", "CARGO_REGISTRIES_*_INDEX",
}

// bareIndex gives a package index's addresses without their users and passwords.
func bareIndex(v *variable) (string, bool) {
	if !matchesAny(packageIndexes, strings.ToUpper(v.name)) {
		return "", false
	}
	pieces := strings.SplitAfter(v.value, "://")
	for i := 1; i < len(pieces); i++ {
		end := authority.end([]byte(pieces[i]), 0, maxField)
		pieces[i] = pieces[i][strings.LastIndexByte(pieces[i][:end], '@')+1:]
	}
	address := strings.Join(pieces, "")
	return address, address != v.value && !text.ContainsAny(address, v.parts...)
}
