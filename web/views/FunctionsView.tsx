import { useMemo } from "react";
import type { CodeFunction } from "../data/codeCatalog";
import { Attribution } from "../data/metricVector";
import { replaceRoute, pushRoute, useRoute } from "../state/route";
import type { Scope, ViewProps } from "../state/scope";
import { createFunctionColumns, createMetricColumns } from "../ui/columns";
import { matchesSearch, Search, ViewBar } from "../ui/controls";
import { Grid } from "../ui/Grid";
import { Loader } from "../ui/Loader";
import { NoEvents } from "../ui/Notes";

async function loadFunctions({ profile, metric, selection }: Scope) {
  const metricData = await profile.loadColumnData("functions", metric, selection);
  const [{ vector }] = metricData;
  const functions = profile.codeCatalog.functions
    .filter(({ key }) =>
      metricData.some((columnData) => columnData.vector.getValue(key, Attribution.Inclusive)),
    )
    .sort(
      ({ key: a }, { key: b }) =>
        vector.getValue(b) - vector.getValue(a) ||
        vector.getValue(b, Attribution.Inclusive) - vector.getValue(a, Attribution.Inclusive),
    );
  const columns = [
    ...createMetricColumns(metricData, ({ key }: CodeFunction) => key),
    ...createFunctionColumns("Function", (func: CodeFunction) => func),
  ];
  return { primaryData: metricData[0], functions, columns };
}

function FunctionTable({
  primaryData,
  functions,
  columns,
}: Awaited<ReturnType<typeof loadFunctions>>) {
  const { search, function: selectedId } = useRoute();
  const rows = useMemo(
    () => functions.filter(({ name }) => matchesSearch(name, search)),
    [functions, search],
  );
  if (functions.length === 0) return <NoEvents total={primaryData} />;
  return (
    <Grid
      label="Functions"
      rows={rows}
      columns={columns}
      isCurrent={({ id }) => id === selectedId}
      onSelect={({ id }) => replaceRoute({ function: id })}
      onOpen={({ id, file }) => pushRoute({ view: file ? "source" : "calls", function: id })}
    />
  );
}

export function FunctionsView({ scope }: ViewProps) {
  return (
    <>
      <ViewBar title="Functions">
        <span className="spacer" />
        <Search label="Filter functions" />
      </ViewBar>
      <Loader loadValue={loadFunctions} input={scope}>
        {(functionData) => <FunctionTable {...functionData} />}
      </Loader>
    </>
  );
}
