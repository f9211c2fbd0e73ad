package relay

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/fault"
	"session-bridge/internal/loopback"
)

// Access is how to reach the NATS server. Creds, NKey, CA, Cert and Key are paths.
type Access struct {
	// URL may list the servers of a cluster, with commas.
	URL                                string
	Creds, NKey, Token, User, Password string
	CA, Cert, Key                      string
	// AllowPlaintext permits a server that is not on loopback without TLS.
	AllowPlaintext bool
}

const dialTimeout = 5 * time.Second

func (a Access) servers() (servers []*url.URL, err error) {
	for raw := range strings.SplitSeq(a.URL, ",") {
		if raw = strings.TrimSpace(raw); !strings.Contains(raw, "://") {
			raw = "nats://" + raw
		}
		server, err := url.Parse(raw)
		// A slash in a password would put the rest of it in the path.
		if err != nil || server.Hostname() == "" || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, server.Scheme) || strings.Contains(server.Path+server.RawQuery+server.Fragment, "@") {
			// The URL may hold a password, so neither it nor the parser's error is shown.
			return nil, fault.New(fault.InvalidArgument, "the URL is not a NATS server's").
				WithHint("It looks like nats://127.0.0.1:4222 or tls://nats.example.com:4222; ws:// and wss:// work too.")
		}
		servers = append(servers, server)
	}
	return servers, nil
}

// Server is the URL without its credentials.
func (a Access) Server() string {
	servers, _ := a.servers()
	var shown []string
	for _, server := range servers {
		shown = append(shown, server.Scheme+"://"+server.Host)
	}
	return strings.Join(shown, ",")
}

// options checks all that can be checked without a connection.
func (a Access) options() (nats.Options, error) {
	options := nats.GetDefaultOptions()
	servers, err := a.servers()
	if err != nil {
		return options, err
	}
	for _, server := range servers {
		secure := server.Scheme == "tls" || server.Scheme == "wss" || a.CA != "" || a.Cert != ""
		if !secure && !loopback.Is(server.Hostname()) && !a.AllowPlaintext {
			return options, fault.New(fault.Denied, "%s is not on loopback, so it needs TLS", server.Host).
				WithHint("Use a tls:// URL (with --ca FILE for a private authority) or an SSH tunnel. On a network that you trust, --allow-plaintext does without.")
		}
		options.Secure, options.Servers = options.Secure || secure, append(options.Servers, server.String())
	}
	options.Token, options.User, options.Password = a.Token, a.User, a.Password
	options.AllowReconnect, options.Timeout, options.PingInterval = false, dialTimeout, 30*time.Second
	return options, a.addFiles(&options)
}

func (a Access) addFiles(options *nats.Options) error {
	if (a.Cert == "") != (a.Key == "") {
		return fault.New(fault.InvalidArgument, "a client certificate needs both --cert and --key").WithHint("Give the other one too.")
	} else if a.Creds != "" && a.NKey != "" {
		return fault.New(fault.InvalidArgument, "--creds and --nkey exclude each other").WithHint("Give the one that the server asks for.")
	}
	nkey := func(options *nats.Options) error {
		option, err := nats.NkeyOptionFromSeed(a.NKey)
		if err != nil {
			return err
		}
		return option(options)
	}
	for _, file := range []struct {
		flag, path, holds string
		apply             nats.Option
	}{
		{"--creds", a.Creds, "NATS credentials", nats.UserCredentials(a.Creds)},
		{"--nkey", a.NKey, "a user's nkey seed", nkey},
		{"--ca", a.CA, "a certificate in PEM", nats.RootCAs(a.CA)},
		{"--key", a.Key, "the PEM key of the certificate in --cert", nats.ClientCert(a.Cert, a.Key)},
	} {
		if file.path == "" {
			continue
		}
		// The secret itself may stand where its path belongs, so the value is not shown.
		if _, err := os.Stat(file.path); err != nil {
			return fault.New(fault.InvalidArgument, "the file for %s can't be read: %v", file.flag, errors.Unwrap(err)).WithHint("Give the path of a file that holds %s.", file.holds)
		} else if file.apply(options) != nil {
			return fault.New(fault.InvalidArgument, "%s can't be read, or does not hold %s", file.path, file.holds).WithHint("Correct %s.", file.flag)
		}
	}
	return nil
}

