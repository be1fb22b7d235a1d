package scrub

import "bytes"

// A tokenShape is a prefix followed by at least so many bytes of a class.
type tokenShape struct {
	prefixes []string
	body     *class
	least    int
	// midWord prefixes are odd enough to count in the middle of a word.
	midWord bool
}

var tokenShapes = []tokenShape{
	{[]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_"}, alnum, 20, true},                              // GitHub
	{[]string{"github_pat_"}, base64URL, 22, true},                                                   // GitHub
	{[]string{"glpat-", "glptt-", "glrt-", "gldt-", "glcbt-"}, dotted, 20, true},                     // GitLab
	{[]string{"AKIA", "ASIA"}, capitals, 16, false},                                                  // AWS
	{[]string{"AIza"}, base64URL, 35, false},                                                         // Google
	{[]string{"ya29.", "GOCSPX-"}, dotted, 24, false},                                                // Google
	{[]string{"sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-"}, base64URL, 20, false}, // model providers
	{[]string{"sk-"}, alnum, 20, false},                                                              // model providers
	{[]string{"hf_", "gsk_", "xai-", "pplx-", "r8_"}, alnum, 30, false},                              // model providers
	{[]string{"sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"}, alnum, 16, false},           // Stripe
	{[]string{"xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-1-"}, base64URL, 16, true}, // Slack
	{[]string{"hooks.slack.com/services/", "discord.com/api/webhooks/"}, token68, 24, true},
	{[]string{"npm_"}, alnum, 36, false},
	{[]string{"pypi-AgE"}, base64URL, 24, true},
	{[]string{"rubygems_", "dop_v1_", "doo_v1_", "dor_v1_"}, hexDigits, 48, true},
	{[]string{"shpat_", "shpss_", "shpca_", "dapi"}, hexDigits, 32, false}, // Shopify, Databricks
	{[]string{"dckr_pat_", "lin_api_", "sntrys_", "sntryu_", "glsa_", "sb_secret_"}, base64URL, 24, true},
	{[]string{"tskey-auth-", "tskey-api-", "tskey-client-", "ATATT3"}, base64URL, 24, true}, // Tailscale, Atlassian
	{[]string{"hvs.", "hvb."}, base64URL, 24, false},                                        // Vault
	{[]string{"SG."}, dotted, 60, false},                                                    // SendGrid
	{[]string{"AGE-SECRET-KEY-1"}, capitals, 50, true},
}

func shapePatterns() []pattern {
	patterns := append(make([]pattern, 0, 80),
		pattern{anchor: "://", match: matchURL},
		pattern{anchor: "eyJ", match: matchJWT},
		pattern{anchor: pemBegin, match: matchPrivateKey},
		pattern{anchor: "bearer", anyCase: true, match: matchBearer})
	for i := range tokenShapes {
		shape := &tokenShapes[i]
		for _, prefix := range shape.prefixes {
			patterns = append(patterns, pattern{anchor: prefix, match: func(text []byte, i int, _ bool) finding {
				if !shape.midWord && !startsWord(text, i) {
					return finding{}
				}
				return matchRun(text, i, i+len(prefix), shape.body, shape.least)
			}})
		}
	}
	return patterns
}

// matchRun hides from from onwards if at least so many bytes of c stand at body.
func matchRun(text []byte, from, body int, c *class, least int) finding {
	end := c.end(text, body, least)
	if end < body+least {
		return finding{undecided: end == len(text)}
	}
	if c == alnum || c == hexDigits {
		c = base64URL // providers add parts to their tokens over time
	}
	return finding{from: from, to: end, then: c}
}

// maxField bounds the look at a URL's authority and at a JWT's header.
const maxField = 4 << 10

// matchURL finds a password in a URL, or a token in the place of its user.
func matchURL(text []byte, i int, final bool) finding {
	start := i + len("://")
	end := authority.end(text, start, maxField)
	if end == len(text) && !final {
		return finding{undecided: true}
	}
	at := bytes.LastIndexByte(text[start:end], '@')
	if at < 0 {
		return finding{}
	}
	user, password, _ := bytes.Cut(text[start:start+at], []byte(":"))
	port := digits.end(password, 0, 5)
	switch {
	case bytes.ContainsAny(user, "?#,"), port > 0 && port < len(password) && password[port] == '?': // the URL ended before the @
		return finding{}
	case len(user) >= 20 && base64URL.all(string(user)) && random(user):
		return finding{from: start, to: start + at}
	case len(password) == 0 || placeholder(password):
		return finding{}
	}
	return finding{from: start + len(user) + 1, to: start + at}
}

// matchJWT finds a JSON web token by its first two parts, both JSON objects.
func matchJWT(text []byte, i int, _ bool) finding {
	if !startsWord(text, i) || i > 0 && (text[i-1] == '-' || text[i-1] == '_') {
		return finding{}
	}
	const second = ".ey"
	end := base64URL.end(text, i, maxField)
	if end+len(second) > len(text) {
		return finding{undecided: bytes.HasPrefix([]byte(second), text[end:])}
	}
	if end-i < 12 || !bytes.HasPrefix(text[end:], []byte(second)) {
		return finding{}
	}
	return finding{from: i, to: end, then: dotted}
}

// matchBearer finds the token in "Bearer TOKEN".
func matchBearer(text []byte, i int, final bool) finding {
	start := i + len("bearer ")
	if start > len(text) || text[start-1] != ' ' {
		return finding{undecided: start > len(text)}
	}
	end := token68.end(text, start, maxPeek)
	if end == len(text) && !final {
		return finding{undecided: true}
	}
	if !random(text[start:end]) {
		return finding{}
	}
	return finding{from: start, to: end, then: token68}
}

const (
	pemBegin = "-----BEGIN "
	pemEnd   = "-----END "
	pemRule  = "-----"
	// maxKey is above the size of a 16384-bit RSA key.
	maxKey = 32 << 10
	// maxKeyGap is how much other text may stand between a key's lines: its
	// headers, or a logger's prefix.
	maxKeyGap = 256
)

// matchPrivateKey finds a PEM block. Its lines may be prefixed, escaped or
// joined, so the body is known by its long runs of base64. A header with no
// body, as in a search's output, hides nothing.
func matchPrivateKey(text []byte, i int, final bool) finding {
	body, name, undecided := pemLine(text, i+len(pemBegin))
	if !bytes.Contains(name, []byte("PRIVATE KEY")) {
		return finding{undecided: undecided}
	}
	found := finding{from: i, to: i}
	run := 0
	for j := body; j < i+maxKey && j < max(found.to, body)+maxKeyGap; j++ {
		rest := text[j:]
		if !final && len(rest) < len(pemEnd) && bytes.HasPrefix([]byte(pemEnd), rest) {
			return finding{undecided: true}
		}
		if bytes.HasPrefix(rest, []byte(pemEnd)) {
			end, _, undecided := pemLine(text, j+len(pemEnd))
			if undecided && !final {
				return finding{undecided: true}
			}
			return finding{from: i, to: max(end, j)}
		}
		if len(rest) == 0 || !final && bytes.HasPrefix([]byte(pemBegin), rest) {
			found.undecided = !final
			break
		}
		if bytes.HasPrefix(rest, []byte(pemBegin)) {
			break
		}
		run++
		if !base64Std.has(rest[0]) {
			run = 0
		} else if run >= 24 {
			found.to = j + 1
		}
	}
	return found
}

// pemLine reads a block's name at i and the dashes that close its line.
func pemLine(text []byte, i int) (end int, name []byte, undecided bool) {
	const longest = 48
	window := text[i:min(len(text), i+longest)]
	name, _, ok := bytes.Cut(window, []byte(pemRule))
	if !ok || bytes.IndexByte(name, '\n') >= 0 {
		return 0, nil, len(window) < longest && bytes.IndexByte(window, '\n') < 0
	}
	return i + len(name) + len(pemRule), name, false
}
