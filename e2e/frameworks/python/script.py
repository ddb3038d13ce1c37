"""What the scripted models decide. Like a real model, they go only by what their tools answer.

SCRIPT is JSON: the ticket's `queue`, and the `titles` of the tickets that are wanted. With `parallel`
the model asks for all of them in one turn, with `call_id` it reuses that ID, and with `call_again` it
polls by making the same call. With `stall` it hangs at an answer with that text, so that the test can kill it there.
With `go_on` it does not wait for its first ticket, and asks for the second to follow it.
"""

import json
import os
import re
import time
import uuid

script = json.loads(os.environ["SCRIPT"])


def say(kind, text):
    print(kind, json.dumps(text), flush=True)


def call_id():
    return script.get("call_id") or f"call_{uuid.uuid4().hex}"


def tickets_in(answers):
    return {number for answer in answers for number in re.findall(r'"ticket": ?(\d+)', answer)}


def decide(answers):
    """Return the next calls, each as a name and arguments, or none to finish."""
    wanted = [{"queue": script["queue"], "title": title, "countersign_reason": "It is broken."} for title in script["titles"]]
    if not answers:
        return [("create_ticket", each) for each in (wanted if script.get("parallel") else wanted[:1])]
    last = answers[-1]
    say("saw", last)
    if script.get("stall") and script["stall"] in last:
        say("stalled", "")
        time.sleep(300)
    have = tickets_in(answers)
    if len(have) >= len(wanted) or "do not ask for the same thing again" in last or "Error (" in last:
        return []
    if '"ticket"' in last:
        # It insists only if it asked for one more, and was shown one that it had already.
        insist = re.search(r'make the same call with (\w+) set to "([^"]+)"', last)
        if insist and have == tickets_in(answers[:-1]):
            return [("create_ticket", {**wanted[len(have)], insist[1]: insist[2]})]
        return [("create_ticket", wanted[len(have)])]
    if script.get("go_on"):
        follow = re.search(r'set (\w+) to "([^"]+)"', last)
        return [("create_ticket", {**wanted[1], follow[1]: follow[2]})] if len(answers) == 1 else []
    poll = re.search(r'call (\w+) with the operation_id "([^"]+)"', last)
    if poll and not script.get("call_again"):
        return [(poll[1], {"operation_id": poll[2]})]
    return [("create_ticket", wanted[len(have)])]
