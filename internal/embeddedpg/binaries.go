package embeddedpg

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

// oldestMajor is the oldest PostgreSQL on which a new database is created.
const oldestMajor = 13

// installPatterns are where packages put the server, often off the PATH.
var installPatterns = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // RHEL, Fedora
	"/usr/libexec/postgresql*",                           // Alpine
	"/usr/lib/postgresql*/bin",                           // SUSE
	"/usr/local/pgsql/bin",                               // built from source
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// binaries is a folder that holds postgres and initdb.
type binaries struct {
	dir     string
	major   int
	release func()
}

type sources struct {
	// onPath is the folder of the postgres on the PATH, if there is one.
	onPath    string
	installed []string
	download  embeddedpostgres.BinaryProvider
}

func defaultSources() *sources {
	s := &sources{download: defaultDownloader()}
	program, _ := exec.LookPath("postgres")
	if resolved, err := filepath.EvalSymlinks(program); err == nil && filepath.IsAbs(program) {
		s.onPath = filepath.Dir(resolved)
		s.installed = []string{s.onPath}
	}
	for _, pattern := range installPatterns {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		s.installed = append(s.installed, matches...)
	}
	return s
}

// find returns binaries of the given major version or, given 0, those on the PATH or else the newest.
func (s *sources) find(ctx context.Context, major int, as account, log *slog.Logger) (binaries, error) {
	var best binaries
	for _, dir := range s.installed {
		found, err := inspect(ctx, dir, as)
		if err != nil {
			log.Debug("passing over a PostgreSQL that does not run", "dir", dir, "error", err)
			continue
		}
		suits := found.major == major || major == 0 && found.major >= oldestMajor
		if suits && dir == s.onPath {
			return found, nil
		}
		if suits && found.major > best.major {
			best = found
		}
	}
	if best.dir != "" {
		return best, nil
	}
	fetched, err := s.fetch(ctx, major, as, log)
	if err != nil {
		return binaries{}, fmt.Errorf("%s (the download failed: %w)", installAdvice(major), err)
	}
	return fetched, nil
}

// inspect runs the server as the account that will need it, since what root
// can run, another account may not.
func inspect(ctx context.Context, dir string, as account) (binaries, error) {
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return binaries{}, err
	}
	out, err := as.command(ctx, filepath.Join(dir, "postgres"), "--version").CombinedOutput()
	if err != nil {
		return binaries{}, fmt.Errorf("postgres --version: %w: %s", err, out)
	}
	match := versionPattern.FindSubmatch(out)
	if match == nil {
		return binaries{}, fmt.Errorf("postgres --version printed %q", out)
	}
	major, err := strconv.Atoi(string(match[1]))
	return binaries{dir: dir, major: major, release: func() {}}, err
}

func installAdvice(major int) string {
	if major == 0 {
		return fmt.Sprintf("no PostgreSQL %d or later is installed: install one with `apt install postgresql`, "+
			"`dnf install postgresql-server` or `brew install postgresql@17`, or set database_url", oldestMajor)
	}
	return fmt.Sprintf(
		"the data needs PostgreSQL %[1]d, which is not installed: install it with `apt install postgresql-%[1]d`, "+
			"`dnf install postgresql%[1]d-server` or `brew install postgresql@%[1]d`", major)
}

// rootCache replaces root's own cache folder, which the server's account cannot enter.
const rootCache = "/var/cache/countersign-postgresql"

// downloadable maps a major version to the release whose checksum the library
// pins. 0 is the choice for a new database.
var downloadable = map[int]embeddedpostgres.PostgresVersion{
	0:  embeddedpostgres.V17,
	15: embeddedpostgres.V15,
	16: embeddedpostgres.V16,
	17: embeddedpostgres.V17,
	18: embeddedpostgres.V18,
}

func defaultDownloader() embeddedpostgres.BinaryProvider {
	provider := embeddedpostgres.DownloadProvider{Client: &http.Client{Timeout: 10 * time.Minute}}
	if os.Geteuid() == 0 {
		return sharedCache(rootCache, provider)
	}
	if cache, err := os.UserCacheDir(); err == nil {
		provider.CacheDir = filepath.Join(cache, "countersign", "postgresql")
	}
	return provider
}

// sharedCache downloads into dir, which must be ours alone, and lets every
// account run what it holds.
func sharedCache(dir string, provider embeddedpostgres.DownloadProvider) embeddedpostgres.ProviderFunc {
	provider.CacheDir = dir
	return func(ctx context.Context, request embeddedpostgres.BinaryRequest) (*embeddedpostgres.Installation, error) {
		installation, err := provider.Acquire(ctx, request)
		if err != nil {
			return nil, err
		}
		if err := makeReadable(dir); err != nil {
			_ = installation.Release()
			return nil, err
		}
		return installation, nil
	}
}

// makeReadable is chmod -R a+rX.
func makeReadable(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}

// fetch returns downloaded binaries, from the cache if it has them.
func (s *sources) fetch(ctx context.Context, major int, as account, log *slog.Logger) (binaries, error) {
	version, ok := downloadable[major]
	if !ok {
		return binaries{}, fmt.Errorf("no download of version %d is known", major)
	}
	log.Info("no suitable PostgreSQL is installed; using a download, which is fetched once", "version", version)
	request := embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	installation, err := s.download.Acquire(ctx, request)
	if err != nil {
		return binaries{}, err
	}
	release := func() { _ = installation.Release() } // It only closes a lock on the cache.
	found, err := inspect(ctx, filepath.Join(installation.Dir, "bin"), as)
	if err != nil {
		release()
		return binaries{}, err
	}
	found.release = release
	return found, nil
}
