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
	lines, answers := bufio.NewReaderSize(in, 1<<16), json.NewEncoder(out)
	answer := response{KnownCommands: []string{"get", "put", "close"}}
	for {
		if err := answers.Encode(answer); err != nil {
			return err
		}
		line, err := nextLine(lines)
		if err != nil {
			return ignoreEOF(err)
		}
		var req request
		if err := json.Unmarshal(line, &req); err != nil {
			return err
		}
		switch req.Command {
		case "get":
			answer = get(store(own), store(host), hex.EncodeToString(req.ActionID))
		case "put":
			body, err := nextBody(lines, req.BodySize)
			if err != nil {
				return err
			}
			answer = put(store(own), req, body)
		default:
			store(own).trim(time.Now())
			answer = response{}
		}
		answer.ID = req.ID
	}
}

// nextLine returns the next line that is not blank, without its end.
func nextLine(lines *bufio.Reader) ([]byte, error) {
	for {
		line, err := lines.ReadBytes('\n')
		line = bytes.TrimSpace(line)
		if err != nil || len(line) > 0 {
			return line, err
		}
	}
}

// nextBody reads what follows a put: a JSON string in base64. encoding/json would
// scan those megabytes twice before it decoded them, which shows in a cold build.
func nextBody(lines *bufio.Reader, size int64) ([]byte, error) {
	if size == 0 {
		return nil, nil
	}
	line, err := nextLine(lines)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendDecode(nil, bytes.Trim(line, `"`))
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

func put(own store, req request, body []byte) response {
	path, err := own.add(hex.EncodeToString(req.ActionID), hex.EncodeToString(req.OutputID), body)
	if err != nil {
		return response{Err: err.Error()}
	}
	return response{DiskPath: path}
}
