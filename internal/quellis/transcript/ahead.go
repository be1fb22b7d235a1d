package transcript

import "fmt"

// A readAhead splits and copies rows on another processor, which leaves the decoder only its own work.
type readAhead struct {
	batches chan []string
	quit    chan struct{}
	batch   []string
	// err is set before batches is closed.
	err error
}

func newReadAhead(l *lines) *readAhead {
	a := &readAhead{batches: make(chan []string, 1), quit: make(chan struct{})}
	go a.fill(l)
	return a
}

func (a *readAhead) fill(l *lines) {
	defer close(a.batches)
	defer func() {
		if fault := recover(); fault != nil { // as in decodeAhead
			a.err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	for a.err == nil {
		var batch []string
		for size := 0; size < batchBytes && a.err == nil; {
			var line []byte
			line, a.err = l.next()
			if a.err == nil {
				batch, size = append(batch, string(line)), size+len(line)
			}
		}
		select {
		case a.batches <- batch:
		case <-a.quit:
			return
		}
	}
}

func (a *readAhead) next() (string, error) {
	for len(a.batch) == 0 {
		var open bool
		a.batch, open = <-a.batches
		if !open {
			return "", a.err
		}
	}
	line := a.batch[0]
	a.batch = a.batch[1:]
	return line, nil
}
