package study

// coarseError is a failure that a finer mesh may cure.
type coarseError struct{ error }

func (e coarseError) Unwrap() error { return e.error }
