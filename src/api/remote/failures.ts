import { status } from '@grpc/grpc-js';
import type { ServiceError } from '@grpc/grpc-js';
import { SiltError } from '../../errors.js';
import type { ErrorCode } from '../../errors.js';
import type { ClusterAddress } from './connection-string.js';

/** Spark opens a message with its error class, and ends it with the SQL as sent and its own plan. */
function sparkError(text: string, target: string): SiltError | undefined {
  const [, code, rest = ''] = /^\s*\[([A-Z][A-Z\d_.]*)\] (.*)$/s.exec(text) ?? [];
  if (!code) return undefined;
  const message = rest.replace(/\s*(SQLSTATE: \w{5}|== SQL).*$/s, '');
  // Silt has parsed the statement already, so it is the cluster that lacks this form.
  if (code === 'PARSE_SYNTAX_ERROR')
    return new SiltError(
      'REMOTE_UNSUPPORTED_STATEMENT',
      `Spark at ${target} does not have this form of the statement: ${message} Run it without the remote option.`,
    );
  // Silt does not divide conflicts further.
  return new SiltError(
    (code.startsWith('DELTA_CONCURRENT') ? code.split('.')[0] : code) as ErrorCode,
    message,
  );
}

/** It has no `cause`, as gRPC's own error carries headers. */
export function remoteFailure(
  { code, details, metadata }: ServiceError,
  { target, token }: ClusterAddress,
): SiltError {
  const text = token ? details.replaceAll(token, '…') : details;
  if (code === status.UNAUTHENTICATED || code === status.PERMISSION_DENIED)
    return new SiltError(
      'REMOTE_ACCESS_DENIED',
      `Spark at ${target} refused access: ${text}. Check the token in the connection string.`,
    );
  // Only a failure that Spark itself reports has these details.
  if (metadata.get('grpc-status-details-bin').length > 0)
    return (
      sparkError(text, target) ??
      new SiltError('REMOTE_EXECUTION_ERROR', `Spark at ${target} failed: ${text}`)
    );
  return new SiltError(
    'REMOTE_CONNECTION_FAILED',
    `The connection to Spark at ${target} failed or was lost (${text}).`,
  );
}
