package host

// Version is this program's.
const Version = "0.1.0"
