package filelock

// F_OFD_SETLK and F_OFD_GETLK in XNU's sys/fcntl.h.
const (
	setLock = 90
	getLock = 92
)
