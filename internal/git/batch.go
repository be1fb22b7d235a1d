package git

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

func (o *Objects) start() error {
	ctx, cancel := context.WithCancel(context.Background())
	cmd := o.Command(ctx, "cat-file", "--batch")
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		cancel()
		return err
	}
	o.batch = &batch{cmd: cmd, ask: in, out: out, cancel: cancel, watchdog: time.AfterFunc(patience, cancel)}
	o.batch.watchdog.Stop()
	o.batch.answers = bufio.NewReader(o.batch)
	return nil
}

func (o *Objects) stop() {
	if o.batch != nil {
		o.batch.cancel()
		_ = o.batch.cmd.Wait()
		o.batch = nil
	}
}

// Read returns the kind and content of the object with that hex id, of at most
// limit bytes. One git process serves every call.
func (o *Objects) Read(id string, limit int64) (kind string, data []byte, err error) {
	var buf bytes.Buffer
	kind, err = o.Copy(&buf, id, limit)
	if err != nil {
		return "", nil, err
	}
	return kind, buf.Bytes(), nil
}

// Copy is Read into w. Git does not check content against its id, so Copy does:
// after an error, what w got must be thrown away.
func (o *Objects) Copy(w io.Writer, id string, limit int64) (kind string, err error) {
	if raw, err := hex.DecodeString(id); err != nil || len(raw) != o.Format.Size() {
		return "", ErrMissing
	}
	if o.batch == nil {
		if err := o.start(); err != nil {
			return "", fmt.Errorf("run git: %w", err)
		}
	}
	if kind, err = o.request(w, id, limit); err != nil && !errors.Is(err, ErrMissing) {
		o.stop() // its output is out of step
		return "", fmt.Errorf("read git object %s: %w", id, err)
	}
	return kind, err
}

func (o *Objects) request(w io.Writer, id string, limit int64) (kind string, err error) {
	if _, err := io.WriteString(o.batch.ask, id+"\n"); err != nil {
		return "", err
	}
	header, err := o.batch.answers.ReadString('\n')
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
	h := o.Format.Hash(kind, size)
	if _, err := io.CopyN(io.MultiWriter(w, h), o.batch.answers, size); err != nil {
		return "", err
	}
	if _, err := o.batch.answers.Discard(1); err != nil {
		return "", err
	}
	if hex.EncodeToString(h.Sum(nil)) != id {
		return "", ErrMissing
	}
	return kind, nil
}
