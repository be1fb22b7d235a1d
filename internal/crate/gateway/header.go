package gateway

import (
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"example.com/crate/internal/crate/login"
)

// authHeaders are those in which a stand-in is swapped. A kind may add to them.
var authHeaders = []string{
	"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key", "Apikey", "X-Api-Token", "X-Auth-Token", "X-Auth-Key", "X-Access-Token",
	"Private-Token", "Job-Token", "Deploy-Token", "X-Jfrog-Art-Api", "X-Nuget-Apikey", "X-Vault-Token",
}

// A slot is one header of a request that holds a login's stand-in.
type slot struct {
	name, given string
	// fill gives the header's value with the secret in it.
	fill func(login.Secret) string
}

// slots finds a login's stand-in in a request. It must be a header's whole
// value, follow one word such as Bearer, or be one half of Basic.
func slots(header http.Header, l *login.Login) (found []slot) {
	is := func(text string) bool { return subtle.ConstantTimeCompare([]byte(text), []byte(l.StandIn)) == 1 }
	for _, name := range slices.Concat(authHeaders, l.Kind.Headers) {
		s := slot{name: name, given: header.Get(name)}
		scheme, rest, _ := strings.Cut(s.given, " ")
		decoded, _ := base64.StdEncoding.DecodeString(rest)
		user, password, _ := strings.Cut(string(decoded), ":")
		switch {
		case is(s.given):
			s.fill = func(secret login.Secret) string { return secret.Value }
		case is(rest):
			s.fill = func(secret login.Secret) string { return scheme + " " + secret.Value }
		case !strings.EqualFold(scheme, "Basic"):
			continue
		case is(password):
			s.fill = func(secret login.Secret) string { return basic(secret, user+":"+secret.Value) }
		case is(user):
			s.fill = func(secret login.Secret) string { return basic(secret, secret.Value+":"+password) }
		default:
			continue
		}
		found = append(found, s)
	}
	return found
}

// basic sends the login's own pair if it has one, or else the command's.
func basic(secret login.Secret, pair string) string {
	if secret.Pair != "" {
		pair = secret.Pair
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
}
