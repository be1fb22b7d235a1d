package checkpoint

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/snapshot"
)

// A Recorder takes the checkpoints of one run: one before the command, one after
// it, and for an agent one after each step. It is safe for concurrent use.
type Recorder struct {
	// Began is the checkpoint before the command.
	Began Point

	mu    sync.Mutex
	store *store
	// shared is what all of its requests have in common.
	shared request
	watch  *watch
}

// Options describe a run to its Recorder.
type Options struct {
	// Run is the run's id.
	Run string
	// Before, if set, is a snapshot of the workspace that has just been taken.
	Before *snapshot.Snapshot
	// Leave lists the paths, such as the run's own logs, whose changes are not the command's.
	Leave []string
	// Watch is for an agent. The first checkpoint is marked as its start, and the
	// tree is watched from then on, so that a step costs no walk.
	Watch bool
	// Progress, if set, is told how a long checkpoint is going.
	Progress io.Writer
	// Stopped, if set, calls off the first checkpoint, and Begin then fails with treecopy.ErrStopped.
	Stopped func() bool
}

// Begin takes the checkpoint before a command. Unless it fails, call End or Close.
func Begin(p Place, o Options) (*Recorder, error) {
	s, err := openStore(p, true)
	if err != nil {
		return nil, failure(p, err)
	}
	r := &Recorder{store: s, shared: request{look: look{leave: o.Leave}, run: o.Run, progress: o.Progress}}
	if r.shared.hold, err = state.Open(filepath.Join(s.dir, InUseFile), os.O_RDWR|os.O_CREATE); err != nil {
		s.close()
		return nil, failure(p, err)
	}
	first := r.shared
	first.kind, first.begins, first.snapshot, first.stopped = Outside, true, o.Before, o.Stopped
	if o.Watch {
		// Later, the terminal is the agent's.
		r.watch, r.shared.progress, first.kind = newWatch(), nil, Start
	}
	if r.Began, err = r.take(first); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// Watch is Begin for an agent.
func Watch(p Place, run string, progress io.Writer) (*Recorder, error) {
	return Begin(p, Options{Run: run, Watch: true, Progress: progress})
}

// Step takes a checkpoint while the command goes on. What has changed since the
// last becomes a step with that label, or with none, nobody's in particular.
func (r *Recorder) Step(label string) (Point, error) {
	step := r.shared
	step.kind, step.label = Command, label
	if label == "" {
		step.kind = Outside
	}
	return r.take(step)
}

// End takes the last checkpoint, and releases the store. Protected files must have
// been put back. after, if set, is a snapshot that has been taken since.
func (r *Recorder) End(label string, after *snapshot.Snapshot) (Point, error) {
	last := r.shared
	last.kind, last.label, last.ends, last.snapshot = Command, label, true, after
	defer r.release()
	return r.take(last)
}

// Close is End for an agent.
func (r *Recorder) Close() (Point, error) { return r.End("(changes after the last step)", nil) }

func (r *Recorder) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.store != nil {
		r.watch.close()
		_ = r.shared.hold.Close()
		r.store.close()
		r.store = nil
	}
}

func (r *Recorder) take(q request) (Point, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.store == nil {
		return Point{}, os.ErrClosed
	}
	// The last checkpoint walks the tree, for whatever a watch can miss.
	if r.watch == nil || q.ends {
		return r.store.take(q)
	}
	r.watch.direct(&q.look)
	point, err := r.store.take(q)
	if err != nil {
		r.watch.loseTrack()
	}
	return point, err
}

// Quiet waits until the workspace has changed since the last checkpoint, and has
// then stayed the same for about that long. It fails only if ctx ends or r is closed.
func (r *Recorder) Quiet(ctx context.Context, calm time.Duration) error {
	var last activity
	for wait := calm; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		started := time.Now()
		now, err := r.activity()
		if err != nil || now.pending && now == last {
			return err
		}
		// Without a watch each look is a walk, which must not keep a core busy.
		last, wait = now, max(calm, 10*time.Since(started))
	}
}

// An activity sums up what has happened since the last checkpoint.
type activity struct {
	pending bool
	// mark differs if more has happened.
	mark int64
}

func (r *Recorder) activity() (activity, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.store == nil {
		return activity{}, os.ErrClosed
	}
	a, watching := r.watch.activity()
	if watching {
		return a, nil
	}
	updates, _ := r.store.peek(r.shared.look, false) // the next checkpoint reports a failure
	for _, u := range updates {
		a.pending = true
		a.mark += 1 + u.ctime
	}
	return a, nil
}
