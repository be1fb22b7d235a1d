package snapshot

// A Folder is one folder of a snapshot, for a reader that does its own descending.
// The zero Folder was not entered.
type Folder struct{ f *folder }

// Top returns the root.
func (s *Snapshot) Top() Folder { return Folder{s.top} }

// Entered reports whether the snapshot knows the folder's entries.
func (f Folder) Entered() bool { return f.f != nil && f.f.state == entered }

// Len counts the entries of a folder that was entered.
func (f Folder) Len() int { return len(f.f.stats) }

// Entry returns an entry, in order of name. One that vanished during the walk has the zero Stat.
func (f Folder) Entry(i int) (name string, stat Stat) { return f.f.name(i), f.f.stats[i] }

// Sub returns what an entry holds, if it is a folder.
func (f Folder) Sub(i int) Folder { return Folder{f.f.subs[i]} }
