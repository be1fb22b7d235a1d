name: crate-quellis
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: devel
maintainer: The Crate and Quellis authors
license: MIT
description: |
  Sandbox and guard hooks for coding agents
  The crate tools limit and record what a command can do. The quellis tools
  check what an agent is about to do and what it claims to have done.
recommends:
  - git
contents:
  - src: ${TREE}
    dst: /usr
    type: tree
    expand: true
