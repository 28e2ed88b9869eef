import { messageOf, SiltError } from '../../errors.js';
import type { StorageOptions } from '../options.js';

const SECRET_NAME = /secret|token|key$|connection_?string/i;
const SIGNED_QUERY = /\b(sig|signature|x-amz-[\w-]+|access_token|AccountKey)=[^&;\s"']+/gi;
const SHORTEST_SECRET = 6;

function secretsIn(value: unknown, name = ''): string[] {
  if (typeof value === 'string')
    return SECRET_NAME.test(name) && value.length >= SHORTEST_SECRET ? [value] : [];
  return value instanceof Object
    ? Object.entries(value).flatMap(([key, member]) => secretsIn(member, key))
    : [];
}

/** An SDK's failure as ours. It has no `cause`, since theirs carry the signed request. */
export function storageFailure(
  what: string,
  error: unknown,
  status: number | undefined,
  { s3, azure, gcs }: StorageOptions,
): SiltError {
  if (error instanceof SiltError) return error;
  const { name = '', code = '' } = error as { name?: string; code?: string };
  const fromEnvironment = Object.fromEntries(
    Object.entries(process.env).filter(([key]) => /^(AWS|AZURE|GOOGLE)_/.test(key)),
  );
  const said = (messageOf(error).split('\n')[0] || String(code) || name).replace(
    SIGNED_QUERY,
    '$1=…',
  );
  const reason = secretsIn([s3, azure, gcs, fromEnvironment]).reduce(
    (text, secret) => text.replaceAll(secret, '…'),
    said,
  );
  const isDenied =
    status === 401 ||
    status === 403 ||
    /Credential|Authentication/.test(name) ||
    /Could not load .*credentials/.test(said);
  const advice = isDenied
    ? " Check the credentials in the storage option or the SDK's usual variables."
    : '';
  return new SiltError(
    isDenied ? 'STORAGE_ACCESS_DENIED' : 'STORAGE_ERROR',
    `${what}: ${reason.replace(/\.$/, '')}${status ? ` (HTTP ${status})` : ''}.${advice}`,
  );
}
