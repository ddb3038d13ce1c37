package worker

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/countersign/countersign/internal/catalog"
	"github.com/countersign/countersign/internal/fault"
	"github.com/countersign/countersign/internal/msg"
	"github.com/countersign/countersign/internal/target"
	"github.com/countersign/countersign/ops/lifecycle"
	"github.com/countersign/countersign/ops/store"
)

// A submission or an approval reads its bound object on whichever replica it reached.
// If another replica has the conversation's session, that one is asked to make the read.

// collectInterval is how often the asking replica looks for the reply.
const collectInterval = 50 * time.Millisecond

type objectRequest struct {
	Tool  string
	Input target.Input
}

// objectReply has an object, or else a refusal. No credential is stored, so rules see the object redacted until the
// read before the send.
type objectReply struct {
	Object  *target.Object
	Code    fault.Code
	Message msg.Message `json:",omitzero"`
}

// readObjectInSession reads the object through the replica that has the call's session, which is this one if none has.
func (d *Dispatcher) readObjectInSession(ctx context.Context, l *lane, call *catalog.Call) (*target.Object, error) {
	if l.sessions == nil {
		return d.readObject(ctx, call)
	}
	holder, err := d.holderOf(ctx, l, call.Input.Session)
	switch {
	case err != nil:
		return nil, err
	case holder == store.Process:
		return d.readObject(ctx, call)
	case holder == uuid.Nil:
		return nil, fault.New(fault.Unavailable, msg.NoRoomForSession(l.Name)).After(10 * time.Second)
	default:
		return d.askForObject(ctx, holder, call)
	}
}

// holderOf returns the process that has a session, after trying to take it. It is zero if that found no room here.
func (d *Dispatcher) holderOf(ctx context.Context, l *lane, session target.Session) (uuid.UUID, error) {
	id := uuid.MustParse(session.ID)
	holders, err := d.store.At(l.Name).SessionHolders(ctx, id)
	if err != nil || holders[id] != uuid.Nil {
		return holders[id], err
	}
	var isOurs map[uuid.UUID]bool
	_, err = d.store.WithTargetLock(ctx, l.Name, func(locked *store.Locked) (_ []*lifecycle.Change, err error) {
		isOurs, err = l.takeSessions(ctx, locked, session)
		return nil, err
	})
	if err != nil || isOurs[id] {
		return store.Process, err
	}
	holders, err = d.store.At(l.Name).SessionHolders(ctx, id)
	return holders[id], err
}

func (d *Dispatcher) askForObject(ctx context.Context, holder uuid.UUID, call *catalog.Call) (*target.Object, error) {
	read := store.ObjectRead{ID: uuid.New(), Request: lifecycle.Encode(objectRequest{call.Name, call.Input})}
	if err := d.store.AskForObject(ctx, holder, read); err != nil {
		return nil, err
	}
	for target.Sleep(ctx, collectInterval) {
		encoded, err := d.store.CollectObject(context.WithoutCancel(ctx), read.ID)
		if err != nil {
			return nil, err
		}
		if encoded != nil {
			return decodeObjectReply(encoded)
		}
	}
	return nil, fault.New(fault.Unavailable, msg.SessionHolderSilent(call.Target.Name)).After(time.Second)
}

func decodeObjectReply(encoded []byte) (*target.Object, error) {
	var reply objectReply
	if err := json.Unmarshal(encoded, &reply); err != nil || reply.Object != nil {
		return reply.Object, err
	}
	refusal := fault.New(reply.Code, reply.Message)
	if reply.Code == fault.Unavailable {
		refusal.RetryAfter = time.Second
	}
	return nil, refusal
}

// AnswerObjectRead makes a read that another replica has asked for.
func (d *Dispatcher) AnswerObjectRead(ctx context.Context, read store.ObjectRead) error {
	object, err := d.readObjectFor(ctx, read.Request)
	reply := objectReply{Object: object}
	if err != nil {
		reply = objectReply{Code: fault.From(err).Code, Message: fault.From(err).Message}
	}
	return d.store.ReplyWithObject(ctx, read.ID, lifecycle.Encode(reply))
}

func (d *Dispatcher) readObjectFor(ctx context.Context, encoded []byte) (*target.Object, error) {
	var request objectRequest
	if err := json.Unmarshal(encoded, &request); err != nil {
		return nil, err
	}
	call := d.checker.NewCall(request.Tool, request.Input)
	if call == nil || call.Object == nil {
		return nil, store.ErrNotInCharge // The two replicas' configurations differ.
	}
	if _, err := call.Authorize(); err != nil { // This also names the resource, which the read may use.
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lifecycle.LongestLease)
	defer cancel()
	return d.readObject(ctx, call)
}
