// Package transcript keeps a released name. The signature of stop.Replay.Add
// holds this package's path, and so the path is part of the API.
package transcript

import "example.com/crate/internal/quellis/transcript"

// A Step is one event of a session.
type Step transcript.Step
