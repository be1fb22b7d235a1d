// Package pool spreads the folders of a tree walk over the machine's cores.
package pool

import (
	"runtime"
	"sync"
)

// A Pool runs tasks that may add further tasks. A small job stays on the
// caller's goroutine, since waking a thread costs more than the job.
type Pool struct {
	tasks   chan func()
	pending sync.WaitGroup
	spread  sync.Once
}

// Run calls first, and returns when it and every task it led to have ended.
func Run(first func(*Pool)) {
	// A queued task holds open folders, so the queue is short.
	p := &Pool{tasks: make(chan func(), 32)}
	defer close(p.tasks)
	first(p)
	for {
		select {
		case task := <-p.tasks:
			p.run(task)
		default:
			p.pending.Wait()
			return
		}
	}
}

// Go queues task, or runs it at once if the queue is full.
func (p *Pool) Go(task func()) {
	p.pending.Add(1)
	select {
	case p.tasks <- task:
	default:
		p.run(task)
	}
}

// Spread starts the workers. Call it once the job is known to be large.
func (p *Pool) Spread() {
	p.spread.Do(func() {
		for range Workers() {
			go func() {
				for task := range p.tasks {
					p.run(task)
				}
			}()
		}
	})
}

// Workers is how many goroutines file system work can keep busy.
func Workers() int { return min(runtime.GOMAXPROCS(0), 16) }

func (p *Pool) run(task func()) {
	defer p.pending.Done()
	task()
}
