package claudecode

// MinVersion is the first release that tells a hook whether a person attends the session.
const MinVersion = "2.1.269"

// TooOld ends a sentence about an earlier release.
const TooOld = "is too old for peers to wake it reliably: bridge needs " + MinVersion + " or later"

// VersionNotice is what a session's start tells the user of a release before MinVersion, and "" for any other.
// A hook gets no version, so it goes by the variable that the release added.
func VersionNotice(getenv func(string) string) string {
	if getenv("CLAUDE_CODE_SESSION_ATTENDED") != "" || getenv("CLAUDE_PLUGIN_ROOT") == "" {
		return ""
	}
	return "bridge: this Claude Code " + TooOld + ". Run `claude update`."
}
