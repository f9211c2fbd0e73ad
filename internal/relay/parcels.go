package relay

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"session-bridge/internal/statedir"
	"session-bridge/internal/text"
)

// A record over the server's payload limit travels as a parcel in the object
// store. The message names it in a header, and holds its SHA-256: every host
// can write that store, so only the message's subject proves who sent the bytes.
const (
	parcelHeader = "Bridge-Parcel"
	// maxParcel has room for a message in which JSON escapes every byte, and for a full-page screenshot.
	maxParcel     = 64 << 20
	parcelTimeout = 5 * time.Minute
	// headerRoom is the part of the payload limit that is left to headers.
	headerRoom = 512
)

// errBadParcel is a parcel that no further attempt would fetch.
var errBadParcel = errors.New("its parcel is missing or does not match")

func digest(data []byte) []byte {
	sum := sha256.Sum256(data)
	return hex.AppendEncode(nil, sum[:])
}

func (l *link) payloadRoom() int { return int(l.conn.MaxPayload()) - headerRoom }

// pack makes the message that carries a record.
func (l *link) pack(ctx context.Context, subject string, record any) (*nats.Msg, error) {
	data, err := text.JSONLine(record)
	if err != nil || len(data) <= l.payloadRoom() {
		return &nats.Msg{Subject: subject, Data: data}, err
	}
	name, err := l.put(ctx, bytes.NewReader(data))
	return &nats.Msg{Subject: subject, Header: nats.Header{parcelHeader: {name}}, Data: digest(data)}, err
}

// put stores a parcel under a new name.
func (l *link) put(ctx context.Context, content io.Reader) (name string, err error) {
	ctx, cancel := context.WithTimeout(ctx, parcelTimeout)
	defer cancel()
	meta := jetstream.ObjectMeta{Name: rand.Text(), Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(max(l.payloadRoom(), headerRoom), 128<<10))}}
	_, err = l.parcels.Put(ctx, meta, content)
	return meta.Name, err
}

// unpack returns the record that a message carries.
func (l *link) unpack(ctx context.Context, header nats.Header, payload []byte) ([]byte, error) {
	name := header.Get(parcelHeader)
	if name == "" {
		return payload, nil
	}
	var data []byte
	err := l.get(ctx, name, string(payload), func(parcel io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(parcel, maxParcel))
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

// get gives read a parcel, and then checks what it has read against the digest. After ctx has ended, read may still be running.
func (l *link) get(ctx context.Context, name, wanted string, read func(io.Reader) error) error {
	if !statedir.SafeName(name) {
		return errBadParcel
	}
	ctx, cancel := context.WithTimeout(ctx, parcelTimeout)
	defer cancel()
	// A read from the store heeds its context's deadline, but not its cancellation.
	sum, fetched := sha256.New(), make(chan error, 1)
	go func() {
		parcel, err := l.parcels.Get(ctx, name)
		if err == nil {
			err = read(io.TeeReader(parcel, sum))
			_ = parcel.Close()
		}
		fetched <- err
	}()
	select {
	case <-ctx.Done():
		return fmt.Errorf("fetching a parcel: %w", ctx.Err())
	case err := <-fetched:
		missing := errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBadObjectMeta)
		if missing || (err == nil && hex.EncodeToString(sum.Sum(nil)) != wanted) {
			return errBadParcel
		}
		return err
	}
}

// discarded reports whether a message's parcel has been dealt with before. A server that is killed may forget the acknowledgement.
func (l *link) discarded(ctx context.Context, header nats.Header) bool {
	info, err := l.parcels.GetInfo(ctx, header.Get(parcelHeader), jetstream.GetObjectInfoShowDeleted())
	return err == nil && info.Deleted
}

// discard deletes a message's parcel, if it has one. What it can't delete expires.
func (l *link) discard(ctx context.Context, header nats.Header) {
	if name := header.Get(parcelHeader); name != "" {
		_ = l.parcels.Delete(ctx, name)
	}
}
