"""The Python side of python_test.go. The first argument names a case, and the others are its arguments."""

import inspect
import json
import os
import pickle
import sys
import time
from pathlib import Path
from unittest import mock

import countersign
from countersign import AlreadyTaken, BadWebhook, Client, EqualWrite, NoAnswer, Refused, verify_webhook

client = Client(os.environ["COUNTERSIGN_URL"], os.environ["COUNTERSIGN_KEY"])


def ticket(queue, title="Printer"):
    return {"queue": queue, "title": title}


def raised(kind, call, *args, **kwargs):
    try:
        got = call(*args, **kwargs)
    except kind as error:
        return error
    raise AssertionError(f"got {got!r}, want {kind.__name__}")


def same(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def everyday():
    same([tool["name"] for tool in client.tools()], ["create_ticket", "get_ticket"])
    first = client.submit("a|1", "create_ticket", ticket("it"), reason="It jams.", run="chat")
    same(client.wait("a|1", 0.1)["state"], "pending")
    same(client.amend("a|1", first["digest"], ticket("it", "Scanner"))["revision"], 2)
    stale = raised(Refused, client.amend, "a|1", first["digest"], ticket("it", "Scanner"))
    same((stale.code, stale.after_lost_answer), ("stale_digest", False))
    same(client.cancel("a|1")["state"], "cancelled")
    same(client.get("a|1")["params"]["title"], "Scanner")

    same(raised(Refused, client.submit, "b", "create_ticket", ticket("it", "")).errors[0]["pointer"], "/title")
    same(raised(Refused, client.submit, "b", "create_ticket", ticket("it", "x" * 1_100_000)).code, "too_large")
    same(raised(Refused, client.submit, "", "create_ticket", ticket("it")).code, "invalid_request")
    same(raised(Refused, client.cancel, "no such#id").code, "not_found")
    assert client.key not in repr(client)
    assert "secret" not in str(raised(ValueError, Client, client.url, "secret\nkey"))

    for number in range(51):
        client.submit(f"page-{number}", "create_ticket", ticket("hr"))
    same(len({each["id"] for each in client.operations(state="pending")}), 51)


def undoes():
    client.submit("a|1", "create_ticket", ticket("facilities"))
    same(client.wait("a|1", 30)["state"], "succeeded")
    undo = client.undo("a|1", "back", reason="A mistake.")
    same((undo["operation_id"], undo["undo_of"], undo["state"]), ("back", "a|1", "pending"))
    same(client.undo("a|1", "back")["id"], undo["id"])


def repeats():
    first = client.submit(None, "create_ticket", ticket("facilities"))["operation_id"]
    again = client.submit(None, "create_ticket", ticket("facilities"))
    same((again["operation_id"], again["repeated"]), (first, True))
    second, resent = (client.submit(None, "create_ticket", ticket("facilities"), repeat_of=first) for _ in range(2))
    same(resent["operation_id"], second["operation_id"])
    for each in (first, second["operation_id"]):
        same(client.wait(each, 60)["state"], "succeeded")


def ordered(targets_error):
    def call(title, **options):
        operation = client.submit(None, "create_ticket", ticket("facilities", title), **options)
        return client.wait(operation["operation_id"], 60)

    errored = call("Tap")
    same((errored["state"], errored["final"], errored["effect"]), ("errored", True, "unknown"))
    same((errored["next"]["action"], errored["error"]["code"]), ("stop", "target_error"))
    assert targets_error in errored["error"]["reply"], errored
    cancelled = call("Sink", after=errored["operation_id"])
    same((cancelled["state"], cancelled["error"]["code"]), ("cancelled", "cancelled"))
    for unusable in ("no-such-id", ""):
        same(raised(Refused, call, "Sink", after=unusable).code, "invalid_request")

    first = call("Lamp")["operation_id"]
    second = call("Door", after=first)
    same((second["state"], second["after"]), ("succeeded", first))
    equal = pickle.loads(pickle.dumps(raised(EqualWrite, call, "Lamp")))
    same((equal.operation_id, equal.state, equal.effect), (first, "succeeded", "applied"))
    same(call("Lamp", repeat_of=equal.operation_id)["result"], {"ticket": 3})


def taken(other_key):
    client.submit("first", "create_ticket", ticket("facilities"))
    client.wait("first", 60)
    own = pickle.loads(pickle.dumps(raised(AlreadyTaken, client.submit, "second", "create_ticket", ticket("it"))))
    same((own.state, own.effect, own.operation_id, own.result), ("succeeded", "applied", "first", {"ticket": 1}))
    other = raised(AlreadyTaken, Client(client.url, other_key).submit, None, "create_ticket", ticket("it"))
    same((other.effect, other.operation_id, other.result), ("applied", None, None))


def submit(operation_id, queue, title="Printer"):
    operation = client.submit(operation_id or None, "create_ticket", ticket(queue, title))
    print(client.wait(operation["operation_id"], 60)["state"])


def wait(operation_id):
    print(Client(client.url, client.key, patience=0).wait(operation_id, 80)["state"])


def amend(operation_id, digest, queue):
    try:
        print("revision", client.amend(operation_id, digest, ticket(queue, "Amended"))["revision"])
    except Refused as refusal:
        print(refusal.code)
    except NoAnswer:
        print("no answer")


def outcome():
    try:
        Client(client.url, client.key, patience=5).submit("one", "create_ticket", ticket("it"))
    except Refused as refusal:
        print(refusal.code, refusal.after_lost_answer)
    except NoAnswer:
        print("no answer")


def redirected():
    same(raised(Refused, client.get, "one").code, "302")
    same(raised(Refused, client.cancel, "one").code, "302")


def drop_in():
    """A program that was written for the first release's one-file client works, and derives the same IDs."""
    for name in ("Client", "Next", "NoAnswer", "Operation", "Refused", "operation_id", "run_name"):
        assert name in countersign.__all__, name
    for name, released in {
        "__init__": "self url key user_token=None patience=60",
        "submit": "self operation_id tool params *reason='' *run=''",
        "wait": "self operation_id seconds",
        "cancel": "self operation_id",
    }.items():
        parameters = [
            ("*" if p.kind == p.KEYWORD_ONLY else "") + p.name + ("" if p.default is p.empty else f"={p.default!r}")
            for p in inspect.signature(getattr(Client, name)).parameters.values()
        ]
        same(parameters[: len(released.split())], released.split())
    for conversation, starts in {
        "chat-42": ["chat-42", "chat-42:call_01", "7a3bf5f6389124eb"],
        "thread/1 a": ["0b269e7bfe6a02e7", "f2793dd5ae903797", "6bd9f5e3af475788"],
        "": ["e3b0c44298fc1c14", "d0b984216aaa1515", "09af3e21f15d69c7"],
        "é": ["4a99557e4033c353", "e24a15156873be10", "aee483301a3dd498"],
        "x" * 61: ["x" * 16, "9aa879a2ceb43d17", "98f3e155552b5922"],
        "x" * 129: ["0ec9eb33e74510bc", "ca332e46a4bd32db", "5d4aed9a833ac1a5"],
    }.items():
        ids = [countersign.run_name(conversation), *(countersign.operation_id(conversation, call) for call in ("call_01", "t:0"))]
        same([each[:16] for each in ids], starts)
        assert all(len(each) == 64 or each.startswith(conversation) for each in ids), ids

    sys.path.append(str(Path(__file__).resolve().parents[2] / "examples/python"))
    import agent

    assert agent.Client is Client
    call = {"id": "call_01", "name": "create_ticket", "input": ticket("facilities")}
    for _ in range(2):
        same(json.loads(agent.handle(client, "chat-42", call))["state"], "succeeded")


def webhook(secret, headers, body):
    headers, body = json.loads(headers), body.encode()
    signature, other = headers["Webhook-Signature"], "A" * 44
    event = verify_webhook(secret, headers, body)
    same((event["type"], event["data"]["operation_id"]), ("operation.final", "hooked"))
    verify_webhook([other, "whsec_" + secret], {name.upper(): value for name, value in headers.items()}, body.decode())
    verify_webhook(secret, {**headers, "Webhook-Signature": f"v1a,AAAA v1,é junk {signature}"}, body)

    raised(BadWebhook, verify_webhook, other, headers, body)
    raised(BadWebhook, verify_webhook, secret, headers, body + b" ")
    raised(BadWebhook, verify_webhook, secret, {**headers, "Webhook-Signature": signature.replace("v1,", "v2,")}, body)
    for name in ("Webhook-Id", "Webhook-Timestamp", "Webhook-Signature"):
        for value in ("", "é\udcff", "9" * 5000, str(int(headers["Webhook-Timestamp"]) + 1)):
            raised(BadWebhook, verify_webhook, secret, {**headers, name: value}, body)
    for drift in (-400, 400):
        with mock.patch("time.time", return_value=time.time() + drift):
            raised(BadWebhook, verify_webhook, secret, headers, body)
            verify_webhook(secret, headers, body, tolerance=600)
    for unusable in ("", "whsec_", "not base64"):
        raised(ValueError, verify_webhook, unusable, headers, body)


globals()[sys.argv[1]](*sys.argv[2:])
