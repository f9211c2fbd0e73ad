package workspace

func asStored(path string) string { return path }
