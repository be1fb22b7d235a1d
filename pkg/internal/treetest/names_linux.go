package treetest

const rawName = "not\xffutf8"
