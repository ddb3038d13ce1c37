import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { NoAnswer, Refused } from "./errors.js";
import { send, sleep } from "./http.js";
import type { Filter, Intent, Operation, Params, Tool } from "./types.js";

const longPollSeconds = 25;
/** The least time between two polls, since a replica that is stopping answers at once. */
const pollGapMs = 500;

export interface Options {
  /** The gateway's address. The default is COUNTERSIGN_URL. */
  url?: string | undefined;
  /** The agent's key or JWT. The default is COUNTERSIGN_KEY. A function is asked before each request. */
  key?: string | (() => string | Promise<string>) | undefined;
  /** The JWT of the person for whom the agent acts. A function is asked before each request. */
  userToken?: string | (() => string | Promise<string>) | undefined;
  /** How long one request is tried again before NoAnswer. The default is a minute. `wait` goes on until its signal ends it. */
  retryForMs?: number | undefined;
  /** How long one try may take, beyond any wait that it asks for. The default is 45 s. */
  timeoutMs?: number | undefined;
}

export interface CallOptions {
  /** Ends the call with the signal's reason. The operation goes on: `cancel` stops that. */
  signal?: AbortSignal | undefined;
}

interface RequestOptions extends CallOptions {
  body?: object;
  waitSeconds?: number;
  /** By this name the server tells our resend after a lost answer from a new, equal call. */
  callName?: string | undefined;
}

/** A client for one agent. Every method tries again after a lost answer, a 429 or a 5xx. */
export class Countersign {
  readonly #url: string;
  readonly #key: NonNullable<Options["key"]>;
  readonly #options: Options;

