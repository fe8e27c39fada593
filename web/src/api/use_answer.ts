// Keeps a view's data up to date with the stopped program.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "./client";
import type { Debug } from "./types";

export interface Answer<Value> {
  // The last that arrived, so that a picture stays up until the next one is there.
  value?: Value;
  error?: string;
  // Whether those two are for an earlier question or stop.
  stale: boolean;
}

// Calls `ask` at each stop, and whenever `question` differs as JSON. Null asks nothing. gdb answers
// one request at a time, so questions that come up during one are dropped, all but the last.
// An answer that `lasts` is not asked for again at later stops.
export function useAnswer<Value>(
  debug: Debug,
  question: unknown,
  ask: () => Promise<Value>,
  { lasts = false } = {},
): Answer<Value> {
  const key = JSON.stringify([debug.epoch, question]);
  const about = JSON.stringify(question);
  const [last, setLast] = useState<{ key?: string; about?: string; value?: Value; error?: string }>(
    {},
  );
  const isSettled = lasts && last.about === about;
  const [asking, setAsking] = useState(false);
  const canAsk = debug.state === "stopped" && question !== null;
  const wanted = useRef<string | null>(null);
  wanted.current = canAsk ? key : null;

  useLayoutEffect(() => {
    if (!canAsk || asking || isSettled || last.key === key) return;
    setAsking(true);
    ask()
      .then(
        (value) => setLast({ key, about, value }),
        (error: Error) => {
          // The program may have moved on meanwhile. The picture then stays until its next stop.
          const isLate =
            wanted.current !== key || (error instanceof ApiError && error.status === 409);
          setLast((old) => (isLate ? { ...old, key } : { key, error: error.message }));
        },
      )
      .finally(() => setAsking(false));
  }, [key, canAsk, asking]);

  if (question === null) return { stale: false };
  return {
    value: last.value,
    error: last.error,
    stale: !isSettled && (last.key !== key || !canAsk),
  };
}
