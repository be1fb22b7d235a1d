package testtree

// APFS refuses a name that is not UTF-8.
const rawName = "名"
