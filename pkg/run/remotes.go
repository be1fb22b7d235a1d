package run

import (
	"sync"

	"example.com/crate/internal/crate/remote"
	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// remotes notes the repository's remotes before the command and after it, so
// that one which the command sets earns no login in a later run. Every run does
// so, on another core: each function waits for its work, which is done once.
type remotes struct {
	noted  func() error
	settle func()
}

func watchRemotes(p *plan.Plan, run *record.Run) remotes {
	watch := sync.OnceValues(func() (func(), error) { return remote.Open(state.Holding(run.State)).Watch(p) })
	go watch() //nolint:errcheck // noted asks for it
	return remotes{
		noted: func() error {
			_, err := watch()
			return err
		},
		settle: sync.OnceFunc(func() {
			if end, err := watch(); err == nil {
				end()
			}
		}),
	}
}
