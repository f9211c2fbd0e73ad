package editor

// ChangedFiles are the files whose text has changed, which for a preview is none.
func (e Edited) ChangedFiles() []string {
	if e.Applied {
		return e.Files
	}
	return nil
}
