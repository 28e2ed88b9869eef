import type { ColumnChunk, FileMetaData, SchemaElement, SchemaTree } from 'hyparquet';

const pathOf = (chunk: ColumnChunk): readonly string[] => chunk.meta_data?.path_in_schema ?? [];

function flatten({ element, children }: SchemaTree): SchemaElement[] {
  return [
    children.length > 0 ? { ...element, num_children: children.length } : element,
    ...children.flatMap(flatten),
  ];
}

/**
 * A footer without the actions, and the members of `add`, that its statistics show to hold no value.
 * That is most of a typical checkpoint's columns, and each costs time to read even so.
 */
export function withoutEmptyColumns(metadata: FileMetaData, schema: SchemaTree): FileMetaData {
  const unitOf = ([action, member]: readonly string[]): string =>
    action === 'add' ? `add.${member}` : `${action}`;
  const filled = new Set<string>();
  for (const chunk of metadata.row_groups.flatMap(({ columns }) => columns)) {
    const nulls = chunk.meta_data?.statistics?.null_count;
    if (nulls === undefined || nulls !== chunk.meta_data?.num_values)
      filled.add(unitOf(pathOf(chunk)));
  }
  const isFilled = ({ path }: SchemaTree): boolean => filled.has(unitOf(path));
  const children = schema.children.flatMap((action) => {
    if (action.element.name !== 'add') return isFilled(action) ? action : [];
    const members = action.children.filter(isFilled);
    return members.length > 0 ? { ...action, children: members } : [];
  });
  return {
    ...metadata,
    schema: [{ ...schema.element, num_children: children.length }, ...children.flatMap(flatten)],
    row_groups: metadata.row_groups.map((group) => ({
      ...group,
      columns: group.columns.filter((chunk) => filled.has(unitOf(pathOf(chunk)))),
    })),
  };
}
