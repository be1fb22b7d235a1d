package scrub

// Args gives a command line with its secrets hidden. Those include the word
// after a flag such as --password, and the same inside a script that one word holds.
func (r *Redactor) Args(args []string) []string {
	out := make([]string, len(args))
	for i, at := range secretStarts(args) {
		if at == noSecret {
			out[i] = r.String(args[i])
		} else {
			out[i] = r.String(args[i][:at]) + Marker
		}
	}
	return out
}

// WithArgs gives a Redactor that also knows the secrets in a command line,
// which the command may print with no label.
func (r *Redactor) WithArgs(args []string) *Redactor {
	var found []string
	for i, at := range secretStarts(args) {
		arg := args[i]
		if at != noSecret {
			found = append(found, arg[at:])
		}
		for _, s := range secretsInScript(arg) {
			found = append(found, arg[s.from:s.to])
		}
		found = append(found, shapesOnly.find(arg)...)
	}
	if len(found) == 0 {
		return r
	}
	return &Redactor{values: append(found, r.values...)}
}
