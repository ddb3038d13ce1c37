package embeddedpg

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/djherbis/times"
)

// A folder that was put back from a backup looks to PostgreSQL like the original. So the data holds a stamp:
// a file that is named after the time of its own creation, which no copy of a file keeps.
// The stamp holds the folder's ID.

// FolderSetting is the server parameter that has that ID.
// It is empty until the folder is first found to be a copy, and is new for each copy.
const FolderSetting = "countersign.folder"

const stampPrefix = "countersign-stamp-"

// folderID checks the stamp, and replaces it.
// Each run has a stamp of another name, so that a copy over the same files brings an old one back.
func (c *cluster) folderID() (string, error) {
	names, err := fs.Glob(os.DirFS(c.path(dataDir)), stampPrefix+"*")
	if err != nil {
		return "", err
	}
	var id []byte
	isCopy := false
	for _, name := range names {
		path := c.path(dataDir, name)
		rightName, nameErr := stampName(path)
		id, err = os.ReadFile(path)
		if err := errors.Join(nameErr, err); err != nil {
			return "", err
		}
		isCopy = isCopy || name != rightName
	}
	if isCopy {
		id = []byte(strings.ToLower(rand.Text()))
	}
	if err := c.writeStamp(id); err != nil {
		return "", err
	}
	for _, name := range names {
		err = errors.Join(err, os.Remove(c.path(dataDir, name)))
	}
	return string(id), err
}

func (c *cluster) writeStamp(id []byte) error {
	file, err := os.CreateTemp(c.path(dataDir), "stamp.new")
	if err != nil {
		return err
	}
	_, err = file.Write(id)
	// PostgreSQL may run under another account, and reads every file of its data for a backup.
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	name, err := stampName(file.Name())
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), filepath.Join(c.path(dataDir), name))
}

// stampName is the name that the file at path must have: its time of creation or, if that is not kept, its inode.
func stampName(path string) (string, error) {
	kept, err := times.Stat(path)
	if err != nil {
		return "", err
	}
	if kept.HasBirthTime() {
		return fmt.Sprint(stampPrefix, kept.BirthTime().UnixNano()), nil
	}
	var status syscall.Stat_t
	err = syscall.Stat(path, &status)
	return fmt.Sprint(stampPrefix, status.Ino), err
}