// dial connects as a host. failed is called with whatever goes wrong with the connection afterwards.
func (a Access) dial(host string, failed func(error)) (*nats.Conn, jetstream.JetStream, error) {
	options, err := a.options()
	if err != nil {
		return nil, nil, err
	}
	options.Name, options.InboxPrefix = "bridge relay "+host, replyPrefix(host)
	options.ClosedCB = func(conn *nats.Conn) { failed(cmp.Or(conn.LastError(), nats.ErrConnectionClosed)) }
	options.AsyncErrorCB = func(_ *nats.Conn, _ *nats.Subscription, err error) { failed(err) }
	conn, err := options.Connect()
	if err != nil {
		return nil, nil, err
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		conn.Close()
	}
	return conn, js, err
}

// Probe tells whether the server lets this host in, and has JetStream. It changes nothing.
func Probe(ctx context.Context, access Access, host string) error {
	if err := checkHost(host); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	conn, js, err := access.dial(host, fail)
	if err == nil {
		defer conn.Close()
		if _, err = js.AccountInfo(ctx); err == nil {
			return nil
		}
	}
	failure, _ := access.explain(cmp.Or(context.Cause(ctx), err))
	return failure
}

// explain says what to do about a connection's end, and whether trying again is useless.
func (a Access) explain(err error) (failure *fault.Error, permanent bool) {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	server := a.Server()
	switch coded, isCoded := errors.AsType[*fault.Error](err); {
	case isCoded:
		return coded, coded.Code == HostTaken || coded.Code == fault.Unsupported
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked), errors.Is(err, nats.ErrAccountAuthExpired), errors.Is(err, nats.ErrNkeysNotSupported):
		return fault.New(fault.Denied, "%s refused the credentials (%v)", server, err).WithHint("Give the right ones with --creds, --nkey, --token, or --user and --password."), true
	case errors.Is(err, nats.ErrPermissionViolation):
		return fault.New(fault.Denied, "%s refused: %v", server, err).WithHint("--host must be the name that these credentials are for. docs/relay.md lists the permissions that a host needs."), true
	case untrusted:
		return fault.New(fault.Denied, "the TLS certificate of %s is not trusted: %v", server, err).WithHint("Give its authority with --ca FILE, and use the host name that it was issued for."), true
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fault.New(fault.Denied, "%s offers no TLS", server).WithHint("Turn TLS on there, or reach it through an SSH tunnel with a nats:// URL."), true
	case isNetwork && network.Op == "remote error":
		return fault.New(fault.Denied, "%s refused the TLS handshake: %v", server, network.Err).WithHint("It may want a client certificate: --cert FILE --key FILE."), true
	case errors.Is(err, nats.ErrTLS):
		// A refusal may show only as a closed connection, and so may a server that dies just then.
		return fault.New(fault.Failed, "TLS with %s failed: %v", server, err).WithHint("It may want a client certificate: --cert FILE --key FILE."), false
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount), errors.Is(err, nats.ErrNoResponders):
		return fault.New(fault.Failed, "JetStream does not answer on %s", server).WithHint("Start the server with --jetstream, and enable it for this account."), false
	case errors.Is(err, nats.ErrNoServers):
		return fault.New(fault.Failed, "nothing answers at %s", server).WithHint("Start a server there (nats-server --jetstream), or correct --url."), false
	}
	return fault.New(fault.Failed, "the connection to %s failed: %v", server, err).WithHint("Check the URL, and that the server runs and can be reached from here."), false
}
