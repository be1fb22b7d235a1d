package safegit

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// patience is how long git may stay silent before it is ended.
const patience = 10 * time.Second

// ErrMissing means that the repository lacks the object, or holds other content under its id.
var ErrMissing = errors.New("the object is not in the repository")

// A batch is a running git cat-file.
type batch struct {
	cmd      *exec.Cmd
	ask      io.Writer
	out      io.Reader
	answers  *bufio.Reader
	cancel   context.CancelFunc
	watchdog *time.Timer
}

func (b *batch) Read(p []byte) (int, error) {
	b.watchdog.Reset(patience)
	defer b.watchdog.Stop()
	return b.out.Read(p)
}

func (r *Repo) start() error {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := r.Command(ctx, "cat-file", "--batch")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		cancel()
		return err
	}
	r.batch = &batch{cmd: cmd, ask: in, out: out, cancel: cancel, watchdog: time.AfterFunc(patience, cancel)}
	r.batch.watchdog.Stop()
	r.batch.answers = bufio.NewReader(r.batch)
	return nil
}

func (r *Repo) stop() {
	if r.batch != nil {
		r.batch.cancel()
		_ = r.batch.cmd.Wait()
		r.batch = nil
	}
}

// Read returns the kind and content of the object with that hex id, of at most
// limit bytes. One git process serves every call.
func (r *Repo) Read(id string, limit int64) (kind string, data []byte, err error) {
	var buf bytes.Buffer
	kind, err = r.Copy(&buf, id, limit)
	if err != nil {
		return "", nil, err
	}
	return kind, buf.Bytes(), nil
}

// Copy is Read into w. Git does not check content against its id, so Copy does:
// after an error, what w got must be thrown away.
func (r *Repo) Copy(w io.Writer, id string, limit int64) (kind string, err error) {
	if raw, err := hex.DecodeString(id); err != nil || len(raw) != r.Format.Size() {
		return "", ErrMissing
	}
	if r.batch == nil {
		if err := r.start(); err != nil {
			return "", fmt.Errorf("run git: %w", err)
		}
	}
	if kind, err = r.request(w, id, limit); err != nil && !errors.Is(err, ErrMissing) {
		r.stop() // its output is out of step
		return "", fmt.Errorf("read git object %s: %w", id, err)
	}
	return kind, err
}

func (r *Repo) request(w io.Writer, id string, limit int64) (kind string, err error) {
	if _, err := io.WriteString(r.batch.ask, id+"\n"); err != nil {
		return "", err
	}
	header, err := r.batch.answers.ReadString('\n')
	if err != nil {
		return "", err
	}
	var size int64
	if _, err := fmt.Sscan(strings.TrimPrefix(header, id), &kind, &size); err != nil {
		return "", ErrMissing
	}
	if size > limit {
		return "", fmt.Errorf("it is larger than the limit of %d bytes", limit)
	}
	h := r.Format.Hash(kind, size)
	if _, err := io.CopyN(io.MultiWriter(w, h), r.batch.answers, size); err != nil {
		return "", err
	}
	if _, err := r.batch.answers.Discard(1); err != nil {
		return "", err
	}
	if hex.EncodeToString(h.Sum(nil)) != id {
		return "", ErrMissing
	}
	return kind, nil
}
