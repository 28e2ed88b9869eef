import { setPublishing } from '../../catalog/publishing.js';
import { withFixedColumns } from '../../catalog/views.js';
import {
  alreadyExists,
  assertExists,
  assertValidName,
  keyOf,
  notFound,
} from '../../catalog/warehouse.js';
import { FUNCTIONS } from '../../engine/functions/registry.js';
import { SiltError } from '../../errors.js';
import { BOOLEAN, STRING } from '../../protocol/types.js';
import { checkColumnAliases } from '../../sql/analyzer/relations.js';
import { describeName } from '../../sql/describe.js';
import { parseWhole } from '../../sql/parser/parser.js';
import { parseQuery } from '../../sql/parser/queries.js';
import type { CatalogStatement } from '../../sql/statements/catalog.js';
import { NO_RESULT, rowsOutcome } from '../outcome.js';
import type { Handlers } from '../outcome.js';
import { checkedValue, settingName } from '../settings.js';

const PARTS = { catalog: 1, schema: 2 };

/** Spark's SHOW patterns: `*` is any text and `|` separates alternatives. */
function matcher(pattern = '*'): (name: string) => boolean {
  const alternatives = pattern
    .toLowerCase()
    .split('|')
    .map((alternative) => alternative.trim().split('*'));
  return (name) =>
    alternatives.some(([first = '', ...rest]) => {
      const last = rest.pop();
      if (last === undefined || !name.startsWith(first)) return name === first;
      const end = rest.reduce(
        (at, piece) =>
          name.includes(piece, at) ? name.indexOf(piece, at) + piece.length : Infinity,
        first.length,
      );
      return name.endsWith(last) && end <= name.length - last.length;
    });
}

export const CATALOG_HANDLERS: Handlers<CatalogStatement> = {
  async createNamespace({ names }, { level, name, ifNotExists, comment, properties }) {
    const fullName = names.qualify(name, PARTS[level]);
    if (!(await names.addNamespace(fullName, { kind: level, comment, properties })) && !ifNotExists)
      throw alreadyExists(fullName);
    return NO_RESULT;
  },

  async dropNamespace({ names }, { level, name, ifExists, cascade }) {
    const fullName = names.qualify(name, PARTS[level]);
    if (!(await names.drop(fullName, cascade)) && !ifExists) throw notFound(fullName);
    return NO_RESULT;
  },

  async use({ names, session }, { level, name }) {
    const schema = names.qualify(name, 2);
    const isCatalog = level
      ? level === 'catalog'
      : name.length === 1 && !(await names.has(schema)) && (await names.has(schema.slice(1)));
    const target = isCatalog ? names.qualify(name, 1) : schema;
    await names.assertExists(target);
    session.namespace = isCatalog ? [...target, 'default'] : target;
    return NO_RESULT;
  },

  async setPublishing({ job, names }, { schema, mode }) {
    await setPublishing(job, names.warehouse, names.qualify(schema, 2), mode);
    return NO_RESULT;
  },

  async createView(
    { names, session, analyzer },
    { view, temporary, replace, ifNotExists, columns, comment, query, text },
  ) {
    const { output } = await analyzer.query(query);
    checkColumnAliases(columns, output.length);
    // The text is what is kept, so it must stand without this call's parameters.
    parseWhole(text, parseQuery);
    const entry = withFixedColumns(
      { kind: 'view', query: text, namespace: session.namespace, columns, comment },
      output,
    );
    const name = names.qualify(view.parts);
    assertValidName(name);
    const define = (entries: Map<string, { readonly kind: string }>, key: string): void => {
      const existing = entries.get(key);
      if (!existing || (replace && existing.kind === 'view')) entries.set(key, entry);
      else if (!ifNotExists) throw alreadyExists(name);
    };
    if (temporary && view.parts.length > 1)
      throw new SiltError(
        'TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS',
        `A temporary view belongs to no schema, so its name has one part, unlike ${describeName(view.parts)}.`,
      );
    if (temporary) define(session.temporaryViews, name[2]!);
    else {
      await names.warehouse.catalog.update((entries) => {
        assertExists(entries, name.slice(0, 2));
        define(entries, keyOf(name));
      });
    }
    return NO_RESULT;
  },

  async dropRelation(context, { what, name, ifExists }) {
    const { names, session } = context;
    if (name.parts.length === 1 && session.temporaryViews.delete(name.parts[0]!.toLowerCase()))
      return NO_RESULT;
    const found = await (ifExists ? names.find(name) : names.require(name));
    if (!found) return NO_RESULT;
    if (found.kind !== what)
      throw new SiltError(
        'WRONG_COMMAND_FOR_OBJECT_TYPE',
        `${describeName(name.parts)} is a ${found.kind}. Use DROP ${found.kind.toUpperCase()}.`,
      );
    if (found.kind === 'table' && !found.name) {
      if (ifExists && !(await context.begin(found.log)).snapshot.exists) return NO_RESULT;
      throw new SiltError(
        'TABLE_OR_VIEW_NOT_FOUND',
        `The table at ${found.url} is given by path, and has no name to drop. Delete its folder to remove it.`,
      );
    }
    await names.drop(names.qualify(name.parts));
    return NO_RESULT;
  },

  async show({ names, session }, { what, within = [], pattern }) {
    const matches = matcher(pattern);
    if (what === 'functions')
      return rowsOutcome(
        { function: STRING },
        FUNCTIONS.names
          .filter(matches)
          .toSorted()
          .map((name) => [name]),
      );
    const parent = what === 'catalogs' ? [] : names.qualify(within, what === 'schemas' ? 1 : 2);
    await names.assertExists(parent);
    const found = (await names.children(parent)).filter(
      ([name, { kind }]) => matches(name) && (what !== 'views' || kind === 'view'),
    );
    if (what === 'catalogs' || what === 'schemas')
      return rowsOutcome(
        { [what === 'catalogs' ? 'catalog' : 'namespace']: STRING },
        found.map(([name]) => [name]),
      );
    const temporary = [...session.temporaryViews.keys()].filter(matches).sort();
    return rowsOutcome(
      {
        namespace: STRING,
        [what === 'views' ? 'viewName' : 'tableName']: STRING,
        isTemporary: BOOLEAN,
      },
      [
        ...found.map(([name]) => [parent[1]!, name, false]),
        ...temporary.map((name) => ['', name, true]),
      ],
    );
  },

  async set({ session: { settings } }, { key, value }) {
    const columns = { key: STRING, value: STRING };
    if (key === undefined) return rowsOutcome(columns, [...settings]);
    const name = settingName(key);
    if (value !== undefined) settings.set(name, checkedValue(name, value));
    return rowsOutcome(columns, [[name, settings.get(name) ?? '<undefined>']]);
  },

  async reset({ session: { settings } }, { key }) {
    if (key === undefined) settings.clear();
    else settings.delete(settingName(key));
    return NO_RESULT;
  },
};
