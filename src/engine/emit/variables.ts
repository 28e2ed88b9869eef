let lastVariable = 0;

/** A name for a lambda's parameter that shadows no other. */
export function freshVariable(): string {
  return `v${++lastVariable}`;
}

/** Beyond this length a value is named and not repeated, which keeps nested calls linear. */
const MAX_REPEATED_LENGTH = 300;

export function once(sql: string, use: (value: string) => string): string {
  const isVolatile = /\b(random|uuid)\(/.test(sql);
  if (sql.length <= MAX_REPEATED_LENGTH && !isVolatile) return use(sql);
  const name = freshVariable();
  const body = use(name);
  // The engine allows no subquery inside a lambda.
  return body.includes('(SELECT ')
    ? use(sql)
    : `list_transform([${sql}], lambda ${name}: ${body})[1]`;
}
