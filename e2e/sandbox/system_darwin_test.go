package sandbox_test

const (
	hasAbstractSockets = false
	endsEveryProcess   = false
)

var systemWalls, systemJobs, systemScenes map[string]act
