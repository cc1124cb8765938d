// The errors that the console shows to its user. Any other is a fault of the console itself.

/** @typedef {{ loc: (string | number)[], msg: string, type?: string }} Objection */

/** A request that failed. `status` is 0 if no answer came. `objections` are those to single fields. */
export class RequestError extends Error {
  /**
   * @param {number} status
   * @param {string | Objection[]} detail
   */
  constructor(status, detail = "The service does not answer.") {
    super(Array.isArray(detail) ? detail.map(({ msg }) => msg).join("; ") : detail);
    this.status = status;
    this.objections = Array.isArray(detail) ? detail : [];
  }

  /** Whether the service itself said no. If it did not, a change may have been made all the same. */
  get isRefusal() {
    return this.status >= 400 && this.status < 500;
  }
}

/** What is wrong with a form, by the name of each field. The name "" stands for the whole form. */
export class InputError extends Error {
  /** @param {Record<string, string>} problems */
  constructor(problems) {
    super(Object.values(problems).join(" "));
    this.problems = problems;
  }
}

/** @param {unknown} error */
export const statusOf = (error) => (error instanceof RequestError ? error.status : null);
