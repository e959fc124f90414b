import type { CodeCatalog, CodeLine } from "./codeCatalog";
import type { TreeResponse } from "./responses";

/** All recorded stacks, as a tree of frames in depth-first order. Node 0 is the root. */
export class CallTree {
  readonly size: number;
  readonly parents: Int32Array;
  /** For each node, the index after its last descendant, which is its next sibling if any. */
  readonly subtreeEnds: Int32Array;
  /** The key of each node's function. */
  readonly functionKeys: Int32Array;

  constructor(
    private readonly response: TreeResponse,
    readonly codeCatalog: CodeCatalog,
  ) {
    this.size = response.depths.length;
    this.parents = new Int32Array(this.size);
    this.subtreeEnds = new Int32Array(this.size);
    this.functionKeys = new Int32Array(this.size);
    const path = [0];
    for (let node = 1; node < this.size; node++) {
      const depth = response.depths[node];
      this.parents[node] = path[depth - 1];
      path[depth] = node;
      this.functionKeys[node] = codeCatalog.lines[response.lines[node]].func.key;
    }
    for (let node = this.size - 1; node >= 0; node--) {
      this.subtreeEnds[node] ||= node + 1;
      this.subtreeEnds[this.parents[node]] ||= this.subtreeEnds[node];
    }
  }

  getLeafNode(traceId: number): number {
    return this.response.nodes[traceId];
  }

  /** Returns the innermost line of `traceId` that is in user code, not in a library. */
  getUserLine(traceId: number): CodeLine {
    return this.codeCatalog.lines[this.response.user_lines[traceId]];
  }

  /** Returns the line of each frame of the stack of `traceId`, innermost first. */
  getStackLines(traceId: number): CodeLine[] {
    const lines = [];
    for (let node = this.getLeafNode(traceId); node; node = this.parents[node])
      lines.push(this.codeCatalog.lines[this.response.lines[node]]);
    return lines;
  }
}
