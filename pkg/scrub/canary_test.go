package scrub

import "strings"

// The canaries are put together here so that no secret scanner finds one in the source.
var (
	filler      = strings.Repeat("Ab3dE6gH9", 12)
	githubToken = "gh" + "p_" + filler[:36]
	awsKeyID    = "AK" + "IA" + strings.ToUpper(filler[:16])
	webToken    = "ey" + "JhbGciOiJIUzI1NiJ9." + "ey" + "JzdWIiOiIxIn0." + filler[:43]
	keyLines    = []string{"MIIE" + filler[:60], "q+/z" + filler[3:63], "Zm9vYg=="}
	privateKey  = pem("RSA PRIV"+"ATE KEY", keyLines...)
)

func pem(name string, lines ...string) string {
	return "-----BEGIN " + name + "-----\n" + strings.Join(lines, "\n") + "\n-----END " + name + "-----"
}

func withLogin(login, rest string) string { return "https://" + login + "@" + rest }
