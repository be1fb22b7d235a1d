package login

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/crate/pkg/plan"
)

const token = "canary0Zq7LmT4vXw9RkB2n"

// Each case gives what is bound, as HOST=PAIR or HOST=VALUE, or a part of the error.
var cases = []struct{ kind, file, text, want string }{
	{"npm", ".npmrc", "\ufeff//a.test/x/:_authToken = \"" + token + "\"\r\n\r\n; //b.test/:_authToken=old\r\n", "a.test:443=" + token},
	{"npm", ".npmrc", "//a.test:8443/:_auth=bWU6cHc=", "a.test:8443=me:pw"},
	{"npm", ".npmrc", "//a.test/:_authToken=${TOKEN}\n//b.test/:_authToken=${UNSET}", "a.test:443=" + token},
	{"npm", ".npmrc", "registry=http://a.test\n//a.test/:_authToken=x", "plain http"},
	{"npm", "project/.npmrc", "//a.test/:_authToken=${TOKEN}", "has no login"},
	{"pip", ".pip/pip.conf", "[global]\nproxy = http://up:stream@proxy.test\nindex-url = https://public.test\nextra-index-url =\n  https://me:p%40w@a.test/simple\n# https://me:old@b.test\n", "a.test:443=me:p@w"},
	{"pip", ".config/uv/uv.toml", "[[index]]\nurl = \"https://" + token + "@a.test/simple\"", "a.test:443=" + token + ":"},
	{"pip", ".pip/pip.conf", "index-url = http://me:" + token + "@a.test", "plain http"},
	{"go", ".netrc", "# mine\nmachine other.test login a password b\nmacdef init\nmachine private.test password wrong\n\nmachine Private.test\r\n login me\r\n password \"pw\"\r\ndefault login x password y", "private.test:443=me:pw"},
	{"cargo", ".cargo/config.toml", "[registries.a]\nindex = \"sparse+https://a.test/\"\ncredential-provider = \"cargo:token-from-stdout echo " + token + "\"", "a.test:443=" + token},
	{"cargo", ".cargo/credentials.toml", "token = " + token, "is not valid"},
	{"maven", ".m2/settings.xml", maven("<username>me</username><password>${env.TOKEN}</password>"), "a.test:443=me:" + token},
	{"maven", ".m2/settings.xml", maven("<configuration><httpHeaders><property><name>Own</name><value>" + token + "</value></property></httpHeaders></configuration>"), "a.test:443=" + token},
	{"maven", ".m2/settings.xml", maven("<password>{sealed=}</password>"), "encrypted"},
}

func maven(login string) string {
	return "<settings><servers><server><id>a</id>" + login + "</server><server><id>b</id><password>" + token + "2</password></server></servers>" +
		"<profiles><profile><repositories><repository><id>a</id><url>https://a.test/m2</url></repository></repositories></profile></profiles></settings>"
}

func TestFind(t *testing.T) {
	for _, c := range cases {
		home := t.TempDir()
		for _, entry := range os.Environ() { // the tools' own variables would lead to the true user's files
			if name, _, _ := strings.Cut(entry, "="); name != "PATH" && name != "TMPDIR" {
				t.Setenv(name, "")
			}
		}
		t.Setenv("HOME", home)
		t.Setenv("TOKEN", token)
		t.Setenv("GOPRIVATE", "*.corp.test,private.test/team")
		path := filepath.Join(home, c.file)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		found, err := Find(Options{Plan: &plan.Plan{Credentials: []plan.Credential{{Kind: c.kind}}}, Environ: os.Environ(), Writable: []string{home + "/project"}})
		if err != nil {
			if !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), token) {
				t.Errorf("%q: %v", c.text, err)
			}
			continue
		}
		var got []string
		for _, l := range found.Logins {
			got = append(got, l.Host.String()+"="+cmp.Or(l.Secret().Pair, l.Secret().Value))
		}
		inside := fmt.Sprint(found.Env, found.Files, found.GitConfig, found.Warnings)
		if strings.Join(got, " ") != c.want || strings.Contains(inside, token) {
			t.Errorf("%q binds %q, and gives the command %s", c.text, got, inside)
		}
	}
}

func TestStandIn(t *testing.T) {
	for secret, shape := range map[string]string{
		"ghp_" + token:                         `^ghp_\w{23}$`,
		"Bearer " + token:                      `^Bearer \w{23}$`,
		"0f8fad5b-d9cb-469f-a165-70867728950e": `^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`,
		"eyJhbGciOi.eyJzdWIiOi.SflKxwRJ":       `^eyJ\w{7}\.\w{10}\.\w{8}$`,
		"correct-horse $(battery)":             `^\w{24}$`,
		"pw":                                   `^\w{26}$`,
	} {
		if got := standIn(secret); !regexp.MustCompile(shape).MatchString(got) || got == standIn(secret) {
			t.Errorf("%s: %s", secret, got)
		}
	}
}

func TestRenewal(t *testing.T) {
	asked := 0
	l := &Login{secret: Secret{Value: "old", Expires: time.Now().Add(-time.Second)}}
	l.fetch = func() (Secret, error) { asked++; return Secret{Value: "new"}, nil }
	if l.Secret().Value != "new" || !l.Renew(Secret{Value: "old"}) || asked != 1 {
		t.Errorf("an expired login was fetched %d times", asked)
	}
	if l.Renew(Secret{Value: "new"}) {
		t.Error("the same secret counts as another")
	}
}

// What is hidden is changed in every download, and a package's metadata names its author.
func TestAnAddressIsNoToken(t *testing.T) {
	for user, want := range map[string]int{"me": 1, "first.last@company.example": 1, token: 2} {
		if got := pair(user, "password").Values(); len(got) != want {
			t.Errorf("%s: %q", user, got)
		}
	}
}
