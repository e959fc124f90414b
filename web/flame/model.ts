// The flame graph's layout. A box's children are computed lazily, when the box is first drawn.
import type { CodeFunction } from "../data/codeCatalog";
import type { MetricVector } from "../data/metricVector";
import type { CallTree } from "../data/callTree";

export interface Box {
  func: CodeFunction;
  parent?: Box;
  depth: number;
  /** The inclusive metric value. In a comparison, the sum of both runs. */
  amount: number;
  /** In a comparison, the first run's contribution to `amount`. */
  baseline: number;
  /** The position of the left edge, in metric units. */
  offset: number;
  /** The head of the box's linked list of call tree nodes, or 0. See `FlameGraph.nextNodes`. */
  firstNode: number;
  children?: Box[];
}

export class FlameGraph {
  readonly root: Box;
  private readonly amounts: Float64Array;
  private readonly baselineAmounts?: Float64Array;
  /** For each node, the next node of the same box. A node is in at most one unexpanded box. */
  private readonly nextNodes: Int32Array;
  /** Only if inverted: for each stack's leaf node, the ancestor that its current box displays. */
  private readonly displayedNodes?: Int32Array;
  /** The most recently created box for each function key. */
  private readonly lastBoxByFunction: (Box | undefined)[];

  /** If `baseline` is given, `stacks` belongs to the run that is compared with it. */
  constructor(
    private readonly tree: CallTree,
    private readonly isInverted: boolean,
    stacks: MetricVector,
    baseline?: MetricVector,
  ) {
    this.nextNodes = new Int32Array(tree.size);
    this.displayedNodes = isInverted ? new Int32Array(tree.size) : undefined;
    this.lastBoxByFunction = tree.codeCatalog.functions.map(() => undefined);
    this.amounts = this.sumAmountsByNode(baseline ? [stacks, baseline] : [stacks]);
    this.baselineAmounts = baseline && this.sumAmountsByNode([baseline]);
    const [amount, baselineTotal] = [this.amounts[0], this.baselineAmounts?.[0] ?? 0];
    this.root = {
      func: tree.codeCatalog.functions[0],
      depth: 0,
      amount,
      baseline: baselineTotal,
      offset: 0,
      firstNode: 0,
    };
  }

  get isComparison(): boolean {
    return this.baselineAmounts !== undefined;
  }

  /** Returns each node's exclusive value if `isInverted`, and otherwise its inclusive value. */
  private sumAmountsByNode(vectors: MetricVector[]): Float64Array {
    const { tree } = this;
    const amounts = new Float64Array(tree.size);
    for (const vector of vectors)
      for (let traceId = 1; traceId < vector.size; traceId++)
        amounts[tree.getLeafNode(traceId)] += vector.getValue(traceId);
    for (let node = tree.size - 1; node > 0; node--)
      amounts[this.isInverted ? 0 : tree.parents[node]] += amounts[node];
    return amounts;
  }

  private addNodeToChild(box: Box, node: number) {
    const amount = this.amounts[node];
    if (!amount) return;
    const key = this.tree.functionKeys[this.displayedNodes?.[node] ?? node];
    let child = this.lastBoxByFunction[key];
    if (child?.parent !== box) {
      const func = this.tree.codeCatalog.functions[key];
      child = this.lastBoxByFunction[key] = {
        func,
        parent: box,
        depth: box.depth + 1,
        amount: 0,
        baseline: 0,
        offset: 0,
        firstNode: 0,
      };
      box.children?.push(child);
    }
    child.amount += amount;
    if (this.baselineAmounts) child.baseline += this.baselineAmounts[node];
    this.nextNodes[node] = child.firstNode;
    child.firstNode = node;
  }

  private addCallees(box: Box, node: number) {
    const { subtreeEnds } = this.tree;
    for (let callee = node + 1; callee < subtreeEnds[node]; callee = subtreeEnds[callee])
      this.addNodeToChild(box, callee);
  }

  /** Returns the children of `box` in descending order of `amount`. */
  getChildren(box: Box): Box[] {
    if (box.children) return box.children;
    box.children = [];
    const { displayedNodes, nextNodes, tree } = this;
    if (!box.parent && displayedNodes)
      for (let node = 1; node < tree.size; node++)
        this.addNodeToChild(box, (displayedNodes[node] = node));
    else if (!box.parent) this.addCallees(box, 0);
    for (let node = box.firstNode, nextNode; node; node = nextNode) {
      nextNode = nextNodes[node];
      if (!displayedNodes) this.addCallees(box, node);
      else if ((displayedNodes[node] = tree.parents[displayedNodes[node]]))
        this.addNodeToChild(box, node);
    }
    box.children.sort((a, b) => b.amount - a.amount);
    let { offset } = box;
    for (const child of box.children) {
      child.offset = offset;
      offset += child.amount;
    }
    return box.children;
  }

  /** Returns the box at `path`, or at the longest prefix of `path` that exists. */
  findBox(path = ""): Box {
    let box = this.root;
    for (const key of path.split(".")) {
      const child = this.getChildren(box).find(({ func }) => String(func.key) === key);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /**
   * Returns boxes by depth: `zoomedBox`, its ancestors, and its descendants whose amount is at
   * least `minAmount`.
   */
  getRows(zoomedBox: Box, minAmount: number): Box[][] {
    const rows = getBoxesFromRoot(zoomedBox).map((box) => [box]);
    for (let row = [zoomedBox]; ;) {
      row = row.flatMap((box) => this.getChildren(box).filter(({ amount }) => amount >= minAmount));
      if (row.length === 0) return rows;
      rows.push(row);
    }
  }
}

/** Returns the ancestors of `lastBox`, root first, followed by `lastBox`. */
function getBoxesFromRoot(lastBox: Box): Box[] {
  const boxes = [];
  for (let box: Box | undefined = lastBox; box; box = box.parent) boxes.push(box);
  return boxes.reverse();
}

export function getBoxPath(box: Box): string {
  return getBoxesFromRoot(box)
    .slice(1)
    .map(({ func }) => func.key)
    .join(".");
}

/** Returns the last run's value minus the first run's. */
export const getDifference = (box: Box) => box.amount - 2 * box.baseline;
