package sandbox

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/record"
)

// An order goes from crate-exec to the supervisor, after the policy.
type order struct {
	// Signal goes to the command's process group; SIGKILL ends the whole run.
	Signal syscall.Signal `json:",omitempty"`
	// Ports, if not nil, replaces the allowed ports. A PortsSet event answers it.
	Ports *[]uint16 `json:",omitempty"`
	// Looked answers a Writing event.
	Looked bool `json:",omitempty"`
}

// An event goes from the supervisor to crate-exec. One field is set.
type event struct {
	Started *Applied       `json:",omitempty"`
	Seen    *record.Denial `json:",omitempty"`
	Stopped bool           `json:",omitempty"`
	Writing *bool          `json:",omitempty"`
	// PortsSet is empty, or says why the ports can't be changed.
	PortsSet *string     `json:",omitempty"`
	Failed   *StartError `json:",omitempty"`
	Done     *Outcome    `json:",omitempty"`
}

// A wire is one end of the socket between crate-exec and the supervisor.
type wire struct {
	file *os.File
	in   *bufio.Reader
	mu   sync.Mutex
}

func newWire(fd int) *wire {
	f := os.NewFile(uintptr(fd), "supervisor")
	return &wire{file: f, in: bufio.NewReader(f)}
}

func (w *wire) sendLine(line []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.file.Write(append(line, '\n'))
	return err
}

func (w *wire) send(v any) error {
	line, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return w.sendLine(line)
}

func (w *wire) receive(v any) error {
	line, err := w.in.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, v)
}

// prepareEncoding has encoding/json study the messages' types, which is slow the first time, while we would only wait.
func prepareEncoding() {
	_, _ = json.Marshal(Policy{})
	_, _ = json.Marshal(event{})
}

// convertTexts converts the policy's text. What is not UTF-8 travels quoted, since
// JSON would alter it, and so does what begins with a quote.
func (p *Policy) convertTexts(convert func(string) string) {
	for _, s := range []*string{&p.Root, &p.Dir, &p.Temp, &p.Peers} {
		*s = convert(*s)
	}
	for _, list := range []*[]string{&p.Argv, &p.Env, &p.Read, &p.Write, &p.Links, &p.Hidden, &p.ReadOnly, &p.Cleaned, &p.StandIns, &p.Sockets} {
		converted := make([]string, len(*list))
		for i, s := range *list {
			converted[i] = convert(s)
		}
		*list = converted
	}
}

// sendPolicy passes the command's three standard files, then its policy.
func (w *wire) sendPolicy(p Policy, stdio [3]*os.File) error {
	rights := unix.UnixRights(int(stdio[0].Fd()), int(stdio[1].Fd()), int(stdio[2].Fd()))
	if err := unix.Sendmsg(int(w.file.Fd()), []byte{0}, rights, nil, 0); err != nil {
		return err
	}
	p.convertTexts(func(s string) string {
		if utf8.ValidString(s) && !strings.HasPrefix(s, `"`) {
			return s
		}
		return strconv.Quote(s)
	})
	return w.send(p)
}

func (w *wire) receivePolicy() (p *Policy, stdio []int, err error) {
	control := make([]byte, unix.CmsgSpace(3*4))
	n := 0
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, n, _, _, err = unix.Recvmsg(int(w.file.Fd()), make([]byte, 1), control, 0)
	}
	if err != nil {
		return nil, nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) != 1 {
		return nil, nil, io.ErrUnexpectedEOF
	}
	if stdio, err = unix.ParseUnixRights(&messages[0]); err != nil {
		return nil, nil, err
	}
	for _, fd := range stdio {
		unix.CloseOnExec(fd)
	}
	if err := w.receive(&p); err != nil {
		return nil, nil, err
	}
	p.convertTexts(func(s string) string {
		if strings.HasPrefix(s, `"`) {
			s, _ = strconv.Unquote(s) // sendPolicy quoted it
		}
		return s
	})
	return p, stdio, nil
}
