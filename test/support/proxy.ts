import { once } from 'node:events';
import { createServer, request } from 'node:http';

/** Serves `handler` on loopback, and gives the URL and a way to stop. */
export async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/**
 * Passes requests on to a loopback server and records them. `meddle` may change a request's
 * headers, and may return a status to answer with, or 'lose the reply'.
 */
export async function startProxy(target, meddle: (incoming) => unknown = () => undefined) {
  const requests = [];
  const server = await listen((incoming, response) => {
    const record = { method: incoming.method, url: incoming.url, bytes: 0 };
    requests.push(record);
    const action = meddle(incoming);
    if (typeof action === 'number')
      return incoming.resume().on('end', () => response.writeHead(action).end());
    const forwarded = request(
      target + incoming.url,
      { method: incoming.method, headers: incoming.headers },
      (answer) => {
        if (action === 'lose the reply') return response.destroy();
        answer.on('data', (chunk) => (record.bytes += chunk.length));
        return answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      },
    );
    return incoming.pipe(forwarded.on('error', () => response.destroy()));
  });
  return { ...server, requests };
}
