package sources

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// MaxBytes is the size of the largest map that is read.
	MaxBytes = 32 << 20
	// cacheBytes bounds the scripts and maps that are kept.
	cacheBytes = 96 << 20
	// retryAfter is how long a failure is remembered.
	retryAfter = 30 * time.Second
)

// The errors of a Page that are no fault of the script's.
var (
	// ErrInline says that a script is part of its HTML document, which has no map.
	ErrInline = errors.New("the script is inline")
	// ErrBlocked says that the page can't answer now.
	ErrBlocked = errors.New("the page does not answer")
)

var errNoMap = errors.New("no source map")

// Page gives the scripts that a page was running at one moment.
type Page interface {
	// Version names the text that a URL stood for then. A hot reload or a new build gives it another.
	Version(script string) string
	// Script returns that text, and its SourceMap header if it had one.
	Script(ctx context.Context, script string) (source, mapURL string, err error)
	// Fetch loads what a script links to, up to MaxBytes, or refuses what the page could not load.
	Fetch(ctx context.Context, script, address string) ([]byte, error)
}

// A script is the outcome of loading one version of a script and its map.
type script struct {
	version string
	text    string
	mapping sourceMap
	err     error
	bytes   int
	loaded  time.Time
}

// Cache keeps the maps that were read last. Its zero value is ready, and is safe for concurrent use.
type Cache struct {
	mu      sync.Mutex
	scripts map[string]*script
	order   []*script
	bytes   int
	// paths has the workspace file that was last found for a source's URL.
	paths map[string]string
}

func (c *Cache) script(ctx context.Context, page Page, address string) *script {
	version := page.Version(address)
	c.mu.Lock()
	s := c.scripts[version]
	c.mu.Unlock()
	if s != nil && (s.err == nil || errors.Is(s.err, errNoMap) || time.Since(s.loaded) < retryAfter) {
		return s
	} else if ctx.Err() != nil {
		return &script{err: errors.New("time ran out")}
	}
	s = &script{version: version, bytes: 1 << 10}
	if s.err = s.load(ctx, page, address); !errors.Is(s.err, ErrBlocked) && !errors.Is(ctx.Err(), context.Canceled) {
		c.keep(s)
	}
	return s
}

func (c *Cache) keep(s *script) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.scripts == nil {
		c.scripts = map[string]*script{}
	}
	s.loaded = time.Now()
	c.scripts[s.version], c.order, c.bytes = s, append(c.order, s), c.bytes+s.bytes
	for c.bytes > cacheBytes && len(c.order) > 1 {
		oldest := c.order[0]
		if c.scripts[oldest.version] == oldest {
			delete(c.scripts, oldest.version)
		}
		c.order[0], c.order, c.bytes = nil, c.order[1:], c.bytes-oldest.bytes
	}
}

func (s *script) load(ctx context.Context, page Page, address string) error {
	ran, link, err := page.Script(ctx, address)
	if err != nil {
		return err
	}
	if link == "" {
		link = mapComment(ran)
	}
	base, err := url.Parse(address)
	if err != nil {
		base = &url.URL{}
	}
	var data []byte
	switch {
	case link == "":
		return errNoMap
	case strings.HasPrefix(link, "data:"):
		data, err = decodeDataURL(link)
	default:
		if base, err = base.Parse(link); err == nil {
			data, err = fetchLinked(ctx, page, address, base.String(), ran)
		}
	}
	if err != nil {
		return err
	} else if len(data) > MaxBytes {
		return ErrTooLarge
	}
	if s.mapping, err = parseMap(data, base); err == nil {
		s.text, s.bytes = ran, s.bytes+len(ran)+2*len(data)
	}
	return err
}

// ErrTooLarge is for a map of more than MaxBytes.
var ErrTooLarge = fmt.Errorf("it is over %d MB", MaxBytes>>20)

// fetchLinked refuses the map of a newer build, which a server gives under the same name.
func fetchLinked(ctx context.Context, page Page, script, link, ran string) ([]byte, error) {
	data, err := page.Fetch(ctx, script, link)
	if err != nil {
		return nil, err
	}
	if served, err := page.Fetch(ctx, script, script); err == nil && onlyASCII(string(served)) != onlyASCII(ran) {
		return nil, errors.New("the script was rebuilt after the page loaded it")
	}
	return data, nil
}

// onlyASCII makes texts comparable whatever encoding the browser took one of them to have.
func onlyASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return -1
		}
		return r
	}, s)
}

var commentPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/[/*][#@]\s*sourceMappingURL=$`)
})

// mapComment returns the URL in a script's closing comments. One that code follows belongs to a string, or to a part.
func mapComment(script string) string {
	const key = "sourceMappingURL="
	end := strings.LastIndex(script, key) + len(key)
	if end < len(key) || !commentPattern().MatchString(script[max(0, end-len(key)-16):end]) {
		return ""
	}
	link, rest, _ := strings.Cut(script[end:], "\n")
	for line := range strings.Lines(rest) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "//") && !strings.HasPrefix(line, "/*") {
			return ""
		}
	}
	if link = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(link), "*/")); strings.ContainsAny(link, "\"'`") {
		return ""
	}
	return link
}

func decodeDataURL(link string) ([]byte, error) {
	header, body, _ := strings.Cut(link, ",")
	if strings.HasSuffix(header, ";base64") {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(body, "="))
	}
	plain, err := url.PathUnescape(body)
	return []byte(plain), err
}
