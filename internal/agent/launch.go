package agent

import "context"

// Launcher is an Agent that bridge can start as an interactive client.
type Launcher interface {
	// Launch returns the command that opens a client on a terminal, with the permissions of the user's own settings.
	// The client must come to have a session with nothing typed. Its task is sent as mail once it has.
	Launch(LaunchOptions) (Launch, error)
	// Obstacle names the dialog on a starting client's screen that only its user can answer, or returns "".
	Obstacle(screen string) string
}

// LaunchOptions describe the client to start.
type LaunchOptions struct {
	// Name is a valid name for a session.
	Name, Folder string
	// Environ is the spawner's environment.
	Environ []string
	// Spawner is the command line of the spawner's client, if that is of the same agent.
	Spawner []string
	// WithTask says that a task will follow. A client that can't be woken then begins with the Marker as its prompt.
	WithTask bool
}

// Launch is a command that opens a client.
type Launch struct {
	Argv, Environ []string
	// Titled says that the client's hooks will report the name as its title.
	Titled bool
}

// BackgroundLauncher is a Launcher whose clients can run without a terminal, for the user to open later.
type BackgroundLauncher interface {
	// LaunchInBackground starts the command in the folder. stop ends that client again.
	LaunchInBackground(ctx context.Context, launch Launch, folder string) (stop func(), err error)
}
