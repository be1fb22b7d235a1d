package spawn

// vfork is fork without the copy of our address space: the child borrows our
// memory, and we wait, until it has called exec. It returns a negative error number on failure.
func vfork() int
