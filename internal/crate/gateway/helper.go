package gateway

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/crate/internal/crate/login"
)

// Git's helpers are this program under other names, in the sandbox. One reaches
// the gateway by a CONNECT to helperHost, sends a job as a line of JSON, and
// then its standard input. It gets frames back: a stream's number, a length, and bytes.
const helperHost = "crate.invalid"

// The streams. The last frame is the one byte of the exit code.
const (
	exitStream = iota
	outStream
	errStream
)

// A job is what a helper asks for: ssh with these arguments, or else a signature.
type job struct {
	Key string
	SSH []string
	// Protocol is GIT_PROTOCOL.
	Protocol string
}

// RunHelper does a helper's work and exits, if the program was started under a
// helper's name. Otherwise it returns.
func RunHelper() {
	dir, name := filepath.Split(os.Args[0])
	var code int
	var err error
	switch args := os.Args[1:]; name {
	case login.SSHHelper:
		code, err = delegate(dir, job{SSH: append([]string{}, args...), Protocol: os.Getenv("GIT_PROTOCOL")}, os.Stdin, os.Stdout)
	case login.SignHelper:
		code, err = sign(dir, args)
	default:
		return
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "crate:", err)
		code = 1
	}
	os.Exit(code)
}

// sign stands for gpg or ssh-keygen. All else that git asks of them, such as verifying, stays inside.
func sign(dir string, args []string) (int, error) {
	switch {
	case slices.Contains(args, "-bsau"):
		return delegate(dir, job{}, os.Stdin, os.Stdout)
	case len(args) > 2 && args[0] == "-Y" && args[1] == "sign":
		path := args[len(args)-1]
		payload, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		signature, err := os.Create(path + ".sig")
		if err != nil {
			return 0, err
		}
		defer signature.Close()
		return delegate(dir, job{}, payload, signature)
	}
	name := "gpg"
	if len(args) > 0 && args[0] == "-Y" {
		name = "ssh-keygen"
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return 0, err
	}
	return 0, syscall.Exec(path, append([]string{name}, args...), os.Environ())
}

// delegate has the gateway do a job, and gives its exit code.
func delegate(dir string, j job, stdin io.Reader, stdout io.Writer) (int, error) {
	address, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil {
		return 0, err
	}
	port, key, _ := strings.Cut(strings.TrimSpace(string(address)), " ")
	j.Key = key
	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	go func() {
		fmt.Fprintf(conn, "CONNECT %s:1 HTTP/1.1\r\n\r\n", helperHost)
		_ = json.NewEncoder(conn).Encode(j) // a failure shows in the answer
		_, _ = io.Copy(conn, stdin)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()

	in := bufio.NewReaderSize(conn, 64<<10)
	status, _ := in.ReadString('\n')
	if !strings.Contains(status, " 200 ") {
		return 0, fmt.Errorf("the proxy answered %q", strings.TrimSpace(status))
	}
	_, _ = in.ReadString('\n')
	for {
		var head [5]byte
		if _, err := io.ReadFull(in, head[:]); err != nil {
			return 0, errors.New("the proxy hung up")
		}
		to := stdout
		switch head[0] {
		case exitStream:
			code, err := in.ReadByte()
			return int(code), err
		case errStream:
			to = os.Stderr
		}
		if _, err := io.CopyN(to, in, int64(binary.BigEndian.Uint32(head[1:]))); err != nil {
			return 0, err
		}
	}
}

// A frames writes one of the streams to a helper. Each frame is one write, so streams can share a connection.
type frames struct {
	conn   net.Conn
	stream byte
}

func (f frames) Write(p []byte) (int, error) {
	frame := binary.BigEndian.AppendUint32(append(make([]byte, 0, 5+len(p)), f.stream), uint32(len(p)))
	_, err := f.conn.Write(append(frame, p...))
	return len(p), err
}
