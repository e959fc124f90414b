import type { CodeResponse } from "./responses";

export interface CodeFunction {
  key: number;
  /** The fully qualified name, as reports print it. */
  name: string;
  shortName: string;
  /** The identifier in URLs: `name`, followed by " #N" if an earlier function has that name. */
  id: string;
  file: string | null;
  object: number;
  objectName: string;
}

export interface CodeLine {
  func: CodeFunction;
  file: string | null;
  /** 0 if unknown. */
  number: number;
  /** The key in the `source_lines` metric vectors. */
  sourceLineKey: number;
}

/** Maps the keys of metric vectors to functions and source lines. */
export class CodeCatalog {
  readonly functions: CodeFunction[];
  readonly lines: CodeLine[];
  private readonly functionsById = new Map<string, CodeFunction>();

  constructor(response: CodeResponse) {
    const countsByName = new Map<string, number>();
    this.functions = response.functions.map(({ name: recordedName, short, file, object }, key) => {
      const name = recordedName ?? "<Total>";
      const count = (countsByName.get(name) ?? 0) + 1;
      countsByName.set(name, count);
      const id = count > 1 ? `${name} #${count}` : name;
      const objectName = response.objects[object].name ?? "";
      const func = { key, name, shortName: short ?? name, id, file, object, objectName };
      this.functionsById.set(id, func);
      return func;
    });
    this.lines = response.lines.map((line) => ({
      number: line.number,
      sourceLineKey: line.source_line_key,
      func: this.functions[line.function],
      file: response.files[line.file].path,
    }));
  }

  findFunction(id: string | undefined): CodeFunction | undefined {
    return id === undefined ? undefined : this.functionsById.get(id);
  }
}
