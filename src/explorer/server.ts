import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createAdaptorServer } from '@hono/node-server';
import { Hono } from 'hono';
import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { ServedLake } from '../api/served/lake.js';
import type { ServeOptions } from '../api/served/opening.js';
import { asSiltError, messageOf, SiltError } from '../errors.js';
import { pageHandler } from './assets.js';
import { answer, checked } from './calls.js';
import { REQUESTS, UPLOAD } from './contract.js';
import type { Call } from './contract.js';
import {
  limitRequests,
  refuse,
  requireToken,
  sameOrigin,
  smallBody,
  strictHeaders,
} from './guards.js';
import type { Bound } from './guards.js';

const LOOPBACK = '127.0.0.1';
const FORBIDDEN = /^(READ_ONLY|\w+_NOT_SERVED)$/;

export interface ExplorerOptions extends ServeOptions {
  /** By default, any that is free. */
  readonly port?: number;
}

export interface Explorer {
  /** The token is its fragment, which a browser sends to no server and puts in no Referer. */
  readonly url: string;
  /** Cancels the requests under way. */
  close(): Promise<void>;
}

function statusOf(code: string): ContentfulStatusCode {
  if (FORBIDDEN.test(code)) return 403;
  if (code === 'REQUEST_TOO_LARGE') return 413;
  return code === 'INTERNAL_ERROR' ? 500 : 400;
}

function failed(failure: unknown, context: Context): Response {
  const { code, message, position } = asSiltError(failure);
  return refuse(context, statusOf(code), {
    code,
    message,
    position: position && { line: position.line, column: position.column },
  });
}

function application(lake: ServedLake, token: string): Hono<Bound> {
  const app = new Hono<Bound>();
  app.onError(failed);
  app.use(strictHeaders, sameOrigin, (context, next) => {
    context.header('cache-control', 'no-store');
    return next();
  });
  app.use('/api/*', requireToken(token), limitRequests());
  for (const call of Object.keys(REQUESTS) as Call[]) {
    app.post(`/api/${call}`, smallBody, async (context) => {
      // A page cancels by dropping its connection, which aborts this signal.
      const { signal } = context.req.raw;
      const found = await answer(lake, call, await context.req.text(), { signal });
      return found instanceof Blob
        ? context.body(found.stream(), 200, { 'content-type': found.type })
        : context.json(found);
    });
  }
  app.post('/api/upload', async (context) => {
    const { fileName, create, append } = checked(UPLOAD, context.req.query());
    const file = {
      name: fileName,
      size: Number(context.req.header('content-length')),
      content: context.req.raw.body!,
    };
    const [table, options] = [create ?? append, { signal: context.req.raw.signal }];
    return context.json(
      table
        ? await lake.upload(file, table, create ? 'create' : 'append', options)
        : await lake.previewUpload(file, options),
    );
  });
  app.all('/api/*', (context) =>
    refuse(context, 404, { code: 'INVALID_REQUEST', message: 'There is no such call.' }),
  );
  app.get('*', pageHandler());
  return app;
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (cause) {
    throw new SiltError(
      'PORT_UNAVAILABLE',
      `Cannot listen on port ${port}: ${messageOf(cause)}. Choose another, or leave --port out.`,
      { cause },
    );
  }
}

export async function startExplorer(options: ExplorerOptions): Promise<Explorer> {
  const token = randomBytes(24).toString('base64url');
  const lake = await ServedLake.open(options);
  const server = createAdaptorServer({
    fetch: application(lake, token).fetch,
    overrideGlobalObjects: false,
  }) as Server;
  const close = async (): Promise<void> => {
    server.close().closeAllConnections();
    await lake.close();
  };
  try {
    return {
      url: `http://${LOOPBACK}:${await listen(server, options.port ?? 0)}/#token=${token}`,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
