// Makes one call with the installed package for each line of input, and prints its value or its error as a line of JSON.
import { createInterface } from "node:readline";
import { Countersign, Refused, verifyWebhook, type Intent, type Operation, type Options, type Params } from "countersign";

interface Command {
  method: string;
  options?: Options;
  abortAfterMs?: number;
  id: string;
  intent: Intent;
  seen: Operation;
  params: Params;
  secret: string | string[];
  headers: Record<string, string>;
  body: string;
  skewSeconds?: number;
}

async function perform(c: Command): Promise<unknown> {
  const client = new Countersign(c.options);
  const options = { signal: c.abortAfterMs ? AbortSignal.timeout(c.abortAfterMs) : undefined };
  const now = new Date(Date.now() + 1000 * (c.skewSeconds ?? 0));
  switch (c.method) {
    case "submit":
    case "call":
      return client[c.method](c.intent, options);
    case "get":
    case "wait":
    case "cancel":
      return client[c.method](c.id, options);
    case "undo":
      return client.undo(c.id, { operation_id: "back" }, options);
    case "amend":
      return client.amend(c.seen, c.params, options);
    case "tools":
      return { tool: (await client.tools(options))[0]?.name };
    case "operations": {
      const ids = [];
      for await (const operation of client.operations({ state: "pending", run: undefined }, options)) ids.push(operation.operation_id);
      return { ids };
    }
    case "verify":
      return verifyWebhook(c.secret, c.headers, Buffer.from(c.body), { now }).data;
    case "verifyRequest":
      return verifyWebhook(c.secret, new Headers(c.headers), c.body).data;
  }
  throw new Error(`no method ${c.method}`);
}

for await (const line of createInterface({ input: process.stdin })) {
  const outcome = await perform(JSON.parse(line) as Command).then(
    (value) => ({ value }),
    (error: Error) => ({
      thrown: error.name,
      message: error.message,
      ...(error instanceof Refused && {
        code: error.code,
        holder: error.holder,
        earlier: error.earlier,
        errors: error.errors,
        afterLostAnswer: error.afterLostAnswer,
      }),
    }),
  );
  console.log(JSON.stringify(outcome));
}
