package doctor

import (
	"errors"
	"net"
)

// trace has no trial on macOS, where tracing takes an entitlement anyway.
func trace(props) error { return errors.ErrUnsupported }

// listenEverywhere listens for a moment on a free port, and accepts nothing.
func listenEverywhere(props) error {
	l, err := net.Listen("tcp", ":0")
	if err != nil {
		return err
	}
	return l.Close()
}
