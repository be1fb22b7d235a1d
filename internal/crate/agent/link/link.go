// Package link is what passes between an agent's hooks, inside the sandbox, and
// crate-agent outside: over a unix socket, one JSON message and one reply a connection.
package link

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
	"time"

	"example.com/crate/pkg/record"
)

// Variable gives the hooks the socket's path.
const Variable = "CRATE_AGENT"

// The limits of a message, in bytes: of all of it, and of its command and its output.
const (
	MaxMessage = 1 << 20
	MaxText    = 32 << 10
)

// patience is less than the minute that clients give the hook.
const patience = 50 * time.Second

// A Moment is when a message is sent.
type Moment string

// The moments.
const (
	Begun      Moment = "begun"  // a session or a turn
	BeforeTool Moment = "before" // and before the guard judges it
	Judged     Moment = "judged" // the guard had something to log
	AfterTool  Moment = "after"
	TurnEnded  Moment = "ended"
)

// A Message is a claim. Anything in the sandbox can send one.
type Message struct {
	Moment  Moment `json:"moment"`
	Session string `json:"session,omitempty"`
	// ID joins the messages about one call.
	ID string `json:"id,omitempty"`
	// Call has absolute Paths, and the end of the Output of any command.
	Call record.CallClaim `json:"call,omitzero"`
	// Blocked says that the call will not run.
	Blocked bool                `json:"blocked,omitempty"`
	Guard   []record.GuardClaim `json:"guard,omitempty"`
	// Said is the agent's last message.
	Said string `json:"said,omitempty"`
}

// A Reply answers a Message.
type Reply struct {
	// Saved says that a checkpoint holds the workspace as it is.
	Saved bool `json:"saved,omitempty"`
	// Tell is for the agent, and Warnings are for the person.
	Tell     []string `json:"tell,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Send passes m to the crate-agent that this process runs under.
func Send(m Message) (reply Reply, err error) {
	conn, err := dial(os.Getenv(Variable))
	if err == nil {
		defer conn.Close()
		err = json.NewEncoder(conn).Encode(m)
	}
	if err == nil {
		err = json.NewDecoder(io.LimitReader(conn, MaxMessage)).Decode(&reply)
	}
	if err != nil {
		return Reply{}, fmt.Errorf("crate agent did not answer, so this step is not in the report: %w", err)
	}
	return reply, nil
}

// dial does without package net, which the guard's own hooks would then link.
func dial(path string) (*os.File, error) {
	if path == "" {
		return nil, errors.New("$" + Variable + " is not set")
	}
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: path})
	}
	if err == nil || errors.Is(err, syscall.EISCONN) {
		err = syscall.SetNonblock(fd, true)
	}
	conn := os.NewFile(uintptr(fd), path)
	if err == nil {
		err = conn.SetDeadline(time.Now().Add(patience))
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
