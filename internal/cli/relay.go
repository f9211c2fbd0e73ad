package cli

import (
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"session-bridge/internal/config"
	"session-bridge/internal/relay"
)

func relayCommand(s *shell) *cobra.Command {
	var given config.Relay
	cmd := &cobra.Command{
		Use:     "relay --url URL [--host NAME]",
		GroupID: groupSetup,
		Short:   "Reach sessions on other machines and in containers, over NATS",
		Long: `Stay, and carry mail between this state folder and others on the same NATS server. Their
sessions appear in peers as NAME@HOST. Each flag also has a variable (BRIDGE_RELAY_TOKEN) and a
setting (relay.token). Prefer those for secrets: other users can read a command line.`,
		Example: `  nats-server --jetstream --addr 127.0.0.1 --store_dir ~/.local/share/nats
  bridge relay --url nats://127.0.0.1:4222 --host laptop
  bridge relay --url tls://nats.example.com --creds ~/laptop.creds`,
		DisableFlagsInUseLine: true,
		// The argument is not repeated, since it may be a URL with a password.
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, "relay takes only flags; the server goes after --url")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			a, err := s.openFor(cmd.Context(), "mesh_send")
			if err != nil {
				return err
			}
			var printing sync.Mutex
			return a.RunRelay(cmd.Context(), given, func(event relay.Event) {
				printing.Lock()
				defer printing.Unlock()
				if s.json {
					_ = s.print(event, "")
				} else {
					fmt.Fprintln(s.stderr, event.Time.Format(time.TimeOnly), event.Message)
				}
			})
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&given.URL, "url", "", "the NATS server's `URL`; a cluster's are separated by commas")
	flags.StringVar(&given.Host, "host", "", "the `NAME` that other hosts call this one (default: the machine's)")
	flags.StringVar(&given.Creds, "creds", "", "a NATS credentials `FILE`")
	flags.StringVar(&given.NKey, "nkey", "", "a `FILE` with a user's nkey seed")
	flags.StringVar(&given.Token, "token", "", "the server's `TOKEN`")
	flags.StringVar(&given.User, "user", "", "a NATS user's `NAME`")
	flags.StringVar(&given.Password, "password", "", "that user's `PASSWORD`")
	flags.StringVar(&given.CA, "ca", "", "a PEM `FILE` with the authority of the server's certificate")
	flags.StringVar(&given.Cert, "cert", "", "a PEM `FILE` with a client certificate")
	flags.StringVar(&given.Key, "key", "", "a PEM `FILE` with that certificate's key")
	flags.BoolVar(&given.AllowPlaintext, "allow-plaintext", false, "join a server that is not on loopback without TLS")
	return cmd
}
