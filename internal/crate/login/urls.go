package login

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/git/gitconfig"
)

var (
	webURL      = regexp.MustCompile(`https?://[^\s"',|]+`)
	commentLine = regexp.MustCompile(`(?m)^\s*[#;].*$`)
	certSetting = regexp.MustCompile(`(?m)^\s*cert\s*[=:]\s*(.*\S)`)
	proxyLine   = regexp.MustCompile(`(?mi)^\s*(https?[-_])?proxy\s*[=:].*$`)
)

// urls binds each URL in a tool's settings that has a login, in itself or in netrc.
func (f *finder) urls(kind *credential.Kind) error {
	return f.bound(kind, f.bindURLs(kind), "no index in the tool's settings has a login, in its URL or in ~/.netrc")
}

func (f *finder) bindURLs(kind *credential.Kind) (problems []error) {
	var texts []string
	for _, name := range kind.Variables {
		value := f.getenv(name)
		texts = append(texts, value)
		// The scrubber takes such a variable away whole.
		if bare := webURL.ReplaceAllStringFunc(value, withoutLogin); bare != value {
			f.Env[name] = bare
		}
	}
	for _, file := range f.read(kind.Files...) {
		texts = append(texts, proxyLine.ReplaceAllString(commentLine.ReplaceAllString(file.text, ""), ""))
		for _, setting := range certSetting.FindAllStringSubmatch(file.text, -1) {
			f.trust(setting[1])
		}
	}
	stored := f.netrc()
	for _, raw := range webURL.FindAllString(strings.Join(texts, "\n"), -1) {
		u, err := url.Parse(raw)
		if err != nil {
			continue
		}
		secret, ok := stored.find(strings.ToLower(u.Host), strings.ToLower(u.Hostname()))
		if password, given := u.User.Password(); given || !ok && u.User != nil {
			secret, ok = pair(u.User.Username(), password), true
		}
		if ok {
			problems = append(problems, f.bindNetrc(kind, u.Scheme+"://"+u.Host, secret))
		}
	}
	return problems
}

func withoutLogin(raw string) string {
	u, err := url.Parse(raw)
	if err != nil || u.User == nil {
		return raw
	}
	u.User = nil
	return u.String()
}

// bindNetrc binds the first login that a kind has for a site.
func (f *finder) bindNetrc(kind *credential.Kind, site string, secret Secret) error {
	host, err := credential.ParseHost(site)
	if err != nil || slices.ContainsFunc(f.Logins, func(l *Login) bool { return l.Kind == kind && l.Host == host }) {
		return err
	}
	l := &Login{Kind: kind, Host: host}
	if err := f.bind(l, secret); err != nil {
		return err
	}
	f.offerNetrc(l)
	return nil
}

// golang binds the module proxies, and the hosts in netrc that private modules are fetched from directly.
func (f *finder) golang(kind *credential.Kind) error {
	problems := f.bindURLs(kind)
	for _, file := range f.read(kind.Files...) {
		f.expand.AddDefaults(file.text)
	}
	private, _ := f.expand.Value("$GOPRIVATE,$GONOPROXY")
	for machine, secret := range f.netrc() {
		named := slices.ContainsFunc(strings.Split(private, ","), func(pattern string) bool {
			hostPattern, _, _ := strings.Cut(strings.TrimSpace(pattern), "/")
			matched, _ := path.Match(hostPattern, machine)
			return matched
		})
		if !named {
			continue
		}
		site := "https://" + machine
		problems = append(problems, f.bindNetrc(kind, site, secret))
		// go runs git for these, which reads no $NETRC.
		at := slices.IndexFunc(f.Logins, func(l *Login) bool { return l.Kind == kind && l.Host.Name == machine })
		if at >= 0 {
			f.laterGit = append([]gitconfig.Entry{helperFor(site, f.Logins[at])}, f.laterGit...)
		}
	}
	return f.bound(kind, problems, "no host in GOPROXY or GOPRIVATE has a login, in its URL or in ~/.netrc")
}
