package store

// maxVacuumBytes bounds the memory of compacting the main database, which is rebuilt there.
const maxVacuumBytes = 32 << 20

// CopyGood renews the copy that Open falls back on, unless that is up to date.
func (s *Store) CopyGood() error {
	var changes int64
	if err := s.db.QueryRow("SELECT total_changes()").Scan(&changes); err != nil || changes == s.copied {
		return err
	}
	// The files' times would not tell, on a router that boots in 1970.
	if changes == 0 {
		if copied, err := verify(s.path(goodFile), inspecting); err == nil && copied == s.opened {
			s.copied = changes
			return nil
		}
	}
	err := replaceFile(s.path(goodFile), s.copyTo)
	if err == nil {
		s.copied = changes
		s.shrink()
	}
	return err
}

// shrink gives back the space of a main database that is mostly empty. If that fails, new rows use the space.
func (s *Store) shrink() {
	if size, unused, err := fileSpace(s.db); err == nil && shouldShrink(size, unused) {
		_, _ = s.db.Exec("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
	}
}

func shouldShrink(size, unused int64) bool {
	return unused >= max(size/2, minShrinkBytes) && size-unused <= maxVacuumBytes
}

// copyTo writes the main database to an empty draft, and checks the result.
func (s *Store) copyTo(partial string) error {
	if _, err := s.db.Exec("VACUUM INTO ?", drafting.uri(partial)); err != nil {
		return err
	}
	_, err := verify(partial, reading)
	return err
}
