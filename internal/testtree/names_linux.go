package testtree

const rawName = "not\xffutf8"
