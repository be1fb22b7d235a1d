package gateway

import (
	"bufio"
	"bytes"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"example.com/crate/internal/crate/gateway/policy"
	"example.com/crate/internal/crate/remote"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

// maxPayload bounds a commit or a tag that is to be signed.
const maxPayload = 4 << 20

// A task is one helper's job, as the gateway does it.
type task struct {
	*Gateway
	in             io.Reader
	stdout, stderr io.Writer
	use            record.CredentialUse
}

// serveHelper does the job of one of git's helpers.
func (g *Gateway) serveHelper(conn net.Conn) {
	in := bufio.NewReaderSize(conn, 64<<10)
	line, err := in.ReadSlice('\n')
	var j job
	if err != nil || json.Unmarshal(line, &j) != nil || subtle.ConstantTimeCompare([]byte(j.Key), []byte(g.key)) != 1 {
		return
	}
	t := &task{Gateway: g, in: &sharedReader{in: in}, stdout: frames{conn, outStream}, stderr: frames{conn, errStream}}
	t.use.Kind = g.found.Git.Kind.Name
	var code int
	if j.SSH != nil {
		code, err = t.ssh(j)
	} else {
		err = t.sign()
	}
	if err != nil {
		code, t.use.Reason = 1, err.Error()
		fmt.Fprintln(t.stderr, "crate:", text.Printable(err.Error()))
	}
	g.used(t.use)
	_, _ = frames{conn, exitStream}.Write([]byte{byte(code)})
	// Closing with the helper's bytes unread would reset the connection before it has read ours.
	_ = conn.SetReadDeadline(time.Now().Add(10 * time.Second))
	_, _ = io.Copy(io.Discard, t.in)
}

// A sharedReader may be read by two goroutines: the one that feeds ssh is still
// waiting for the helper's input when ssh ends first.
type sharedReader struct {
	mu sync.Mutex
	in io.Reader
}

func (r *sharedReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.in.Read(p)
}

func (t *task) sign() error {
	payload, err := io.ReadAll(io.LimitReader(t.in, maxPayload+1))
	t.use.Action, t.use.Detail = record.UseSign, policy.Signable(payload)
	if err != nil || len(payload) > maxPayload || t.use.Detail == "" {
		return refusal("only a commit or a tag, of at most 4 MiB, is signed")
	}
	t.use.Allowed = true
	signature, status, err := t.found.Git.Sign(t.running, payload)
	_, _ = t.stdout.Write(signature)
	_, _ = t.stderr.Write(status)
	if err != nil {
		return fmt.Errorf("the signer failed: %w; a key's passphrase must come from its agent, since there is no terminal to ask on", err)
	}
	return nil
}

// ssh runs the user's ssh for one of the project's remotes. Of what the command
// sent, only the choice of the remote and of the service reaches it.
func (t *task) ssh(j job) (code int, err error) {
	t.use.Action = record.UseRequest
	asked, service, err := policy.ReadSSH(j.SSH)
	if err != nil {
		return 0, err
	}
	t.use.Target, t.use.Detail = asked.Authority(), asked.String()
	git := t.found.Git
	at := slices.IndexFunc(git.SSH, asked.Same)
	if at < 0 {
		return 0, notARemote(asked.String())
	}
	ctx, cancel := context.WithCancel(t.running)
	defer cancel()
	cmd := git.Connect(ctx, git.SSH[at], service, j.Protocol)
	answer := &pushAnswer{}
	cmd.Stdout, cmd.Stderr = io.MultiWriter(t.stdout, answer), t.stderr
	server, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 0, err
	}
	t.use.Allowed = true
	t.working.Go(func() {
		defer server.Close()
		if service == "git-receive-pack" {
			t.relayPush(git.SSH[at], server, answer)
		} else {
			_, _ = io.Copy(server, t.in)
		}
	})
	_ = cmd.Wait() // its exit code is passed on
	if service != "git-receive-pack" {
		t.use.Action = record.UseFetch
	}
	if answer.conclude(t) {
		return 0, nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// relayPush passes a push on to the server, or tells the server that there is nothing to push.
func (t *task) relayPush(u remote.URL, server io.Writer, answer *pushAnswer) {
	push, err := policy.ReadPush(t.in)
	var reasons map[string]string
	if err == nil {
		reasons = t.judgePush(t.found.Git.Kind, push, func() (string, error) { return t.found.Git.DefaultBranch(t.running, u) })
	}
	answer.expect(push, reasons, err)
	if err != nil || len(reasons) > 0 {
		_, _ = io.WriteString(server, policy.Flush)
		return
	}
	_, _ = io.Copy(server, io.MultiReader(bytes.NewReader(push.Raw), t.in))
}

// A pushAnswer collects the verdict on a push over ssh, and what the server says after it.
type pushAnswer struct {
	mu      sync.Mutex
	push    *policy.Push
	reasons map[string]string
	err     error
	kept    firstBytes
}

func (a *pushAnswer) expect(push *policy.Push, reasons map[string]string, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.push, a.reasons, a.err = push, reasons, err
}

func (a *pushAnswer) Write(p []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.push == nil {
		return len(p), nil
	}
	return a.kept.Write(p)
}

// conclude completes the task's record, and reports whether it answered git in the server's place.
func (a *pushAnswer) conclude(t *task) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.err != nil && !errors.Is(a.err, io.EOF) {
		t.use.Allowed, t.use.Reason = false, a.err.Error()
		fmt.Fprintln(t.stderr, "crate:", a.err)
	}
	if a.push == nil || len(a.push.Refs) == 0 {
		return false
	}
	t.use.Action, t.use.Refs = record.UsePush, a.push.Outcome(a.kept)
	if len(a.reasons) == 0 {
		return false
	}
	t.use.Allowed, t.use.Reason = false, firstReason(a.reasons)
	// Git reads no answer until it has sent the pack, and hangs up once it has.
	var both sync.WaitGroup
	both.Go(func() { _, _ = t.stdout.Write(a.push.Refusal(a.reasons)) })
	_, _ = io.Copy(io.Discard, t.in)
	both.Wait()
	return true
}