  constructor(options: Options = {}) {
    const url = options.url ?? process.env["COUNTERSIGN_URL"] ?? "";
    const key = options.key ?? process.env["COUNTERSIGN_KEY"];
    if (!/^https?:\/\/[^/@?#]+(\/[\w.~-]+)*\/?$/.test(url) || /[^/]\/(v1|mcp|mcp\/plain)\/?$/.test(url)) {
      throw new TypeError("Give `url`, or set COUNTERSIGN_URL, as the gateway's base_url with no endpoint, such as https://approvals.example.com.");
    }
    if (!key) throw new TypeError("Give `key`, or set COUNTERSIGN_KEY.");
    this.#url = url.replace(/\/$/, "");
    this.#key = key;
    this.#options = options;
  }

  /** Submits an intent, and returns its operation as it now stands. */
  async submit(intent: Intent, options: CallOptions = {}): Promise<Operation> {
    // The server would take an empty ID for none, and the caller would lose its protection unawares.
    if (intent.operation_id !== undefined) pathOf(intent.operation_id);
    if (intent.after !== undefined) pathOf(intent.after);
    const callName = intent.operation_id === undefined ? randomUUID() : undefined;
    return this.#operation("POST", "/v1/operations", { ...options, body: intent, callName });
  }

  /** Submits an intent, and waits until its operation is final. */
  async call(intent: Intent, options: CallOptions = {}): Promise<Operation> {
    const submitted = await this.submit(intent, options);
    if (submitted.final) return submitted;
    const ended = await this.wait(submitted.operation_id, options);
    return submitted.repeated ? { ...ended, repeated: true } : ended;
  }

  async get(operationId: string, options: CallOptions = {}): Promise<Operation> {
    return this.#operation("GET", pathOf(operationId), options);
  }

  /** Waits until an operation is final, however long a person or an outage takes. */
  async wait(operationId: string, options: CallOptions = {}): Promise<Operation> {
    for (;;) {
      const began = performance.now();
      const operation = await this.#operation("GET", pathOf(operationId), { ...options, waitSeconds: longPollSeconds });
      if (operation.final) return operation;
      await sleep(Math.max(0, began + pollGapMs - performance.now()), options.signal);
    }
  }

  /** Replaces all the parameters of the revision that you saw, which voids its approvals. */
  async amend(seen: Pick<Operation, "operation_id" | "digest">, params: Params, options: CallOptions = {}): Promise<Operation> {
    const sent = JSON.parse(encode(params)) as Params;
    try {
      return await this.#operation("POST", `${pathOf(seen.operation_id)}/revisions`, { ...options, body: { digest: seen.digest, params: sent } });
    } catch (error) {
      if (!(error instanceof Refused && error.afterLostAnswer && ["stale_digest", "wrong_state"].includes(error.code))) throw error;
      // The try whose answer was lost may be what changed the digest.
      const now = await this.get(seen.operation_id, options);
      if (isDeepStrictEqual(now.params, sent)) return now;
      if (!(await this.#hadParams(now, sent, options))) throw error;
      throw new NoAnswer("The amendment may have been applied, but the operation now has other parameters.", { cause: error });
    }
  }

  /** Cancels an operation. That is final before a send, and afterwards only a request. */
  async cancel(operationId: string, options: CallOptions = {}): Promise<Operation> {
    return this.#operation("POST", `${pathOf(operationId)}/cancel`, options);
  }

  /** Asks to take an applied write back. The undo is a new operation with the ID that you give it, and needs an approval. */
  async undo(operationId: string, undo: { operation_id: string; reason?: string | undefined }, options: CallOptions = {}): Promise<Operation> {
    return this.#operation("POST", `${pathOf(operationId)}/undo`, { ...options, body: undo });
  }

  /** Yields the agent's operations, newest first. */
  async *operations(filter: Filter = {}, options: CallOptions = {}): AsyncGenerator<Operation, void> {
    const query = new URLSearchParams(Object.entries(filter).filter(([, value]) => value));
    for (;;) {
      const page = await this.#request<{ operations: Operation[]; next_cursor: string | null }>("GET", `/v1/operations?${query}`, "operations", options);
      yield* page.operations;
      if (!page.next_cursor) return;
      query.set("cursor", page.next_cursor);
    }
  }

  /** Lists the agent's tools, with their schemas. */
  async tools(options: CallOptions = {}): Promise<Tool[]> {
    return (await this.#request<{ tools: Tool[] }>("GET", "/v1/tools", "tools", options)).tools;
  }

  /** Asks whether any revision had these parameters. Only then does the ID replay with them. */
  async #hadParams({ operation_id, tool, run }: Operation, params: Params, options: CallOptions): Promise<boolean> {
    try {
      await this.submit({ operation_id, tool, run, params }, options);
      return true;
    } catch (error) {
      if (error instanceof Refused && error.code === "idempotency_conflict") return false;
      throw error;
    }
  }

  #operation(method: "GET" | "POST", path: string, options: RequestOptions): Promise<Operation> {
    return this.#request(method, path, "operation_id", options);
  }

  #request<T>(method: "GET" | "POST", path: string, expect: string, options: RequestOptions): Promise<T> {
    const { body, signal, callName, waitSeconds = 0 } = options;
    return send<T>({
      method,
      url: new URL(this.#url + (waitSeconds ? `${path}?wait=${waitSeconds}s` : path)),
      body: body && encode(body),
      headers: () => this.#headers(callName),
      timeoutMs: (this.#options.timeoutMs ?? 45_000) + 1000 * waitSeconds,
      retryForMs: waitSeconds ? Infinity : (this.#options.retryForMs ?? 60_000),
      signal,
      expect,
    });
  }

  async #headers(callName: string | undefined): Promise<Headers> {
    const { userToken } = this.#options;
    const headers = new Headers({ "Content-Type": "application/json", Authorization: `Bearer ${await credential(this.#key)}` });
    if (userToken !== undefined) headers.set("Countersign-User-Token", await credential(userToken));
    if (callName !== undefined) headers.set("Countersign-Call", callName);
    return headers;
  }
}

async function credential(source: NonNullable<Options["key"]>): Promise<string> {
  const value = (typeof source === "function" ? await source() : source).trim();
  // Headers would quote the credential in its own error.
  if (/[^ -~]/.test(value)) throw new TypeError("A key or a token must be one line of ASCII.");
  return value;
}

function pathOf(operationId: string): string {
  if (typeof operationId !== "string" || /^\.{0,2}$/.test(operationId)) {
    throw new TypeError(`${JSON.stringify(operationId)} cannot be an operation_id.`);
  }
  return `/v1/operations/${encodeURIComponent(operationId)}`;
}

/** JSON.stringify, except that it does not turn NaN or Infinity into null. */
function encode(value: object): string {
  return JSON.stringify(value, (name, member: unknown) => {
    if (typeof member === "number" && !Number.isFinite(member)) throw new TypeError(`${name} is ${member}, which JSON cannot hold.`);
    return member;
  });
}
