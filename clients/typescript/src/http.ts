import { setTimeout as delay } from "node:timers/promises";
import { NoAnswer, Refused } from "./errors.js";
import type { Problem } from "./types.js";

const firstPauseMs = 250;
const longestPauseMs = 5_000;

export interface Exchange {
  method: "GET" | "POST";
  url: URL;
  body: string | undefined;
  headers: () => Promise<Headers>;
  signal: AbortSignal | undefined;
  /** For one try. */
  timeoutMs: number;
  retryForMs: number;
  /** A member that the answer has if it is Countersign's. */
  expect: string;
}

/** Sends the same bytes until a clear answer comes. */
export async function send<T>(exchange: Exchange): Promise<T> {
  const { signal, url } = exchange;
  let deadline: number | undefined;
  let inDoubt = false;
  for (let pauseMs = firstPauseMs; ; pauseMs = Math.min(2 * pauseMs, longestPauseMs)) {
    const headers = await exchange.headers();
    signal?.throwIfAborted();
    const reply = await tryOnce(exchange, headers);
    signal?.throwIfAborted();

    let cause: Error;
    let askedMs = 0;
    if (reply instanceof Error) {
      cause = reply;
      inDoubt = true;
    } else {
      const { status, json } = reply;
      if (status < 300 && json && exchange.expect in json) return json as T;
      cause = new Refused(problemOf(reply), inDoubt);
      if (status >= 300 && status < 500 && status !== 408 && status !== 429) throw cause;
      inDoubt ||= status !== 429;
      askedMs = 1000 * (Number(reply.retryAfter) || 0);
    }

    deadline ??= performance.now() + exchange.retryForMs;
    const delayMs = Math.max(askedMs, pauseMs * (0.5 + Math.random() / 2));
    if (performance.now() + delayMs > deadline) {
      if (!inDoubt) throw cause;
      throw new NoAnswer(`No clear answer came from ${url.origin} (${cause.message}). The request may have been accepted; make the same one again to find out.`, { cause });
    }
    await sleep(delayMs, signal);
  }
}

interface Reply {
  status: number;
  retryAfter: string | null;
  json: object | undefined;
}

async function tryOnce({ method, url, body, signal, timeoutMs }: Exchange, headers: Headers): Promise<Reply | Error> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, timeoutMs);
  signal?.addEventListener("abort", abort);
  try {
    const response = await fetch(url, { method, headers, body: body ?? null, redirect: "manual", signal: controller.signal });
    const json = parseObject(await response.text());
    return { status: response.status, retryAfter: response.headers.get("Retry-After"), json };
  } catch (error) {
    if (controller.signal.aborted) return new Error(`it took over ${timeoutMs} ms`);
    // fetch says only "fetch failed", and keeps the reason in the cause.
    const reason = (error as Error).cause ?? error;
    return reason instanceof Error ? reason : new Error(String(reason));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

function problemOf({ status, json }: Reply): Problem {
  if (json && "code" in json && "detail" in json) return json as Problem;
  return { status, code: String(status), detail: `HTTP ${status} came, and not from Countersign. Check the URL; no redirect is followed.` };
}

/** Rejects with the signal's reason, as fetch does. */
export function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return delay(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}
