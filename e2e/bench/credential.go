package main

import (
	"encoding/pem"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strings"
	"time"
)

const token = "bench0Zq7LmT4vXw9RkB2nHs6JdF8pYc3"

// serve starts an https server on loopback that wants the token, for as long as
// the benchmark lasts. It returns its URL, and the variables that a client needs.
func (l *lab) serve(handler http.Handler) (url string, env []string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	ca := l.write("server.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	return server.URL, []string{"TOKEN=" + token, "CURL_CA_BUNDLE=" + ca, "GIT_SSL_CAINFO=" + ca}
}

// injected sets a script that runs with a credential against the same script with the secret itself.
func injected(dir, kind, script string, env []string) contest {
	ours, peer := confined("crate", dir, "sh", "-c", script).with("--credential", kind), single("direct", dir, "sh", "-c", script)
	ours.Env, peer.Env = env, env
	return contest{ours: ours, peer: peer}
}

func download(l *lab) contest {
	return downloadThrough(l, func(w http.ResponseWriter) http.ResponseWriter { return w })
}

// linkDownload has a network in the way, as any real download does.
func linkDownload(l *lab) contest {
	return downloadThrough(l, func(w http.ResponseWriter) http.ResponseWriter { return &gigabit{ResponseWriter: w, free: time.Now()} })
}

// A gigabit writes no faster than a link of 1 Gbit/s.
type gigabit struct {
	http.ResponseWriter
	// free is when the link will have carried all that was written.
	free time.Time
}

func (g *gigabit) Write(p []byte) (int, error) {
	g.free = g.free.Add(time.Duration(8*len(p)) * time.Nanosecond)
	time.Sleep(time.Until(g.free))
	return g.ResponseWriter.Write(p)
}

func downloadThrough(l *lab, link func(http.ResponseWriter) http.ResponseWriter) contest {
	files := l.once("files", func() { l.sh(l.dir, "mkdir files && head -c 200000000 /dev/urandom > files/big") })
	url, env := l.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(link(w), r, files+"/big")
	}))
	curl := `curl -fsS -u "me:$TOKEN" -o /dev/null ` + url + "/big"
	return injected(l.project(small), "TOKEN@"+url, curl, env)
}

// clone fetches 50 MB in 2,000 files.
func clone(l *lab) contest {
	git, err := exec.LookPath("git")
	l.check(err)
	forge := l.once("forge", func() {
		l.sh(l.dir, `git init -q forge/app && cd forge/app && head -c 50000000 /dev/urandom | base64 | split -a 3 -l 440
			git add . && git commit -qm start && git repack -qad`)
	})
	url, env := l.serve(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + forge, "GIT_HTTP_EXPORT_ALL=1"}})
	dir := l.once("cloner", func() { l.sh(l.dir, "git init -q cloner && git -C cloner remote add origin "+url+"/app") })
	store := l.write("logins", strings.Replace(url, "//", "//me:"+token+"@", 1)+"\n")
	env = append(env, "GIT_CONFIG_GLOBAL="+l.write("cloner.gitconfig", "[credential]\nhelper = store --file "+store+"\n"))
	c := injected(dir, "git", "git clone -q --bare "+url+"/app copy", env)
	c.ours.Litter, c.peer.Litter = dir+"/copy", dir+"/copy"
	return c
}
