import type { EarlierWrite, Holder, Problem, RefusalCode } from "./types.js";

/** The base of this package's errors. */
export class CountersignError extends Error {
  override name = "CountersignError";
}

/**
 * Countersign said no. An operation that was rejected or failed is no refusal: it is returned.
 * If something in between answered instead, such as a proxy, `code` is the HTTP status.
 */
export class Refused extends CountersignError {
  override name = "Refused";
  readonly status: number;
  readonly code: RefusalCode;
  /** With invalid_arguments: JSON pointers into the parameters, and what is wrong there. */
  readonly errors: { pointer: string; message: string }[];
  /** With already_taken: the operation that holds the business key. */
  readonly holder: Holder | undefined;
  /** With equal_write: the operation that the call is equal to. */
  readonly earlier: EarlierWrite | undefined;

  /** @param afterLostAnswer An earlier try got no clear answer, and this refusal does not speak for that one. */
  constructor(
    readonly problem: Problem,
    readonly afterLostAnswer = false,
  ) {
    super(problem.detail);
    const { status, code, errors, state, effect, operation_id, result } = problem;
    this.status = status;
    this.code = code;
    this.errors = errors ?? [];
    if (!state || !effect) return;
    if (code === "already_taken") this.holder = { state, effect, operation_id, result };
    if (code === "equal_write" && operation_id) this.earlier = { operation_id, state, effect };
  }
}

/** No clear answer came within `retryForMs`. The request may have been accepted: make the same one again to find out. */
export class NoAnswer extends CountersignError {
  override name = "NoAnswer";
}

/** A webhook is not from Countersign, or is too old. */
export class BadWebhook extends CountersignError {
  override name = "BadWebhook";
}
