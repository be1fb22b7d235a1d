package gateway

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"sync"

	"example.com/crate/internal/crate/gateway/sidecar"
	"example.com/crate/internal/crate/proxy"
	"example.com/crate/pkg/record"
)

// Serve is the child's side of package sidecar. It returns when in ends.
func Serve(in io.Reader, out io.Writer) error {
	var writing sync.Mutex
	tell := func(n sidecar.Notice) {
		writing.Lock()
		defer writing.Unlock()
		_ = json.NewEncoder(out).Encode(n) // with the parent gone, in ends too
	}
	orders := json.NewDecoder(in)
	var first sidecar.Order
	if orders.Decode(&first) != nil || first.Start == nil || first.Start.Plan == nil {
		return errors.New("crate-exec starts this program when a plan has credentials; try crate run --credential git -- git fetch")
	}
	c := *first.Start
	c.Decided = func(d proxy.Decision) { tell(sidecar.Notice{Decided: &d}) }
	c.Used = func(u record.CredentialUse) { tell(sidecar.Notice{Used: &u}) }
	g, err := Start(c)
	if err != nil {
		tell(sidecar.Notice{Error: err.Error()})
		return nil
	}
	defer g.Close()
	// Git reads history under a config in a temporary folder, which the command must not be able to write.
	_ = os.Setenv("TMPDIR", g.dir)
	tell(sidecar.Notice{Access: &g.Access})
	for {
		var o sidecar.Order
		if err := orders.Decode(&o); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		g.Allow(o.Allow...)
		var answer sidecar.Notice
		if o.Env != nil {
			answer.Env = sidecar.Convert[[]byte](g.Env(sidecar.Convert[string](o.Env)))
		}
		tell(answer)
	}
}
