// Package login finds the logins that a user already has, each in the way that
// its tool does, and says what a confined command is given in their place.
//
// It runs outside the sandbox, before the command starts. Nothing that a
// command could have written decides which login goes to which host.
package login

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/remote"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// A Secret is what a host is sent.
type Secret struct {
	Value string
	// Pair, if not empty, is the whole USER:PASSWORD for Basic authentication. Value is one half of it.
	Pair string
	// Expires is zero if it is not known.
	Expires time.Time
}

func pair(user, password string) Secret {
	return Secret{Value: cmp.Or(password, user), Pair: user + ":" + password}
}

// shortestToken is the length from which a user's name may itself be a token.
const shortestToken = 20

// Values lists what a command must not learn: the value, and a user's name that may be a token.
func (s Secret) Values() []string {
	user, _, _ := strings.Cut(s.Pair, ":")
	if len(user) >= shortestToken && user != s.Value && !strings.Contains(user, "@") {
		return []string{s.Value, user}
	}
	return []string{s.Value}
}

// publicUser is the user's name that the command is told. The host gets the true one in any case.
func (s Secret) publicUser() string {
	user, _, _ := strings.Cut(s.Pair, ":")
	if user == "" || slices.Contains(s.Values(), user) {
		return "crate"
	}
	return user
}

// A Login is one secret, bound to one host.
type Login struct {
	Kind *credential.Kind
	Host credential.Host
	// StandIn is what the command holds.
	StandIn string
	// Base is the start of every path that the login is good for, such as /api/v3.
	Base string
	// Repositories are what {repo} stands for in the kind's requests.
	Repositories []string
	// Remote is set for a git remote.
	Remote remote.URL

	// fetch asks the tool again. It is nil for a secret that cannot change.
	fetch   func() (Secret, error)
	mu      sync.Mutex
	secret  Secret
	fetched time.Time
}

// renewPause keeps a host that refuses a login from having the tool run at every request.
const renewPause = 2 * time.Second

// Secret gives the secret, fetched again if it has expired.
func (l *Login) Secret() Secret {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.secret.Expires.IsZero() && time.Now().After(l.secret.Expires) {
		l.renew()
	}
	return l.secret
}

// Renewable reports whether Renew could ever give another secret.
func (l *Login) Renewable() bool { return l.fetch != nil }

// Renew is told that the host refused a secret, and reports whether there is now another.
func (l *Login) Renew(refused Secret) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.secret.Value == refused.Value {
		l.renew()
	}
	return l.secret.Value != refused.Value
}

func (l *Login) renew() {
	if l.fetch == nil || time.Since(l.fetched) < renewPause {
		return
	}
	secret, err := l.fetch()
	if err == nil && sendable(secret) == nil && secret.Value != l.secret.Value {
		l.secret = secret
	} else {
		l.fetched = time.Now()
	}
}

func sendable(s Secret) error {
	if s.Value == "" || strings.ContainsFunc(s.Value, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return errors.New("the login is empty or has more than one line, so no header can carry it")
	}
	return nil
}

// Options say whose logins to find.
type Options struct {
	Plan *plan.Plan
	// Environ is the user's own, unscrubbed.
	Environ []string
	// Ledger tells the user's remotes from a command's.
	Ledger remote.Ledger
	// Dir is where the caller will put Found.Files.
	Dir string
	// Writable lists what a command can write. No program or setting is taken from there.
	Writable []string
}

// Found is all that a plan's credentials come to.
type Found struct {
	Logins []*Login
	// Anonymous are the hosts of remotes for which the user has no login.
	Anonymous []credential.Host
	// Git is nil without the credential git.
	Git *Git
	// Authorities are the files of certificates that the user's tools trust.
	Authorities []string
	Warnings    []string
	// Tools runs the user's programs.
	Tools Tools

	// Env, GitConfig and Files, by name in Options.Dir, are for the command.
	Env       map[string]string
	GitConfig []gitconfig.Entry
	Files     map[string]string
}

// A finder holds what the kinds share while they are looked for.
type finder struct {
	Options
	Found
	// reading guards expand and Authorities, since logins are fetched again while the run goes on.
	reading sync.Mutex
	expand  *stack.Expander
	project func() (*project, error)
	// optional is that of the credential in hand.
	optional bool
	// laterGit holds the helpers for a whole host, which must follow those for one repository.
	laterGit []gitconfig.Entry
	// standIns keeps one stand-in for each secret, since one variable may go to several hosts.
	standIns map[string]string
}

