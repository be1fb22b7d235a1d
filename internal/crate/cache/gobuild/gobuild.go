// Package gobuild lets a confined go command use what the host has compiled. It
// is a GOCACHEPROG that runs inside the sandbox: it looks in the workspace's own
// build cache and then in the host's, and writes only the first.
//
// The sandbox lets it open the host's entries but not list them. An entry's name
// is a hash of all that went into it, so a command finds only what it could have
// compiled itself, and nothing of the user's other projects.
package gobuild

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
)

// marker, as a program's first argument, makes it the cache program.
const marker = "--go-build-cache"

// pieceSize is what a pipe holds. Like every piece of base64, it is a multiple of four.
const pieceSize = 64 << 10

// Command gives the value of GOCACHEPROG, or "" if go's quoting can't hold one of the paths.
func Command(program, hostCache string) string {
	if strings.Contains(program+hostCache, "'") {
		return ""
	}
	return "'" + program + "' " + marker + " '" + hostCache + "'"
}

// Main returns at once, unless go started this process through Command: then it serves and exits.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != marker {
		return
	}
	err := Serve(os.Stdin, os.Stdout, os.Getenv("GOCACHE"), os.Args[2])
	if err != nil {
		fmt.Fprintf(os.Stderr, "crate-exec: Go's build cache: %v; put GOCACHEPROG= before the command to do without the host's\n", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// request and response are go's protocol; see `go doc cmd/go/internal/cacheprog`.
type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	BodySize           int64
}

type response struct {
	ID            int64
	Err           string     `json:",omitempty"`
	KnownCommands []string   `json:",omitempty"`
	Miss          bool       `json:",omitempty"`
	OutputID      []byte     `json:",omitempty"`
	Size          int64      `json:",omitempty"`
	Time          *time.Time `json:",omitempty"`
	DiskPath      string     `json:",omitempty"`
}

// Serve answers go's requests until it closes the cache.
func Serve(in io.Reader, out io.Writer, own, host string) error {
	if own == "" {
		return errors.New("GOCACHE is not set")
	}
	lines, answers := bufio.NewReaderSize(in, pieceSize), json.NewEncoder(out)
	answer := response{KnownCommands: []string{"get", "put", "close"}}
	for {
		if err := answers.Encode(answer); err != nil {
			return err
		}
		req, err := nextRequest(lines)
		if err != nil {
			return ignoreEOF(err)
		}
		switch req.Command {
		case "get":
			answer = get(store(own), store(host), hex.EncodeToString(req.ActionID))
		case "put":
			if answer, err = put(store(own), req, lines); err != nil {
				return err
			}
		default:
			store(own).trim(time.Now())
			answer = response{}
		}
		answer.ID = req.ID
	}
}

// nextRequest decodes the next line that is not blank.
func nextRequest(lines *bufio.Reader) (req request, err error) {
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return req, err
		}
		if len(bytes.TrimSpace(line)) > 0 {
			err = json.Unmarshal(line, &req)
			return req, err
		}
	}
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func get(own, host store, action string) response {
	found, ok := own.find(action)
	if ok {
		own.markUsed(action, found)
	} else if found, ok = host.find(action); !ok {
		return response{Miss: true}
	}
	return response{OutputID: found.output, Size: found.size, Time: &found.time, DiskPath: found.path}
}

// put reads the request's body, a JSON string in base64, to its end. It fails only if that can't be found.
func put(own store, req request, lines *bufio.Reader) (response, error) {
	if req.BodySize > 0 {
		if _, err := lines.ReadSlice('"'); err != nil {
			return response{}, err
		}
	}
	body := &io.LimitedReader{R: lines, N: (req.BodySize + 2) / 3 * 4}
	path, failure := own.add(hex.EncodeToString(req.ActionID), hex.EncodeToString(req.OutputID), req.BodySize, func(w io.Writer) error {
		return decode(w, body)
	})
	if req.BodySize > 0 {
		if _, err := lines.Discard(int(body.N) + len(`"`)); err != nil {
			return response{}, err
		}
	}
	if failure != nil {
		return response{Err: failure.Error()}, nil //nolint:nilerr // go is told, and may go on
	}
	return response{DiskPath: path}, nil
}

// decode works in pieces. A cold build sends every archive that it compiles, and
// encoding/json would hold each whole and scan it before decoding it.
func decode(w io.Writer, body *io.LimitedReader) error {
	size := min(body.N, pieceSize)
	encoded, decoded := make([]byte, size), make([]byte, size)
	for body.N > 0 {
		n, err := io.ReadFull(body, encoded[:min(body.N, size)])
		if err == nil {
			n, err = base64.StdEncoding.Decode(decoded, encoded[:n])
		}
		if err == nil {
			_, err = w.Write(decoded[:n])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
