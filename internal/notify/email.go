package notify

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/i18n"
)

// sendMail sends one mail to all the addresses that the channel lists. Each gets a mail of their own if the channel is
// for approvers, or once the server has refused one of them, so that the others are still told. It returns those who
// need no further try.
func (o *Outbox) sendMail(ctx context.Context, channel catalog.Channel, rows []outboxRow) ([]string, error) {
	listed := channel.Email.To
	isPartlySent := slices.ContainsFunc(rows, func(row outboxRow) bool { return len(row.Reached) > 0 })
	if !slices.Contains(listed, catalog.ToApprovers) && !isPartlySent {
		err := sendOneMail(ctx, channel, newMessage(channel.Locale, rows, o.Catalog.BaseURL), listed...)
		if refused, _ := refusesRecipient(err); !refused || len(listed) == 1 {
			return nil, err
		}
	}
	rowsFor, err := o.rowsByRecipient(ctx, channel, rows)
	if err != nil {
		return nil, err
	}
	return o.sendEach(ctx, channel, rowsFor)
}

func (o *Outbox) rowsByRecipient(
	ctx context.Context, channel catalog.Channel, rows []outboxRow,
) (map[string][]outboxRow, error) {
	rowsFor := map[string][]outboxRow{}
	if slices.Contains(channel.Email.To, catalog.ToApprovers) {
		notices := make([]Notice, len(rows))
		for i, row := range rows {
			notices[i] = row.Notice
		}
		recipients, err := o.Recipients(ctx, notices)
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			if len(recipients[i]) == 0 && row.Event == catalog.EventPending {
				o.Log.Warn("no approver's mail address is known; each is learnt at a sign-in",
					"channel", channel.Name, "id", row.Notice.ID, "approvers", row.Approvers)
			}
			for _, to := range recipients[i] {
				rowsFor[to] = append(rowsFor[to], row)
			}
		}
	}
	for _, to := range channel.Email.To {
		if to != catalog.ToApprovers {
			rowsFor[to] = rows
		}
	}
	return rowsFor, nil
}

func (o *Outbox) sendEach(
	ctx context.Context, channel catalog.Channel, rowsFor map[string][]outboxRow,
) (reached []string, err error) {
	var rejected []string
	for _, to := range catalog.Names(rowsFor) {
		isReached := func(row outboxRow) bool { return slices.Contains(row.Reached, to) }
		unsent := slices.DeleteFunc(slices.Clone(rowsFor[to]), isReached)
		var failure error
		if len(unsent) > 0 {
			failure = sendOneMail(ctx, channel, newMessage(channel.Locale, unsent, o.Catalog.BaseURL), to)
		}
		if _, permanent := refusesRecipient(failure); permanent {
			o.Log.Error("the mail server refuses a recipient",
				"channel", channel.Name, "to", to, "error", truncateError(failure))
			rejected = append(rejected, to)
		} else if failure != nil {
			err = failure
		} else {
			reached = append(reached, to)
		}
	}
	if len(rejected) > 0 && len(rejected) == len(rowsFor) { // More likely a fault of the server's, which may be mended.
		return nil, errors.New("the mail server refuses every recipient")
	}
	return append(reached, rejected...), err
}

func refusesRecipient(err error) (refused, permanent bool) {
	refusal, ok := errors.AsType[*mail.SendError](err)
	refused = ok && refusal.Reason == mail.ErrSMTPRcptTo
	return refused, refused && !refusal.IsTemp()
}

func sendOneMail(ctx context.Context, channel catalog.Channel, m message, to ...string) error {
	email := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(email.From(channel.Email.From), email.To(to...)); err != nil {
		return err
	}
	email.Subject("[Countersign] " + m.subject)
	email.SetGenHeader("Auto-Submitted", "auto-generated")
	email.SetBodyString(mail.TypeTextPlain, mailBody(channel.Locale, m))
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	server, err := newMailClient(ctx, channel)
	if err != nil {
		return err
	}
	// A mail that was accepted is not sent again, however the conversation ends.
	err = server.DialAndSendWithContext(ctx, email)
	if !email.IsDelivered() {
		return err
	}
	return nil
}

func mailBody(locale *i18n.Locale, m message) string {
	var body strings.Builder
	for _, l := range m.lines {
		fmt.Fprintf(&body, "%s\n%s\n\n", l.text, l.url)
	}
	if m.more > 0 {
		fmt.Fprintf(&body, "%s\n%s\n\n", locale.T("And %d more:", m.more), m.inbox)
	}
	body.WriteString(locale.T("Sign in to see what is asked, and to decide. A reply to this mail does nothing."))
	return body.String() + "\n"
}

// maxSMTPBytes bounds all that a mail server may send on one connection, with its TLS handshake.
const maxSMTPBytes = 1 << 20

// newMailClient returns a client whose connection is closed when ctx ends.
func newMailClient(ctx context.Context, channel catalog.Channel) (*mail.Client, error) {
	options := append(mailOptions(channel.SMTP), mail.WithTLSConfig(channel.TLS),
		mail.WithDialContextFunc(dialUntil(ctx, channel)))
	// Whoever names a CA or a certificate expects TLS, so a server that offers none gets no mail.
	if files := channel.Email.TLS; files.CAFile+files.CertFile != "" && !startsInTLS(channel.SMTP) {
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	return mail.NewClient(channel.SMTP.Hostname(), options...)
}

// dialUntil closes the connection when ctx ends. The library applies a context only to
// the dial, so a slow server could outlast the lease, and it leaves a failed sign-in open.
func dialUntil(ctx context.Context, channel catalog.Channel) mail.DialContextFunc {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		socket, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		conn := &boundedConn{Conn: socket, left: maxSMTPBytes}
		if !startsInTLS(channel.SMTP) {
			return conn, nil
		}
		encrypted := tls.Client(conn, channel.TLS)
		return encrypted, encrypted.HandshakeContext(ctx)
	}
}

// boundedConn limits what is read, since the library keeps a reply of any length in memory.
type boundedConn struct {
	net.Conn
	left int
}

func (c *boundedConn) Read(p []byte) (int, error) {
	if c.left <= 0 {
		return 0, errors.New("the mail server sent more than 1 MiB")
	}
	n, err := c.Conn.Read(p)
	c.left -= n
	return n, err
}

func startsInTLS(server *url.URL) bool { return server.Scheme == "smtps" || server.Port() == "465" }

// mailOptions uses STARTTLS when it is offered, and insists on TLS before a password leaves this machine.
func mailOptions(server *url.URL) []mail.Option {
	options := []mail.Option{mail.WithTimeout(sendTimeout), mail.WithTLSPolicy(mail.TLSOpportunistic)}
	if port, err := strconv.Atoi(server.Port()); err == nil {
		options = append(options, mail.WithPort(port))
	} else if startsInTLS(server) {
		options = append(options, mail.WithPort(mail.DefaultPortSSL))
	}
	if server.User == nil {
		return options
	}
	password, _ := server.User.Password()
	options = append(options, mail.WithUsername(server.User.Username()), mail.WithPassword(password))
	switch {
	case startsInTLS(server):
		return append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover))
	case net.ParseIP(server.Hostname()).IsLoopback() || server.Hostname() == "localhost":
		return append(options, mail.WithSMTPAuth(mail.SMTPAuthPlain))
	default:
		return append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithTLSPolicy(mail.TLSMandatory))
	}
}