// Find looks for each of the plan's credentials. One that is missing is an error, unless it is optional.
func Find(o Options) (*Found, error) {
	kinds, err := credential.Load(o.Writable...)
	if err != nil {
		return nil, err
	}
	f := &finder{Options: o, expand: stack.NewExpander(paths.Home()), standIns: map[string]string{}}
	f.Env, f.Files, f.Tools = map[string]string{}, map[string]string{}, NewTools(o.Environ, o.Writable)
	f.project = sync.OnceValues(f.readProject)
	for _, name := range []string{
		"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "npm_config_cafile", "NPM_CONFIG_CAFILE",
		"REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO", "CODEX_CA_CERTIFICATE",
	} {
		f.trust(f.getenv(name))
	}
	var done []string
	for _, c := range o.Plan.Credentials {
		kind, err := kinds.Get(c.Kind)
		if err != nil {
			return nil, err
		}
		if slices.Contains(done, kind.Name) {
			continue
		}
		f.optional = c.Optional
		err = f.find(kind)
		if err == nil {
			done = append(done, kind.Name)
		} else if !c.Optional {
			return nil, fmt.Errorf("credential %s: %w", kind.Name, err)
		}
	}
	f.GitConfig = append(f.GitConfig, f.laterGit...)
	found := f.Found
	return &found, nil
}

func (f *finder) find(kind *credential.Kind) error {
	return map[string]func(*credential.Kind) error{
		"": f.variable, "git": f.git, "gh": f.gh,
		"npmrc": f.npm, "urls": f.urls, "cargo": f.cargo, "go": f.golang, "maven": f.maven,
	}[kind.Finder](kind)
}

// bind adds a login with its first secret, and gives it its stand-in.
func (f *finder) bind(l *Login, secret Secret) error {
	if err := sendable(secret); err != nil {
		return err
	}
	// Logins with different limits on one host must be told apart by their stand-ins.
	key := strings.Join([]string{l.Kind.Finder, l.Kind.Variable, l.Remote.Path, secret.Pair, secret.Value}, "\x00")
	if f.standIns[key] == "" {
		f.standIns[key] = standIn(secret.Value)
	}
	l.secret, l.StandIn = secret, f.standIns[key]
	f.Logins = append(f.Logins, l)
	return nil
}

// variable binds NAME@HOST, or a kind of the user's own.
func (f *finder) variable(kind *credential.Kind) error {
	secret := Secret{Value: strings.TrimSpace(f.getenv(kind.Variable))}
	var fetch func() (Secret, error)
	if len(kind.Command) > 0 {
		fetch = func() (Secret, error) { return f.Tools.secret(nil, kind.Command...) }
		var err error
		secret, err = fetch()
		if err != nil {
			return err
		}
	} else if secret.Value == "" {
		return fmt.Errorf("$%s is not set; export it first", kind.Variable)
	}
	for _, raw := range kind.Hosts {
		host, _ := credential.ParseHost(raw) // checked with the kind
		l := &Login{Kind: kind, Host: host, fetch: fetch}
		if err := f.bind(l, secret); err != nil {
			return err
		}
		f.Env[kind.Variable] = l.StandIn
	}
	return nil
}

// bound says how a search went that may have bound some hosts and failed for others.
func (f *finder) bound(kind *credential.Kind, problems []error, none string) error {
	if !slices.ContainsFunc(f.Logins, func(l *Login) bool { return l.Kind == kind }) {
		return cmp.Or(append(problems, errors.New(none))...)
	}
	f.warnOf(kind, problems)
	return nil
}

func (f *finder) warnOf(kind *credential.Kind, problems []error) {
	for _, err := range problems {
		if err != nil && !f.optional {
			f.warn("credential %s: %v", kind.Name, err)
		}
	}
}

func (f *finder) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(f.Warnings, warning) {
		f.Warnings = append(f.Warnings, warning)
	}
}

func (f *finder) getenv(name string) string { return Getenv(f.Environ, name) }

// Getenv gives the last value of a variable in environ.
func Getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
