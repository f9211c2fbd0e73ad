package relay

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"slices"
	"syscall"

	"session-bridge/internal/fault"
	"session-bridge/internal/mailbox"
	"session-bridge/internal/statedir"
)

// piece is a part of an attachment in the object store. The store sends a parcel as fast as it can, so only small
// ones bound the memory of the relay that reads them.
type piece struct {
	Parcel string `json:"parcel"`
	SHA256 string `json:"sha256"`
}

const pieceSize = 2 << 20

func (l *link) uploadAll(ctx context.Context, attachments []mailbox.Attachment) (files [][]piece, err error) {
	for _, attachment := range attachments {
		pieces, err := l.upload(ctx, attachment)
		if files = append(files, pieces); err != nil {
			l.discardFiles(ctx, files)
			return nil, err
		}
	}
	return files, nil
}

// upload gives a file that is gone a piece without a parcel. The other host then sends its message back.
func (l *link) upload(ctx context.Context, attachment mailbox.Attachment) (pieces []piece, err error) {
	file, err := statedir.Open(attachment.Path, os.O_RDONLY|syscall.O_NOFOLLOW)
	if statedir.Missing(err) {
		return []piece{{}}, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	for offset := int64(0); offset < attachment.Bytes && err == nil; offset += pieceSize {
		sum := sha256.New()
		var name string
		name, err = l.put(ctx, io.TeeReader(io.NewSectionReader(file, offset, pieceSize), sum))
		pieces = append(pieces, piece{name, hex.EncodeToString(sum.Sum(nil))})
	}
	return pieces, err
}

// download writes a file's pieces to a stream, one after the other. A failure is the stream's error.
func (l *link) download(ctx context.Context, pieces []piece) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		var err error
		for i := 0; i < len(pieces) && err == nil; i++ {
			err = l.get(ctx, pieces[i].Parcel, pieces[i].SHA256, func(parcel io.Reader) error {
				_, err := io.Copy(writer, io.LimitReader(parcel, pieceSize+1))
				return err
			})
		}
		writer.CloseWithError(err)
	}()
	return reader
}

// fetchAttachments puts a message's files in place on this host, unless its recipient has had it before.
func (in *inbound) fetchAttachments(ctx context.Context, from *standIn, m *mailbox.Message, files [][]piece) error {
	box, recipient := boxOf(in.Dir, from.Session), mailbox.Open(in.Dir, mailbox.Owner{ID: m.To})
	if len(files) == 0 || recipient.Received(m.ID) != nil || box.HasWithdrawn(m.ID) {
		return nil
	} else if !statedir.Exists(recipient.Inbox()) {
		return mailbox.ErrNoInbox
	}
	var staged mailbox.Staged
	defer func() { staged.Discard() }()
	for i, pieces := range files {
		content := in.download(ctx, pieces)
		err := staged.Add(in.Dir, m.Attachments[i].Name, content)
		if _ = content.Close(); fault.Is(err, fault.TooLarge) {
			return errBadParcel
		} else if err != nil {
			return err
		}
	}
	// The files' paths count towards the text's limit, and may be longer here than at the sender.
	err := box.Attach(m, staged)
	if fault.Is(err, fault.TooLarge) {
		return errBadParcel
	}
	return err
}

// discardFiles deletes parcels. What it can't delete expires.
func (l *link) discardFiles(ctx context.Context, files [][]piece) {
	for _, each := range slices.Concat(files...) {
		if statedir.SafeName(each.Parcel) {
			_ = l.parcels.Delete(ctx, each.Parcel)
		}
	}
}
