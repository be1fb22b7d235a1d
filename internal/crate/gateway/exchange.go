package gateway

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/gateway/policy"
	"example.com/crate/internal/crate/login"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

const (
	// maxReplay bounds a body that is kept, to be sent again with a renewed login.
	maxReplay = 1 << 20
	// maxKept bounds the start of an answer that is read for the record.
	maxKept = 4 << 20
)

// An exchange is one request to a site, and its answer.
type exchange struct {
	*client
	w http.ResponseWriter
	r *http.Request
	// login is nil for a request that holds no stand-in.
	login *login.Login
	slots []slot
	mask  mask
	use   record.CredentialUse
	// outcome, if set, completes use from the start of the answer.
	outcome func(answer []byte)
	kept    firstBytes
}

// A refusal is the reason why a credential may not be used so.
type refusal string

func (r refusal) Error() string { return string(r) }

// errAnswered means that the command has been told of a refusal already.
var errAnswered = errors.New("answered")

func (c *client) answer(w http.ResponseWriter, r *http.Request) {
	x := &exchange{client: c, w: w, r: r}
	x.use = record.CredentialUse{Target: c.site.host.String(), Action: record.UseRequest, Detail: text.Shorten(r.Method+" "+r.URL.Path, 300)}
	defer x.report()
	err := x.judge()
	if err == nil {
		x.use.Allowed = true
		x.forward()
	} else if !errors.Is(err, errAnswered) {
		x.use.Reason = err.Error()
		x.fail(http.StatusForbidden)
	}
}

func (x *exchange) report() {
	if x.login == nil {
		return
	}
	if x.outcome != nil {
		x.outcome(x.kept)
	}
	x.use.Kind = x.login.Kind.Name
	x.site.gateway.used(x.use)
}

// fail gives the command the use's reason, in the form that its tool prints.
func (x *exchange) fail(status int) {
	message := "crate: " + text.Printable(x.use.Reason)
	if x.login == nil || x.login.Kind.Finder != "gh" && x.login.Kind.Finder != "npmrc" {
		http.Error(x.w, message, status)
		return
	}
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_ = json.NewEncoder(x.w).Encode(map[string]string{"message": message, "error": message})
}

// judge finds the login that the request asks for, and says why it may not have it.
func (x *exchange) judge() error {
	r := x.r
	for _, l := range x.site.logins {
		if found := slots(r.Header, l); found != nil {
			x.login, x.slots = l, found
			break
		}
	}
	x.preferRemote()
	upgrade := strings.ToLower(r.Header.Get("Upgrade"))
	switch {
	case r.Method == http.MethodConnect || r.Method == http.MethodTrace:
		return refusal(r.Method + " is not passed on")
	case !x.secure && (!x.site.host.Loopback() || x.login != nil && !x.login.Host.Plain):
		return refusal("a credential is bound to " + x.site.host.String() + ", which must be reached over https")
	case upgrade != "websocket" || x.login != nil && len(x.login.Kind.Requests) > 0:
		// What followed an upgrade would pass unjudged. A host is free to ignore the wish.
		r.Header.Del("Upgrade")
	}
	if x.login == nil || len(x.login.Kind.Requests) == 0 {
		return nil
	}
	for _, name := range []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url"} {
		r.Header.Del(name)
	}
	switch x.login.Kind.Finder {
	case "git":
		return x.judgeGit()
	case "gh":
		return x.judgeGitHub()
	}
	return x.checkRules()
}

func (x *exchange) checkRules() error {
	l := x.login
	rules := policy.Rules{Requests: l.Kind.Requests, Base: l.Base, Repositories: l.Repositories, IgnoreCase: l.Kind.Finder == "gh"}
	err := rules.Check(x.r.Method, x.r.URL)
	// Git prints the reason for a refusal only at a push's first request, so the second is judged with it.
	repository, listsRefs := strings.CutSuffix(x.r.URL.Path, "/info/refs")
	if err == nil && listsRefs && x.r.URL.RawQuery == "service=git-receive-pack" {
		push := &url.URL{Path: repository + "/git-receive-pack"}
		err = rules.Check(http.MethodPost, push)
		if err != nil {
			x.use.Detail = text.Shorten(http.MethodPost+" "+push.Path, 300)
		}
	}
	if errors.Is(err, policy.ErrNotListed) {
		return fmt.Errorf("the credential %s does not allow %s%s", l.Kind.Name, x.use.Detail, widen(l.Kind, "requests"))
	} else if err != nil {
		return fmt.Errorf("%s was refused: %w", x.use.Detail, err)
	}
	return nil
}

// widen ends a refusal with where the user can lift it.
func widen(kind *credential.Kind, key string) string {
	return fmt.Sprintf("; the user can add it to %s.%s in crate/credentials.toml", kind.Name, key)
}

func (x *exchange) forward() {
	proxy := httputil.ReverseProxy{
		Rewrite: x.rewrite, Transport: x, ModifyResponse: x.hide, FlushInterval: -1, ErrorLog: silent,
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			x.use.Reason = x.mask.text(fmt.Sprintf("cannot reach %s: %v", x.site.host, err))
			x.fail(http.StatusBadGateway)
		},
	}
	// A host may answer while it is still being sent the body.
	_ = http.NewResponseController(x.w).EnableFullDuplex()
	proxy.ServeHTTP(finalOnly{x.w}, x.r)
}

// finalOnly drops interim answers, whose headers the reverse proxy passes on unmasked.
type finalOnly struct{ http.ResponseWriter }

func (w finalOnly) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w finalOnly) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// origin is the site's scheme and authority.
func (c *client) origin() (scheme, host string) {
	if c.secure {
		return "https", strings.TrimSuffix(c.site.host.String(), ":443")
	}
	return "http", strings.TrimSuffix(c.site.host.String(), ":80")
}

