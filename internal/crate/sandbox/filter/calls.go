package filter

// allowed calls act on the process itself, or on what Landlock guards.
const allowed = `
	read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek
	sendfile splice tee vmsplice copy_file_range readahead fadvise64 cachestat
	open openat openat2 creat close close_range dup dup2 dup3 fcntl flock pipe pipe2
	truncate ftruncate fallocate fsync fdatasync sync syncfs sync_file_range
	stat fstat lstat newfstatat fstatat statx statfs fstatfs access faccessat faccessat2
	getdents getdents64 getcwd chdir fchdir readlink readlinkat name_to_handle_at umask
	mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat mknod mknodat
	getxattr lgetxattr fgetxattr getxattrat listxattr llistxattr flistxattr listxattrat

	poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
	eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime timerfd_gettime
	inotify_init inotify_init1 inotify_add_watch inotify_rm_watch
	io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents

	brk mmap munmap mremap mprotect msync mincore madvise mseal remap_file_pages map_shadow_stack
	mlock mlock2 munlock mlockall munlockall membarrier memfd_create memfd_secret
	pkey_alloc pkey_free pkey_mprotect mbind get_mempolicy set_mempolicy set_mempolicy_home_node

	fork vfork execve execveat exit exit_group wait4 waitid pidfd_open restart_syscall
	getpid getppid gettid getpgid getpgrp getsid setpgid setsid
	set_tid_address set_robust_list get_robust_list rseq arch_prctl prctl personality uretprobe
	futex futex_waitv futex_wake futex_wait futex_requeue
	getuid geteuid getresuid getgid getegid getresgid getgroups capget
	setuid setreuid setresuid setfsuid setgid setregid setresgid setfsgid setgroups capset
	getrlimit setrlimit getrusage times uname sysinfo getcpu getrandom
	getpriority setpriority ioprio_get ioprio_set sched_yield sched_getaffinity sched_setaffinity
	sched_getparam sched_setparam sched_getscheduler sched_setscheduler sched_getattr sched_setattr
	sched_get_priority_max sched_get_priority_min sched_rr_get_interval
	landlock_create_ruleset landlock_add_rule landlock_restrict_self

	kill tkill tgkill pidfd_send_signal rt_sigqueueinfo rt_tgsigqueueinfo pause sigaltstack
	rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait

	time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep alarm getitimer setitimer
	timer_create timer_settime timer_gettime timer_getoverrun timer_delete

	bind accept accept4 shutdown getsockname getpeername getsockopt recvfrom recvmsg recvmmsg

	shmget shmat shmdt shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl
	mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr`

// forbidden calls get EPERM in place of ENOSYS, for a clearer message.
const forbidden = `
	ptrace process_vm_readv process_vm_writev pidfd_getfd perf_event_open bpf
	mount umount2 pivot_root chroot setns add_key request_key keyctl`

// tracing calls are what a debugger needs. Since Linux 4.8 a call that a tracer has changed is filtered again.
const tracing = `ptrace process_vm_readv process_vm_writev`

// moves are the calls that Landlock 1 refuses from one folder to another.
const moves = `rename renameat renameat2 link linkat`

// metadata calls change a file in ways that Landlock doesn't see. Their newest
// spellings, such as setxattrat and file_setattr, are left unknown.
const metadata = `
	chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat utime utimes futimesat utimensat
	setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr`

// watched calls name a path that Landlock may refuse. open and openat have rules of their own.
const watched = `
	openat2 creat execve execveat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
	link linkat symlink symlinkat mknod mknodat`

// Witnessed calls make, move or remove a name, set a file's length by name, or may open one for writing.
// A folder alone is nothing that a program acts on, so mkdir is not among them.
var Witnessed = []string{
	"open", "openat", "openat2", "creat", "unlink", "unlinkat", "rename", "renameat", "renameat2",
	"link", "linkat", "symlink", "symlinkat", "mknod", "mknodat", "truncate",
}
