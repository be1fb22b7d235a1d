// Code generated from data/*.toml by go generate. DO NOT EDIT.

package stack

var compiled = []Stack{
	{
		Name:    "c",
		Markers: []string{"Makefile", "makefile", "GNUmakefile", "CMakeLists.txt", "meson.build", "configure", "configure.ac"},
		Read:    []string{"/etc/{clang,ccache.conf}", "$LD_LIBRARY_PATH", "$LIBRARY_PATH", "$CPATH", "$PKG_CONFIG_PATH", "$VCPKG_ROOT"},
		Env: Vars{
			{Name: "CCACHE_DIR", Template: "{cache}/ccache"},
			{Name: "CCACHE_TEMPDIR", Template: "{temp}"},
		},
	},
	{
		Name:    "go",
		Markers: []string{"go.mod", "go.work"},
		Read:    []string{"$GOROOT", "$GOMODCACHE/cache/download", "~/sdk/go1*", "~/{.goenv,.gvm/gos}"},
		Signs:   []string{"pkg/tool"},
		Defaults: Vars{
			{Name: "GOENV", Template: "$OS_CONFIG/go/env"},
			{Name: "GOMODCACHE", Template: "$GOPATH/pkg/mod"},
			{Name: "GOPATH", Template: "~/go"},
			{Name: "GOPROXY", Template: "direct"},
		},
		DefaultsFiles: []string{"$BIN_go/../../go.env", "$GOENV"},
		Env: Vars{
			{Name: "GOCACHE", Template: "{cache}/go-build"},
			{Name: "GOMODCACHE", Template: "{cache}/go/pkg/mod"},
			{Name: "GOPATH", Template: "{cache}/go"},
		},
		EnvOffline: Vars{
			{Name: "GONOPROXY", Template: "none"},
			{Name: "GOPROXY", Template: "file://$GOMODCACHE/cache/download"},
			{Name: "GOSUMDB", Template: "off"},
		},
		EnvNarrow: Vars{
			{Name: "GONOPROXY", Template: "none"},
			{Name: "GOPROXY", Template: "file://$GOMODCACHE/cache/download,$GOPROXY"},
		},
		Settings: []Settings{
			{Path: "$GOENV", Env: "GOENV"},
		},
	},
	{
		Name:    "java",
		Markers: []string{"pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts", "build.xml"},
		Read:    []string{"/etc/{java*,maven}", "$JAVA_HOME", "$MAVEN_HOME", "$SDKMAN_DIR/candidates", "~/{.jenv,.jdks,.m2/repository}", "$GRADLE_USER_HOME/{caches/modules-2,jdks}"},
		Signs:   []string{"lib/jvm.cfg", "bin/m2.conf"},
		Defaults: Vars{
			{Name: "GRADLE_USER_HOME", Template: "~/.gradle"},
			{Name: "MAVEN_OPTS"},
			{Name: "SDKMAN_DIR", Template: "~/.sdkman"},
		},
		Env: Vars{
			{Name: "GRADLE_USER_HOME", Template: "{cache}/gradle"},
		},
		EnvCached: Vars{
			{Name: "MAVEN_OPTS", Template: "$MAVEN_OPTS -Duser.home={cache}/java -Dmaven.repo.local={cache}/java/.m2/repository"},
			{Name: "MAVEN_USER_HOME", Template: "{cache}/java/.m2"},
		},
		EnvFound: Vars{
			{Name: "GRADLE_RO_DEP_CACHE", Template: "$GRADLE_USER_HOME/caches/modules-2/.."},
		},
		Settings: []Settings{
			{Path: "~/.m2/{settings,toolchains}.xml", Link: "java/.m2"},
			{Path: "$GRADLE_USER_HOME/gradle.properties", Link: "gradle"},
		},
		Seeds: []Seed{
			{When: []string{"pom.xml"}, From: "~/.m2/repository", To: "java/.m2/repository", Match: []string{"**/*[!T].{jar,pom,zip,exe}"}},
			{When: []string{"pom.xml"}, From: "~/.m2/repository", To: "java/.m2/repository", Match: []string{"org/{apache/maven/plugins,codehaus/mojo}/{,*/}maven-metadata-central.xml"}, Offline: true},
			{When: []string{"mvnw"}, From: "~/.m2/wrapper/dists", To: "java/.m2/wrapper/dists", Match: []string{"*/*"}},
			{When: []string{"gradlew"}, From: "$GRADLE_USER_HOME/wrapper/dists", To: "gradle/wrapper/dists", Match: []string{"*/*/*[0-9]", "*/*/*.ok"}},
		},
	},
	{
		Name:    "node",
		Markers: []string{"package.json", "deno.json"},
		Read:    []string{"$NVM_DIR", "$VOLTA_HOME", "$FNM_DIR", "$PNPM_HOME", "~/{.nodenv,.fnm,.nvmrc,.node-version}", "~/.bun/{bin,install}", "$npm_config_cache/_cacache", "$NODE_EXTRA_CA_CERTS", "$PLAYWRIGHT_BROWSERS_PATH", "~/.cache/puppeteer"},
		Defaults: Vars{
			{Name: "COREPACK_HOME", Template: "$XDG_CACHE_HOME/node/corepack"},
			{Name: "FNM_DIR", Template: "$XDG_DATA_HOME/fnm"},
			{Name: "NVM_DIR", Template: "~/.nvm"},
			{Name: "PNPM_HOME", Template: "$OS_DATA/pnpm"},
			{Name: "VOLTA_HOME", Template: "~/.volta"},
			{Name: "npm_config_cache", Template: "~/.npm"},
			{Name: "npm_config_userconfig", Template: "~/.npmrc"},
		},
		Env: Vars{
			{Name: "BUN_INSTALL_CACHE_DIR", Template: "{cache}/bun"},
			{Name: "YARN_GLOBAL_FOLDER", Template: "{cache}/yarn-berry"},
			{Name: "npm_config_cache", Template: "{cache}/npm"},
			{Name: "npm_config_update_notifier", Template: "false"},
		},
		EnvCached: Vars{
			{Name: "COREPACK_HOME", Template: "{cache}/corepack"},
			{Name: "PNPM_HOME", Template: "{cache}/pnpm"},
		},
		EnvReplica: Vars{
			{Name: "YARN_ENABLE_GLOBAL_CACHE", Template: "false"},
		},
		EnvOffline: Vars{
			{Name: "COREPACK_DEFAULT_TO_LATEST", Template: "0"},
			{Name: "npm_config_audit", Template: "false"},
			{Name: "npm_config_fetch_retries", Template: "0"},
			{Name: "npm_config_prefer_offline", Template: "true"},
		},
		EnvNarrow: Vars{
			{Name: "npm_config_fetch_retries", Template: "0"},
			{Name: "npm_config_prefer_offline", Template: "true"},
		},
		Settings: []Settings{
			{Path: "$npm_config_userconfig", Env: "npm_config_userconfig"},
			{Path: "/etc/npmrc", Env: "npm_config_globalconfig"},
			{Path: "~/{.yarnrc,.yarnrc.yml,.bunfig.toml,.config/pnpm/rc}"},
		},
		Seeds: []Seed{
			{When: []string{"package-lock.json", "npm-shrinkwrap.json"}, From: "$npm_config_cache/_cacache", To: "npm/_cacache", Locked: true, Watch: "$npm_config_cache/_cacache/tmp"},
			{When: []string{"pnpm-lock.yaml"}, From: "$PNPM_HOME", To: "pnpm", Match: []string{"store/*/{files,index}/*", ".tools/*/*"}, Offline: true},
			{When: []string{"yarn.lock"}, From: "{$OS_CACHE/yarn,/usr/local/share/.cache/yarn}", To: "xdg/yarn", Locked: true, Unless: "node_modules", Watch: "{$OS_CACHE/yarn,/usr/local/share/.cache/yarn}/v6"},
			{When: []string{"yarn.lock"}, From: "~/.yarn/berry/cache", To: "yarn-berry/cache", Match: []string{"*.zip"}},
			{When: []string{"bun.lock", "bun.lockb"}, From: "~/.bun/install/cache", To: "bun", Match: []string{"*"}, Offline: true},
			{When: []string{"package.json"}, From: "$COREPACK_HOME", To: "corepack", Match: []string{"v1/*/*", "lastKnownGood.json"}},
			{When: []string{"package.json", "pyproject.toml", "requirements.txt"}, From: "$XDG_CACHE_HOME/ms-playwright", To: "xdg/ms-playwright", Match: []string{"*-*"}},
			{When: []string{"package.json"}, From: "$XDG_CACHE_HOME/node-gyp", To: "xdg/node-gyp", Match: []string{"*"}},
		},
	},
	{
		Name:    "python",
		Markers: []string{"pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "tox.ini", "environment.yml"},
		Read:    []string{"/etc/python*", "$PYENV_ROOT", "$VIRTUAL_ENV", "$CONDA_PREFIX", "$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/{uv/tools,pipx/venvs,pipx/shared}", "~/{.python-version,.local/lib/python*,.local/pipx,.rye/py,Library/Python,.conda/envs}", "~/{miniconda3,anaconda3,miniforge3,mambaforge,micromamba}", "$REQUESTS_CA_BUNDLE", "$PIP_CERT", "$PIP_FIND_LINKS"},
		Signs:   []string{"pyvenv.cfg"},
		Defaults: Vars{
			{Name: "PYENV_ROOT", Template: "~/.pyenv"},
			{Name: "UV_CACHE_DIR", Template: "$XDG_CACHE_HOME/uv"},
			{Name: "UV_PYTHON_INSTALL_DIR", Template: "$XDG_DATA_HOME/uv/python"},
		},
		Env: Vars{
			{Name: "PIP_CACHE_DIR", Template: "{cache}/pip"},
			{Name: "PIP_DISABLE_PIP_VERSION_CHECK", Template: "1"},
			{Name: "UV_CACHE_DIR", Template: "{cache}/uv"},
			{Name: "UV_LINK_MODE", Template: "copy"},
		},
		EnvOffline: Vars{
			{Name: "PIP_RETRIES", Template: "0"},
			{Name: "UV_OFFLINE", Template: "1"},
		},
		Settings: []Settings{
			{Path: "{/etc,~/.pip,$XDG_CONFIG_HOME/pip}/pip.conf", Env: "PIP_CONFIG_FILE"},
			{Path: "$XDG_CONFIG_HOME/uv/uv.toml", Env: "UV_CONFIG_FILE"},
			{Path: "~/.condarc"},
		},
		Seeds: []Seed{
			{When: []string{"uv.lock"}, From: "$UV_CACHE_DIR", To: "uv", Locked: true, Unless: ".venv", Watch: "$UV_CACHE_DIR/archive-v*"},
			{When: []string{"poetry.lock"}, From: "$XDG_CACHE_HOME/pypoetry/virtualenvs", To: "xdg/pypoetry/virtualenvs", Match: []string{"*"}, Offline: true},
		},
	},
	{
		Name:    "rust",
		Markers: []string{"Cargo.toml"},
		Read:    []string{"$RUSTUP_HOME", "$CARGO_HOME/{bin,env,registry,git}", "~/{.rustfmt.toml,.clippy.toml}"},
		Defaults: Vars{
			{Name: "CARGO_HOME", Template: "~/.cargo"},
			{Name: "RUSTUP_HOME", Template: "~/.rustup"},
		},
		EnvCached: Vars{
			{Name: "CARGO_HOME", Template: "{cache}/cargo"},
		},
		EnvOffline: Vars{
			{Name: "CARGO_NET_OFFLINE", Template: "true"},
		},
		Settings: []Settings{
			{Path: "$CARGO_HOME/{config,config.toml}", Link: "cargo"},
		},
		Seeds: []Seed{
			{When: []string{"Cargo.toml", "Cargo.lock"}, From: "$CARGO_HOME/registry/cache", To: "cargo/registry/cache", Match: []string{"*/*.crate"}, Watch: "$CARGO_HOME/registry/cache/*"},
			{When: []string{"Cargo.toml", "Cargo.lock"}, From: "$CARGO_HOME/registry/index", To: "cargo/registry/index", Match: []string{"*/*"}, Offline: true},
			{When: []string{"Cargo.toml", "Cargo.lock"}, From: "$CARGO_HOME/git/db", To: "cargo/git/db", Match: []string{"*"}, Offline: true},
		},
	},
	{
		Name:       "system",
		Read:       []string{"/usr", "/bin", "/sbin", "/opt", "/nix", "/etc/{passwd,group,hosts,resolv.conf,services,protocols,shells}", "/etc/{localtime,profile,ssl/certs,ssl/cert.pem,ssl/openssl.cnf}", "$SSL_CERT_FILE", "$SSL_CERT_DIR", "$CURL_CA_BUNDLE", "$GIT_SSL_CAINFO", "$NIX_SSL_CERT_FILE", "$TERMINFO", "~/{.terminfo,.inputrc,.editorconfig,.tool-versions}", "$ASDF_DIR", "$ASDF_DATA_DIR", "~/.asdfrc", "$MISE_DATA_DIR", "$XDG_STATE_HOME/mise", "$XDG_DATA_HOME/aquaproj-aqua", "~/{.rbenv,.proto,.linuxbrew}", "$HOMEBREW_PREFIX", "$XDG_CONFIG_HOME/git/{ignore,attributes}"},
		ReadLinux:  []string{"/{lib,lib32,lib64,libx32,snap,gnu,home/linuxbrew/.linuxbrew}", "/var/{lib/dpkg,lib/ca-certificates,cache/fontconfig}", "/etc/{ld.so.cache,ld.so.conf,ld.so.conf.d,ld.so.preload,ld-musl-*,nsswitch.conf,host.conf,gai.conf,hostname}", "/etc/{os-release,lsb-release,debian_version,alpine-release,redhat-release,timezone,locale.alias,mime.types,magic}", "/etc/{bash.bashrc,bashrc,profile.d,zsh,inputrc,terminfo,fonts,perl,groff,vim,wgetrc,xml,gitattributes}", "/etc/{ca-certificates,crypto-policies,gnutls/config,pki/ca-trust,pki/tls/certs,pki/tls/openssl.cnf}", "/sys/{devices/system/cpu,devices/system/node,fs/cgroup,kernel/mm/transparent_hugepage}"},
		ReadDarwin: []string{"/System/{Library,iOSSupport,Cryptexes,Volumes/Preboot/Cryptexes}", "/Applications/Xcode*.app", "/Library/{Apple,Developer,Frameworks,Java,Fonts,Perl,Python,Ruby}", "/Library/Preferences/{.GlobalPreferences.plist,Logging,com.apple.dt.Xcode.plist}", "/etc/{bashrc,zshrc,zprofile,zshenv,paths,paths.d,man.conf,manpaths}", "/var/{db/timezone,db/dyld,db/oah,db/DarwinDirectory,db/xcode_select_link,select}", "$DEVELOPER_DIR"},
		Signs:      []string{"conda-meta"},
		Defaults: Vars{
			{Name: "ASDF_DATA_DIR", Template: "~/.asdf"},
			{Name: "MISE_DATA_DIR", Template: "$XDG_DATA_HOME/mise"},
			{Name: "XDG_CACHE_HOME", Template: "~/.cache"},
			{Name: "XDG_CONFIG_HOME", Template: "~/.config"},
			{Name: "XDG_DATA_HOME", Template: "~/.local/share"},
			{Name: "XDG_STATE_HOME", Template: "~/.local/state"},
		},
		Env: Vars{
			{Name: "MISE_CACHE_DIR", Template: "{cache}/mise"},
			{Name: "XDG_CACHE_HOME", Template: "{cache}/xdg"},
		},
		EnvReplica: Vars{
			{Name: "MISE_TRUSTED_CONFIG_PATHS", Template: "/"},
		},
		Settings: []Settings{
			{Path: "$XDG_CONFIG_HOME/mise/config.toml", Env: "MISE_GLOBAL_CONFIG_FILE"},
		},
		Seeds: []Seed{
			{When: []string{".pre-commit-config.yaml"}, From: "$XDG_CACHE_HOME/pre-commit", To: "xdg/pre-commit", Match: []string{"{db.db,repo*}"}, Offline: true},
		},
	},
}
