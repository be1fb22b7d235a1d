package prefix

import "os"

func planFile() (*os.File, error) {
	f, err := os.CreateTemp("", "crate-plan-")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}
