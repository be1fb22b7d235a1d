package login

import (
	"crypto/rand"
	"math/big"
	"regexp"
	"strings"
)

// tellingPrefix matches the public start by which tools tell one sort of token from another.
var tellingPrefix = regexp.MustCompile(`^(Bearer |Basic )?(gh[opsur]_|github_pat_|gl[a-z]{2,4}-|npm_|pypi-|hf_|xox[a-z]-|AIza|ya29\.|eyJ|[sr]k_(live|test)_|sk-(ant-[a-z]{3,5}\d\d-|proj-|svcacct-|or-v1-)?)?`)

// standIn makes a random value of a secret's shape: its prefix, its length and
// the dots or dashes between its parts. Whoever knows it can use the login
// during the run, so a short secret gets a long stand-in.
func standIn(secret string) string {
	const (
		shortest = 12
		digits   = "0123456789abcdef"
		letters  = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	)
	prefix := tellingPrefix.FindString(secret)
	rest := []byte(secret[len(prefix):])
	alphabet, separator := letters, byte('.')
	if strings.Trim(string(rest), digits+"-") == "" {
		alphabet, separator = digits, '-'
	}
	if len(rest)-strings.Count(string(rest), string(separator)) < shortest {
		return prefix + rand.Text()
	}
	for i, c := range rest {
		if c != separator {
			n, _ := rand.Int(rand.Reader, big.NewInt(int64(len(alphabet)))) // the system's source never fails
			rest[i] = alphabet[n.Int64()]
		}
	}
	return prefix + string(rest)
}
