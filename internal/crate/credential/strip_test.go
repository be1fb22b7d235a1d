package credential

import (
	"strings"
	"testing"
)

func TestStrip(t *testing.T) {
	shaped := "gh" + "p_" + strings.Repeat("aB3", 12)
	for text, want := range map[string]string{
		"registry=https://r.example/\n//r.example/:_authToken=CANARY\n":            "registry=https://r.example/\n",
		"_auth = CANARY\r\nalways-auth=true\r\n":                                   "always-auth=true\r\n",
		"\"//r.example/:_authToken\" \"CANARY\"\n":                                 "",
		"npmAuthToken: CANARY\nnodeLinker: pnp\n":                                  "nodeLinker: pnp\n",
		"[global]\nindex-url = https://dana:CANARY@i.example/s\n":                  "[global]\nindex-url = https://i.example/s\n",
		"[url \"https://CANARY@git.example/\"]\n\tinsteadOf = x\n":                 "[url \"https://git.example/\"]\n\tinsteadOf = x\n",
		"[http]\n\textraHeader = X-Custom: CANARY\n":                               "[http]\n",
		"[github] token = CANARY\n\tuser = dana\n":                                 "[github]\n\tuser = dana\n",
		"\thelper = \"!f() { echo password=CANARY; }; f\"\n":                       "",
		"\tsmtpPass = CAN\\\nARY\nnext = 1\n":                                      "next = 1\n",
		"token = \"\"\"\nCANARY\n\"\"\"\nnext = 1\n":                               "next = 1\n",
		"# old: password=CANARY\n":                                                 "",
		"systemProp.http.proxyPassword=CANARY":                                     "",
		"note = " + shaped + "\n":                                                  "",
		"<s><servers><server><value>CANARY</value></server></servers><m>u</m></s>": "<s><servers></servers><m>u</m></s>",
		"<s>\n<password>CANARY</password><token/>\n<!-- <servers> CANARY --></s>":  "<s>\n<password></password><token/>\n<!-- --></s>",
	} {
		if got := Strip(text); got != want {
			t.Errorf("Strip(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestOrdinarySettingsHoldNoCredential(t *testing.T) {
	const text = `[user]
	name = Dana Token
	email = dana@secret.example
	signingKey = 0123456789ABCDEF0123456789ABCDEF01234567
[url "ssh://git@git.example/"]
	insteadOf = https://git.example/
[url "git@git.example:"]
	pushInsteadOf = https://git.example/
[credential]
	helper = store
[alias]
	lg = log --pretty=format:'%h %an' --author=dana
`
	if Held(text) {
		t.Errorf("became\n%s", Strip(text))
	}
}

func FuzzStrip(f *testing.F) {
	f.Add("a = 1\\\n", "[b]\n")
	f.Add("<a><!-- ", "--><password>")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, "CANARY") || strings.HasPrefix(strings.TrimSpace(before), "<") {
			Strip(before + after)
		} else if got := Strip(before + "\ntoken = CANARY\n" + after); strings.Contains(got, "CANARY") {
			t.Fatalf("kept in %q", got)
		}
	})
}
