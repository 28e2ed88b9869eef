/** An element of a file's Parquet schema. */
export interface StoredNode {
  readonly name: string;
  readonly id: number | null;
  /** Undefined for a group. */
  readonly physicalType?: number;
  // How a group is annotated.
  readonly isList: boolean;
  readonly isVariant: boolean;
  readonly children: readonly StoredNode[];
}

const indexes = new WeakMap<StoredNode, Map<string | number, StoredNode>>();

/** A group's first child with this field id, or with this name in any case. */
export function childOf(group: StoredNode, key: string | number): StoredNode | undefined {
  let index = indexes.get(group);
  if (!index) {
    indexes.set(group, (index = new Map()));
    for (const child of group.children.toReversed()) {
      index.set(child.name.toLowerCase(), child);
      if (child.id !== null) index.set(child.id, child);
    }
  }
  return index.get(typeof key === 'string' ? key.toLowerCase() : key);
}
