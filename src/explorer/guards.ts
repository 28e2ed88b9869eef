import { createHash, timingSafeEqual } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { NONCE, secureHeaders } from 'hono/secure-headers';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import type { Failure } from './contract.js';

const MAX_BODY_BYTES = 1024 ** 2;
const MAX_REQUESTS_AT_ONCE = 32;
/** Any port, so that a forwarded one works. The name is what a rebound DNS entry cannot fake. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i;

export type Bound = { Bindings: HttpBindings };

export function refuse(context: Context, status: ContentfulStatusCode, failure: Failure): Response {
  return context.json(failure, status);
}

/** Scripts come from this server alone, and only the editor's own styles are inline. */
export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'", NONCE],
    imgSrc: ["'self'", 'data:'],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
  referrerPolicy: 'no-referrer',
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

export const sameOrigin: MiddlewareHandler<Bound> = async (context, next) => {
  const { host = '', origin } = context.env.incoming.headers;
  if (!LOOPBACK_HOST.test(host))
    return refuse(context, 403, {
      code: 'HOST_NOT_ALLOWED',
      message: 'The explorer answers only at 127.0.0.1 and localhost.',
    });
  if (origin !== undefined && origin !== `http://${host}`)
    return refuse(context, 403, {
      code: 'ORIGIN_NOT_ALLOWED',
      message: 'The explorer answers only its own page.',
    });
  return next();
};

/** In a header, because a cookie would go to every other port of this host too. */
export function requireToken(token: string): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const expected = digest(`Bearer ${token}`);
  return async (context, next) => {
    if (timingSafeEqual(digest(context.req.header('authorization') ?? ''), expected)) return next();
    return refuse(context, 401, {
      code: 'TOKEN_REQUIRED',
      message: 'Open the whole URL that silt ui printed. Its token changes at each start.',
    });
  };
}

export const smallBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError: (context) =>
    refuse(context, 413, {
      code: 'REQUEST_TOO_LARGE',
      message: 'A request holds at most 1 MB. Run a longer script with silt sql.',
    }),
});

export function limitRequests(): MiddlewareHandler {
  let running = 0;
  return async (context, next) => {
    if (running >= MAX_REQUESTS_AT_ONCE)
      return refuse(context, 429, {
        code: 'TOO_MANY_REQUESTS',
        message: `${running} requests are running. Wait for some, or cancel them.`,
      });
    running++;
    return next().finally(() => running--);
  };
}
