package record

// Restored tells that a person brought back changes to protected files.
type Restored struct {
	Paths []string `json:"paths"`
}

func (Restored) event() string { return "restore" }
