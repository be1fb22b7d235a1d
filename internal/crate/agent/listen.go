package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"example.com/crate/internal/crate/agent/link"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/paths"
)

// What the socket puts up with. A sender that is too fast waits; one that is too slow is dropped.
const (
	maxSenders = 16
	maxParts   = 4000
	maxBurst   = 500
	pace       = 4 * time.Millisecond
	slowest    = 10 * time.Second
)

// maxSocketDir leaves room for the names beneath it in a socket's address.
const maxSocketDir = 60

// listen gives the command a socket, and has hear answer each message on it.
func listen(r session.Run, hear func(link.Message) link.Reply, warn func(string)) (stop func(), err error) {
	base := paths.Follow(os.TempDir(), nil)
	if len(base) > maxSocketDir || paths.WithinAny(base, r.Policy.Write) {
		base = paths.Follow("/tmp", nil)
	}
	var listener net.Listener
	dir, err := os.MkdirTemp(base, "crate-agent-")
	path := filepath.Join(dir, "hooks")
	if err == nil {
		listener, err = net.Listen("unix", path)
	}
	if err != nil {
		_ = os.Remove(dir)
		return func() {}, fmt.Errorf("cannot make a socket for the hooks: %w; set TMPDIR to a folder that you can write", err)
	}
	p := r.Policy
	p.Read, p.Sockets, p.Env = append(p.Read, dir), append(p.Sockets[:len(p.Sockets):len(p.Sockets)], path), append(p.Env, link.Variable+"="+path)
	done := make(chan struct{})
	go func() {
		accept(listener, hear, warn)
		close(done)
	}()
	return func() {
		_ = listener.Close()
		<-done
		_ = os.Remove(dir)
	}, nil
}

// receive reads a message. An empty item of a list takes three bytes to send and a
// hundred to hold, so the parts are counted first.
func receive(conn io.Reader) (m link.Message, err error) {
	var raw json.RawMessage
	if err := json.NewDecoder(io.LimitReader(conn, link.MaxMessage)).Decode(&raw); err != nil {
		return m, err
	}
	parts := json.NewDecoder(bytes.NewReader(raw))
	for range maxParts {
		if _, err := parts.Token(); err != nil {
			err = json.Unmarshal(raw, &m)
			return m, err
		}
	}
	return m, errors.New("too many parts")
}

// accept serves until the listener is closed, and the last sender has been answered.
func accept(listener net.Listener, hear func(link.Message) link.Reply, warn func(string)) {
	var serving sync.WaitGroup
	defer serving.Wait()
	senders := make(chan struct{}, maxSenders)
	// due runs ahead by one pace for each connection, and may lag behind the clock by a burst.
	var due time.Time
	for {
		if earliest := time.Now().Add(-maxBurst * pace); due.Before(earliest) {
			due = earliest
		}
		due = due.Add(pace)
		time.Sleep(time.Until(due))
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			continue // out of descriptors, for now
		}
		senders <- struct{}{}
		serving.Go(func() {
			defer func() { <-senders }()
			defer conn.Close()
			_ = conn.SetReadDeadline(time.Now().Add(slowest))
			m, err := receive(conn)
			if err != nil {
				warn("something in the sandbox sent a message that was too long, too slow or not a hook's; it was dropped")
				return
			}
			reply := hear(m)
			_ = conn.SetWriteDeadline(time.Now().Add(slowest))
			_ = json.NewEncoder(conn).Encode(reply) // the hook says so, if it is still there
		})
	}
}
