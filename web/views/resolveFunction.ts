import type { CodeFunction } from "../data/codeCatalog";
import type { Scope } from "../state/scope";

/**
 * Returns the function `functionId`, or by default the function of the user code line with the
 * highest metric value. Throws if there is neither.
 */
export async function resolveFunction(
  { profile, metric, selection }: Scope,
  functionId: string | undefined,
): Promise<CodeFunction> {
  const selectedFunction = profile.codeCatalog.findFunction(functionId);
  if (selectedFunction) return selectedFunction;
  const {
    vector,
    missingReason,
    metric: metricInfo,
  } = await profile.loadMetricData("user_lines", metric, selection);
  const lines = vector.rankKeys().map((key) => profile.codeCatalog.lines[key]);
  const topLine = lines.find(({ number }) => number) ?? lines[0];
  if (topLine) return topLine.func;
  throw new Error(
    missingReason ??
      `the selection has no ${metricInfo.description}; select a function, or another metric`,
  );
}