func (x *exchange) rewrite(p *httputil.ProxyRequest) {
	out := p.Out
	// A shared server picks the site by Host, so that is ours to set.
	out.URL.Scheme, out.URL.Host = x.origin()
	out.URL.Opaque, out.URL.User, out.Host = "", nil, ""
	if x.login == nil || len(x.login.Kind.Requests) == 0 {
		out.URL.RawQuery = p.In.URL.RawQuery // as it was, since no rule has read it
	}
	// An answer must come in a form that the mask can read, and an echo in one piece.
	out.Header.Del("Sec-Websocket-Extensions")
	out.Header.Del("Expect")
	encoding := "identity"
	if strings.Contains(p.In.Header.Get("Accept-Encoding"), "gzip") && out.Method != http.MethodHead {
		encoding = "gzip"
	}
	out.Header.Set("Accept-Encoding", encoding)
	out.Header.Del("Range")
}

// RoundTrip sends the request with the secret, and again if that has expired and there is a new one.
func (x *exchange) RoundTrip(out *http.Request) (*http.Response, error) {
	defer x.site.fillMask(&x.mask)
	if x.login == nil {
		return x.site.upstream().RoundTrip(out)
	}
	if x.login.Renewable() && out.ContentLength > 0 && out.ContentLength <= maxReplay {
		body, err := io.ReadAll(out.Body)
		if err != nil {
			return nil, err
		}
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	}
	secret := x.site.secretOf(x.login)
	answer, err := x.send(out, secret)
	if err != nil || answer.StatusCode != http.StatusUnauthorized || !x.login.Renew(secret) || out.ContentLength != 0 && out.GetBody == nil {
		return answer, err
	}
	_ = answer.Body.Close()
	return x.send(out, x.site.secretOf(x.login))
}

func (x *exchange) send(out *http.Request, secret login.Secret) (*http.Response, error) {
	out = out.Clone(out.Context())
	if out.GetBody != nil {
		out.Body, _ = out.GetBody() // it reads from memory
	}
	hide := x.mask.addAround
	if len(secret.Value) < shortestHidden { // which is not looked for by itself
		hide = x.mask.add
	}
	for _, s := range x.slots {
		sent := s.fill(secret)
		out.Header.Set(s.name, sent)
		hide(sent, s.given)
		hide(strings.TrimPrefix(sent, "Basic "), s.given[strings.IndexByte(s.given, ' ')+1:])
	}
	return x.site.upstream().RoundTrip(out)
}

// fillMask adds every secret that the host knows, since it may repeat one that an earlier request sent.
func (s *site) fillMask(m *mask) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for secret, standIn := range s.standIns {
		m.addEncoded(secret, standIn)
	}
}

// hide takes the secrets out of an answer.
func (x *exchange) hide(answer *http.Response) error {
	x.use.Status = answer.StatusCode
	if answer.StatusCode == http.StatusPartialContent { // asked for under some other name than Range
		return errors.New("it answered with a byte range, in which a secret could not be seen")
	}
	answer.Status = "" // the host's own words would be passed on with an upgrade
	if x.login != nil {
		// A session's cookie would be a login that no rule limits.
		answer.Header.Del("Set-Cookie")
	}
	answer.Header.Del("Accept-Ranges")
	x.hideIn(answer.Header)
	if socket, ok := answer.Body.(io.ReadWriteCloser); ok && answer.StatusCode == http.StatusSwitchingProtocols {
		answer.Body = x.mask.socket(socket)
		return nil
	}
	var body io.Reader = answer.Body
	switch encoding := strings.ToLower(strings.Join(answer.Header.Values("Content-Encoding"), ",")); {
	case encoding == "" || encoding == "identity" || answer.Body == http.NoBody:
	case encoding == "gzip":
		unpacked, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		body, answer.ContentLength = unpacked, -1
		answer.Header.Del("Content-Encoding")
		answer.Header.Del("Content-Length")
	default:
		return fmt.Errorf("it answered in the encoding %.40q, in which a secret could not be seen", encoding)
	}
	body = x.mask.reader(body)
	if x.outcome != nil {
		body = io.TeeReader(body, &x.kept)
	}
	original := answer.Body
	answer.Trailer = nil
	answer.Body = readCloser{body, func() error {
		defer func() { x.hideIn(answer.Trailer) }() // which has arrived by now, and is passed on next
		return original.Close()
	}}
	return nil
}

func (x *exchange) hideIn(header http.Header) {
	for name, values := range header {
		for i, value := range values {
			values[i] = x.mask.text(value)
		}
		// A name comes back in another letter case.
		for _, f := range x.mask.forms {
			if strings.Contains(strings.ToLower(name), strings.ToLower(string(f.secret))) {
				delete(header, name)
			}
		}
	}
}

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

// firstBytes keeps the start of what it is written.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), maxKept-len(*b))]...)
	return len(p), nil
}

// ask makes a request of the gateway's own, with the command's login. The caller closes the body.
func (x *exchange) ask(method, target string, body []byte) (io.ReadCloser, error) {
	scheme, host := x.origin()
	r, err := http.NewRequestWithContext(x.r.Context(), method, scheme+"://"+host+target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	r.Header.Set("User-Agent", x.r.UserAgent())
	r.Header.Set("Content-Type", "application/json")
	answer, err := x.RoundTrip(r)
	if err != nil {
		return nil, errors.New(x.mask.text(err.Error()))
	}
	if answer.StatusCode != http.StatusOK {
		_ = answer.Body.Close()
		return nil, fmt.Errorf("the host answered %d", answer.StatusCode)
	}
	return answer.Body, nil
}
