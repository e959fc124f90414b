import { ReactNode, useEffect, useState } from "react";
import { EmptyState } from "./Notes";

interface Props<Input, Argument, Value> {
  /** Must have a stable identity across renders. */
  loadValue: (input: Input, argument: Argument) => Promise<Value>;
  input: Input;
  argument: Argument;
  children: (value: Value) => ReactNode;
}

interface LoadResult<Value> {
  input?: unknown;
  argument?: unknown;
  value?: Value;
  error?: string;
}

/**
 * Renders the result of `loadValue(input, argument)`. The previous value stays rendered while the
 * next loads, so a value must contain everything that `children` needs to interpret it.
 */
export function Loader<Input, Argument, Value>(props: Props<Input, Argument, Value>) {
  const { loadValue, input, argument, children } = props;
  const [result, setResult] = useState<LoadResult<Value>>({});
  useEffect(() => {
    let isCurrent = true;
    loadValue(input, argument).then(
      (value) => isCurrent && setResult({ input, argument, value }),
      (error: Error) => isCurrent && setResult({ input, argument, error: error.message }),
    );
    return () => {
      isCurrent = false;
    };
  }, [loadValue, input, argument]);
  return (
    <div className="loader" aria-busy={result.input !== input || result.argument !== argument}>
      {result.error !== undefined && <EmptyState>{result.error}</EmptyState>}
      {result.value !== undefined && children(result.value)}
    </div>
  );
}

Loader.defaultProps = { argument: undefined };
