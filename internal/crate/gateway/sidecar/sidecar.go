// Package sidecar runs a gateway in the program crate-proxy, for a program that
// must start fast and so links no TLS. The two exchange lines of JSON over the
// child's standard streams; the child ends when its input does.
package sidecar

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"example.com/crate/internal/crate/proxy"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// Program is the name of the child, which lies beside the running program.
const Program = "crate-proxy"

// Config says what a gateway serves and whom it tells.
type Config struct {
	Plan *plan.Plan
	// Root is where the command runs, if that is not the plan's workspace.
	Root string
	// Environ is the user's own, unscrubbed. NAME@HOST takes its value from it.
	Environ []string
	// Dir is where the gateway makes its folder: a place that no command can read
	// or write, such as the run's own folder. If empty, it is the state folder.
	Dir string
	// Helper is the path of crate-proxy, which git runs inside as its ssh and
	// its signer. If empty, it is looked for beside the running program.
	Helper string
	// Decided hears of each connection and Used of each use of a credential, as
	// they happen and until Close returns. Either may be nil.
	Decided func(proxy.Decision)       `json:"-"`
	Used    func(record.CredentialUse) `json:"-"`
}

// Access is what the sandbox must grant so that the command can use a gateway.
type Access struct {
	// Reads are the paths of the certificates, the tools' settings and git's helpers.
	Reads []string
	// Ports are the gateway's own, on loopback. The first is the proxy's.
	Ports []uint16
	// Redirects maps each bound port on loopback to the gateway's port that stands
	// for it. Tools reach loopback without a proxy, so the sandbox leads them there.
	Redirects map[uint16]uint16
	// Bound lists, for each kind that found a login, the hosts and remotes that it is good for.
	Bound map[string][]string
	// Warnings name what was asked for and left out.
	Warnings []string
}

// An Order is a line to the child. The first has Start, and no other.
type Order struct {
	Start *Config  `json:",omitempty"`
	Env   [][]byte `json:",omitempty"`
	Allow []string `json:",omitempty"`
}

// A Notice is a line from the child: an event, or else the answer to an Order.
type Notice struct {
	Decided *proxy.Decision       `json:",omitempty"`
	Used    *record.CredentialUse `json:",omitempty"`

	Error  string   `json:",omitempty"`
	Access *Access  `json:",omitempty"`
	Env    [][]byte `json:",omitempty"` // as bytes, since a value need not be UTF-8
}

// Needed reports whether a run needs a gateway, and cannot do with the plain proxy.
func Needed(p *plan.Plan, environ []string) bool {
	return len(p.Credentials) > 0 || p.Network.Mode == plan.Filtered && proxy.NeedsTLS(environ)
}

// FindProgram gives the path of crate-proxy. It is never taken from PATH, which may lead into a workspace.
func FindProgram() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	path, err := filepath.EvalSymlinks(filepath.Join(filepath.Dir(self), Program))
	if err != nil {
		return "", fmt.Errorf("credentials and an https:// upstream proxy need %s beside %s; install all of Crate's programs in one folder", Program, self)
	}
	return path, nil
}

// A Gateway is the child, seen from its parent.
type Gateway struct {
	Access

	child     *exec.Cmd
	orders    io.WriteCloser
	complaint bytes.Buffer
	asking    sync.Mutex
	answers   chan Notice
}

// Start starts the child, and waits until it has found the logins.
func Start(c Config) (g *Gateway, err error) {
	if c.Helper == "" {
		c.Helper, err = FindProgram()
		if err != nil {
			return nil, err
		}
	}
	g = &Gateway{child: exec.Command(c.Helper), answers: make(chan Notice)}
	// In a session of its own it outlasts Ctrl-C, as a command that catches the signal may.
	g.child.Dir, g.child.Stderr, g.child.SysProcAttr = "/", &g.complaint, &syscall.SysProcAttr{Setsid: true}
	g.orders, err = g.child.StdinPipe()
	if err != nil {
		return nil, err
	}
	notices, err := g.child.StdoutPipe()
	if err == nil {
		err = g.child.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", Program, err)
	}
	go g.listen(json.NewDecoder(notices), c)
	answer, err := g.ask(Order{Start: &c})
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	g.Access = *answer.Access
	return g, nil
}

func (g *Gateway) listen(notices *json.Decoder, c Config) {
	defer close(g.answers)
	for {
		var n Notice
		switch err := notices.Decode(&n); {
		case err != nil:
			return
		case n.Decided == nil && n.Used == nil:
			g.answers <- n
		case n.Decided != nil && c.Decided != nil:
			c.Decided(*n.Decided)
		case n.Used != nil && c.Used != nil:
			c.Used(*n.Used)
		}
	}
}

func (g *Gateway) ask(o Order) (Notice, error) {
	g.asking.Lock()
	defer g.asking.Unlock()
	_ = json.NewEncoder(g.orders).Encode(o) // a failure shows as the end of the answers
	answer, alive := <-g.answers
	switch {
	case !alive:
		return Notice{}, errors.New(Program + " has ended")
	case answer.Error != "":
		return Notice{}, errors.New(answer.Error)
	}
	return answer, nil
}

// Env gives environ, the command's otherwise finished environment, with the
// proxy's settings, the stand-ins and the certificates.
func (g *Gateway) Env(environ []string) ([]string, error) {
	answer, err := g.ask(Order{Env: Convert[[]byte](environ)})
	return Convert[string](answer.Env), err
}

// Convert turns an environment's entries into bytes, or back.
func Convert[To, From string | []byte](list []From) []To {
	out := make([]To, len(list))
	for i, entry := range list {
		out[i] = To(entry)
	}
	return out
}

// Allow adds hosts, which count from the moment that it returns.
func (g *Gateway) Allow(hosts ...string) error {
	_, err := g.ask(Order{Allow: hosts})
	return err
}

// Close ends the child, after its last events. An error means that it had failed.
func (g *Gateway) Close() error {
	_ = g.orders.Close()
	for range g.answers { //nolint:revive // closed once the child's output has ended
	}
	if err := g.child.Wait(); err != nil {
		first, _, _ := strings.Cut(g.complaint.String(), "\n")
		return fmt.Errorf("%s failed: %w %s", Program, err, first)
	}
	return nil
}
