package disk

import (
	"errors"
	"os"

	"github.com/gofrs/flock"
)

// ErrLocked means that another process holds a lock.
var ErrLocked = errors.New("another process holds the lock")

// Lock takes the lock in a file, which it makes if need be. The lock lasts until it is closed or the process ends.
func Lock(path string) (*flock.Flock, error) {
	// NFS grants an exclusive lock only on a file that is open for writing.
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	held, err := lock.TryLock()
	if err == nil && !held {
		err = ErrLocked
	}
	return lock, err
}
