/** A clock that stands still while the game computes. What it counts, the game has spent waiting. */
export class IdleClock {
  #spentMs = 0;
  #stoppedAtMs: number | undefined;

  now(): number {
    return (this.#stoppedAtMs ?? performance.now()) - this.#spentMs;
  }

  /** Stops the clock for a call into the game. */
  during(call: () => void): void {
    if (this.#stoppedAtMs !== undefined) {
      call();
      return;
    }
    const startMs = performance.now();
    this.#stoppedAtMs = startMs;
    try {
      call();
    } finally {
      this.#spentMs += performance.now() - startMs;
      this.#stoppedAtMs = undefined;
    }
  }
}
